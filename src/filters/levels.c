/*
 * levels.c
 *		Walks each SELECT, and passes bounds into and out of subqueries.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "filters/walk.h"

static bool
is_limited(const Node *limit)
{
	return limit && !(IsA(limit, Const) && ((const Const *) limit)->constisnull);
}

Level *
make_level(Walk *walk, Query *query)
{
	Level *level = palloc(sizeof(Level));

	*level = (Level){walk, query, list_length(walk->path)};
	level->is_fenced = is_limited(query->limitCount) || is_limited(query->limitOffset);
	level->is_filtered = gate_fixed(BOUND_ALL);
	for (int i = 0; i < MAX_REACH; i++)
		level->outer_columns[i] = level->is_filtered;

	/*
	 * The outermost level needs no outputs, as nothing reads them.  The others' are
	 * made now, because a recursive CTE reads its own before they are worked out.
	 */
	if (level->depth > 0)
	{
		level->num_outputs = list_length(query->targetList);
		level->outputs = palloc0(sizeof(Output) * level->num_outputs);
		for (int i = 0; i < level->num_outputs; i++)
			level->outputs[i].gate = gate_open();
		walk->subqueries = lappend(walk->subqueries, level);
	}
	return level;
}

Level *
level_above(const Level *level, Index steps)
{
	return list_nth(level->walk->path, level->depth - (int) steps);
}

void
depend_on_outer(Level *level, Index steps, Gate *gate)
{
	for (Index i = 0; i < Min(steps, MAX_REACH); i++)
		level->outer_columns[i] = gate_and(level->outer_columns[i], gate);
}

static void
inherit_from(Level *outer, const Level *inner)
{
	outer->is_filtered = gate_and(outer->is_filtered, inner->is_filtered);
	for (int i = 0; i < MAX_REACH; i++)
		outer->outer_columns[i] =
			gate_and(outer->outer_columns[i], inner->outer_columns[Min(i + 1, MAX_REACH - 1)]);
}

Level *
walk_subquery(Level *outer, Node *query, bool leave_claims)
{
	Level *inner = make_level(outer->walk, castNode(Query, query));

	walk_level(inner, leave_claims);
	inherit_from(outer, inner);
	return inner;
}

/* The parser has put each CTE after the others that it reads. */
static void
walk_cte(Level *level, CommonTableExpr *cte)
{
	Level *inner = make_level(level->walk, castNode(Query, cte->ctequery));

	inner->is_fenced |= cte->cterecursive || cte->ctematerialized == CTEMaterializeAlways;
	*name_map_slot(&level->walk->ctes, level->query, cte->ctename) = inner;
	walk_level(inner, false);
	inherit_from(level, inner);

	/* Each round of a recursion can move an infinity from one column to another. */
	for (int i = 0; cte->cterecursive && i < inner->num_outputs; i++)
		inner->outputs[i].traits |= inner->traits & MAY_BE_INFINITE;
}

/* Returns whether the item has rows, whatever the data. */
static bool
walk_join_tree(Level *level, Node *item, int nulled_at)
{
	JoinExpr *join = (JoinExpr *) item;
	bool is_full;

	check_stack_depth();
	if (IsA(item, RangeTblRef))
	{
		int source = ((RangeTblRef *) item)->rtindex;
		FromItem *from = &level->items[source];

		from->nulled_at = nulled_at;
		return from->inner
				   ? from->inner->has_rows
				   : list_nth_node(RangeTblEntry, level->query->rtable, source - 1)->rtekind ==
						 RTE_VALUES;
	}

	is_full = join->jointype == JOIN_FULL;
	walk_join_tree(level, join->larg,
				   is_full || join->jointype == JOIN_RIGHT ? join->rtindex : nulled_at);
	walk_join_tree(level, join->rarg,
				   is_full || join->jointype == JOIN_LEFT ? join->rtindex : nulled_at);
	level->join = join;
	apply_condition(level, join->quals, false);
	level->join = NULL;
	return false;
}

static bool
union_has_rows(const Level *level, const Node *node)
{
	const SetOperationStmt *operation = (const SetOperationStmt *) node;

	check_stack_depth();
	if (IsA(node, RangeTblRef))
		return level->items[((const RangeTblRef *) node)->rtindex].inner->has_rows;
	return operation->op == SETOP_UNION &&
		   (union_has_rows(level, operation->larg) || union_has_rows(level, operation->rarg));
}

static bool
is_single_group(const Query *query)
{
	return query->hasAggs && !query->groupClause;
}

static bool
keeps_a_row(Node *limit)
{
	const Const *count = (Const *) strip_implicit_coercions(limit);

	return !is_limited(limit) || (IsA(count, Const) && count->consttype == INT4OID &&
								  DatumGetInt32(count->constvalue) > 0);
}

static bool
level_has_rows(const Level *level, bool from_has_rows)
{
	const Query *query = level->query;

	if (query->hasTargetSRFs || query->havingQual || is_limited(query->limitOffset) ||
		!keeps_a_row(query->limitCount))
		return false;
	if (query->setOperations)
		return union_has_rows(level, query->setOperations);
	return is_single_group(query) || (from_has_rows && !query->jointree->quals);
}

/* Counts each clause's key, under its ressortgroupref. */
static void
count_keys(int *counts, int size, List *clauses)
{
	ListCell *cell;

	foreach(cell, clauses)
		if (lfirst_node(SortGroupClause, cell)->tleSortGroupRef < size)
			counts[lfirst_node(SortGroupClause, cell)->tleSortGroupRef]++;
}

static void
set_output(Level *level, Output *output, Operand value)
{
	output->traits = value.traits;
	level->traits |= value.traits;
	gate_feed(output->gate, gate_and(value.gate, gate_fixed(BOUND_VALUE)));
}

/*
 * Works out the outputs, and which of them pass a filter from outside on to the
 * column beneath.  The server can apply such a filter early only if the output is
 * a key of every window's partition and of DISTINCT ON, and never under grouping
 * sets, whose totals need every group.
 */
static void
walk_targets(Level *level)
{
	Query *query = level->query;
	int size = list_length(query->targetList) + 1;
	int partitionings = list_length(query->windowClause) + query->hasDistinctOn;
	int *keyed = partitionings > 0 ? palloc0(sizeof(int) * size) : NULL;
	ListCell *cell;

	foreach(cell, query->windowClause)
		count_keys(keyed, size, lfirst_node(WindowClause, cell)->partitionClause);
	if (query->hasDistinctOn)
		count_keys(keyed, size, query->distinctClause);

	foreach(cell, query->targetList)
	{
		TargetEntry *target = lfirst(cell);
		Operand value;
		Output *output;

		CHECK_FOR_INTERRUPTS();
		if (!level->outputs && IsA(target->expr, Var))
			continue;
		value = operand_of(level, (Node *) target->expr);
		if (!level->outputs || target->resjunk)
			continue;
		output = &level->outputs[foreach_current_index(cell)];
		set_output(level, output, value);
		if (value.cell && value.cell->level == level && !query->groupingSets &&
			(!keyed ||
			 (target->ressortgroupref < size && keyed[target->ressortgroupref] == partitionings)))
			output->cells = list_make1(value.cell);
	}
}

/* The range table of a set operation holds its branches. */
static void
unite_branches(Level *level)
{
	for (int i = 0; i < level->num_outputs; i++)
	{
		Output *output = &level->outputs[i];
		Operand all = CONSTANT_OPERAND;

		for (int source = 1; source <= list_length(level->query->rtable); source++)
		{
			Cell *cell = cell_of(level, source, (AttrNumber) (i + 1));

			merge_operand(&all, (Operand){cell->gate, cell->traits});
			output->cells = lappend(output->cells, cell);
		}
		set_output(level, output, all);
	}
}

static bool
visit_expression(Node *node, Level *level)
{
	if (node)
		operand_of(level, node);
	return false;
}

/* Any other part of the query may hold a subquery too, such as LIMIT or a window's frame. */
static pg_noinline void
walk_other_clauses(Level *level)
{
	Query rest = *level->query;

	rest.targetList = rest.cteList = rest.rtable = NIL;
	rest.havingQual = rest.setOperations = NULL;
	rest.jointree = NULL;
	query_tree_walker(&rest, visit_expression, level, 0);
}

void
walk_level(Level *level, bool leave_claims)
{
	Walk *walk = level->walk;
	Query *query = level->query;
	bool from_has_rows = true;
	int first_required;
	ListCell *cell;

	/* Other commands are refused by the rule on statements, so their filters do not matter. */
	if (query->commandType != CMD_SELECT)
		return;
	check_stack_depth();
	walk->path = lappend(walk->path, level);
	level->items = palloc0(sizeof(FromItem) * (list_length(query->rtable) + 1));

	foreach(cell, query->cteList)
		walk_cte(level, lfirst(cell));
	first_required = list_length(walk->required);
	for (int source = 1; source <= list_length(query->rtable); source++)
		walk_from_item(level, source);
	foreach(cell, query->jointree->fromlist)
		from_has_rows &= walk_join_tree(level, lfirst(cell), 0);
	level->is_void = apply_condition(level, query->jointree->quals, leave_claims);
	if (unlikely(is_single_group(query)))
		waive_for_extremes(level, first_required);

	/* Outside an aggregate a column is a grouping key, but a ROLLUP's total needs every group. */
	if (query->groupingSets)
		visit_expression(query->havingQual, level);
	else
		apply_condition(level, query->havingQual, false);

	if (query->setOperations)
		unite_branches(level);
	else
		walk_targets(level);
	if (query->hasSubLinks || level->outputs)
		walk_other_clauses(level);

	/* A few rows are as good as a list of values. */
	if (is_limited(query->limitCount) || is_single_group(query))
		for (int i = 0; i < level->num_outputs; i++)
			gate_feed(level->outputs[i].gate,
					  gate_and(level->outer_columns[0], gate_fixed(BOUND_VALUE)));
	level->has_rows = level->outputs && level_has_rows(level, from_has_rows);
	walk->path = list_truncate(walk->path, level->depth);
}
