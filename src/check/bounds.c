/*
 * bounds.c
 *		Works out which columns a query narrows.
 *
 * A Cell holds the bounds of one column of one FROM item, over the rows that
 * can affect the result.  Cells depend on each other, through joins and in and
 * out of subqueries.  All start unbounded, and one is worked out again when
 * another that it read gains a bound.  So a circle such as "a.day = b.day"
 * proves nothing, and since a cell can change only three times, the work stays
 * near linear.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_clause.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/hsearch.h"

#include "check/bounds.h"
#include "compat.h"

/* One SELECT. */
typedef struct Level
{
	Query *query; /* the hash key */
	struct Level *outer;
	List *outer_columns;
	bool knows_outer_columns;
	List *uses;		  /* of Use: the FROM items that read it */
	SubLink *sublink; /* or the expression that does */
	bool is_fenced;	  /* no filter from outside gets in */
	int *nulled_at;	  /* for each FROM item, the lowest outer join that can null it, or 0 */
} Level;

typedef struct Use
{
	Level *level;
	int source; /* a place in the range table */
} Use;

/* One of the conditions that AND joins. */
typedef struct Condition
{
	Node *clause;
	JoinExpr *join; /* NULL for WHERE and HAVING */
} Condition;

typedef struct CellKey
{
	Level *level;
	JoinExpr *join; /* if set, only over the rows that this join's ON matches */
	int source;
	int column;
} CellKey;

typedef struct Cell
{
	CellKey key;
	Bounds bounds;
	List *conditions; /* those that mention the column */
	List *outputs;	  /* the TargetEntries that pass it up unchanged */
	List *readers;	  /* the cells to work out again when it changes */
	bool is_wanted;
	bool is_queued;
	bool was_solved;
} Cell;

typedef struct Solver
{
	HTAB *levels;
	HTAB *cells;
	List *all_levels;
	List *queue;
	Cell *current;
} Solver;

/* Where an expression stands. */
typedef struct Place
{
	Solver *solver;
	Level *level;
	JoinExpr *join;
} Place;

static Level *
level_of(Solver *solver, const void *query)
{
	bool found;
	Level *level = hash_search(solver->levels, &query, HASH_ENTER, &found);

	if (!found)
		*level = (Level){.query = level->query};
	return level;
}

static Level *
level_above(Level *level, Index steps)
{
	while (steps-- > 0)
		level = level->outer;
	return level;
}

static Cell *
cell_at(Solver *solver, CellKey key)
{
	bool found;
	Cell *cell = hash_search(solver->cells, &key, HASH_ENTER, &found);

	if (!found)
		*cell = (Cell){.key = key};
	return cell;
}

static void
enqueue(Solver *solver, Cell *cell)
{
	if (!cell->is_queued)
		solver->queue = lappend(solver->queue, cell);
	cell->is_queued = cell->is_wanted = true;
}

/* Its bounds so far.  A cell reads the same others each time, so once is enough to note that. */
static Bounds
read_cell(Solver *solver, CellKey key)
{
	Cell *cell = cell_at(solver, key);

	if (!cell->is_wanted)
		enqueue(solver, cell);
	if (!solver->current->was_solved)
		cell->readers = lappend(cell->readers, solver->current);
	return cell->bounds;
}

/* What a column of a join or of a grouping stands for; NULL for any other. */
static Node *
aliased_expression(const Level *level, const Var *var)
{
	RangeTblEntry *entry = rt_fetch(var->varno, level->query->rtable);
	List *meanings = entry->rtekind == RTE_JOIN ? entry->joinaliasvars : GROUPED_EXPRESSIONS(entry);

	return meanings && var->varattno > 0 ? list_nth(meanings, var->varattno - 1) : NULL;
}

/* False unless the expression is a bare column. */
static bool
find_column(Level *level, Node *node, CellKey *key)
{
	while (IsA(node = without_casts(node), Var))
	{
		Var *var = (Var *) node;

		level = level_above(level, var->varlevelsup);
		node = aliased_expression(level, var);
		if (!node)
		{
			*key = (CellKey){level, NULL, var->varno, var->varattno};
			return true;
		}
	}
	return false;
}

typedef struct OuterWalk
{
	Solver *solver;
	List *columns;
} OuterWalk;

static List *outer_columns(Solver *solver, Query *query);

static bool
outer_walker(Node *node, OuterWalk *walk)
{
	ListCell *cell;

	if (!node)
		return false;
	if (IsA(node, Query))
		foreach(cell, outer_columns(walk->solver, (Query *) node))
			outer_walker(lfirst(cell), walk);
	else if (!IsA(node, Var))
		return expression_tree_walker(node, outer_walker, walk);
	else if (((Var *) node)->varlevelsup > 0)
	{
		Var *var = copyObject((Var *) node);

		var->varlevelsup--;
		walk->columns = lappend(walk->columns, var);
	}
	return false;
}

/* As the query around it would name them.  Kept, or nested subqueries would take quadratic time. */
static List *
outer_columns(Solver *solver, Query *query)
{
	Level *level = level_of(solver, query);
	OuterWalk walk = {solver, NIL};

	if (!level->knows_outer_columns)
	{
		check_stack_depth();
		query_tree_walker(query, outer_walker, &walk, QTW_IGNORE_JOINALIASES);
		level->outer_columns = walk.columns;
		level->knows_outer_columns = true;
	}
	return level->outer_columns;
}

/* A walk over the columns that an expression takes from outside itself. */
typedef struct ColumnWalk
{
	Place place;
	Condition *condition; /* to file under each column; if NULL, they are read */
	Bounds bounds;		  /* that all those read have in common */
} ColumnWalk;

static void
visit_column(ColumnWalk *walk, CellKey key)
{
	Solver *solver = walk->place.solver;
	bool is_local = key.level == walk->place.level;

	if (!walk->condition)
	{
		key.join = is_local ? walk->place.join : NULL;
		walk->bounds &= read_cell(solver, key);
	}
	else if (is_local)
	{
		Cell *cell = cell_at(solver, key);

		if (!cell->conditions || llast(cell->conditions) != walk->condition)
			cell->conditions = lappend(cell->conditions, walk->condition);
	}
}

static bool
column_walker(Node *node, ColumnWalk *walk)
{
	if (!node)
		return false;
	if (IsA(node, Var))
	{
		Var *var = (Var *) node;
		Level *level;
		Node *meaning;

		level = level_above(walk->place.level, var->varlevelsup);
		meaning = aliased_expression(level, var);
		if (!meaning)
			visit_column(walk, (CellKey){level, NULL, var->varno, var->varattno});
		else if (level == walk->place.level || !walk->condition)
		{
			ColumnWalk inner = *walk;

			inner.place.level = level;
			if (level != walk->place.level)
				inner.place.join = NULL;
			column_walker(meaning, &inner);
			walk->bounds = inner.bounds;
		}
		return false;
	}
	if (IsA(node, Query))
		node = (Node *) outer_columns(walk->place.solver, (Query *) node);
	return expression_tree_walker(node, column_walker, walk);
}

/* A value is as bounded as the columns that it is made of.  A constant has none. */
static Bounds
value_bounds(Place place, void *value)
{
	ColumnWalk walk = {place, .bounds = BOUND_BOTH};

	column_walker(value, &walk);
	return walk.bounds;
}

/* Whether it is the column of the cell that is being worked out. */
static bool
is_current_column(Place place, Node *node)
{
	const CellKey *current = &place.solver->current->key;
	CellKey key;

	return find_column(place.level, node, &key) && key.level == current->level &&
		   key.source == current->source && key.column == current->column;
}

static Bounds
operator_bounds(Place place, Oid opno, Node *left, Node *right, bool negated)
{
	bool commuted = !is_current_column(place, left);
	Node *value = commuted ? left : right;

	if (commuted && !is_current_column(place, right))
		return UNBOUNDED;
	return (comparison_bounds(opno, value, commuted, negated) & value_bounds(place, value)) |
		   BOUND_NOT_NULL;
}

static Bounds
array_bounds(Place place, ScalarArrayOpExpr *test, bool negated)
{
	bool any = test->useOr != negated;
	Bounds bounds = any ? BOUND_ALL : UNBOUNDED;
	ListCell *cell;

	/* 'x' = ANY (column) */
	if (is_current_column(place, lsecond(test->args)))
		return any && comparison_bounds(test->opno, linitial(test->args), true, negated) ==
						   BOUND_BOTH
				   ? value_bounds(place, linitial(test->args)) | BOUND_NOT_NULL
				   : UNBOUNDED;

	foreach(cell, array_elements(lsecond(test->args)))
	{
		Bounds one =
			operator_bounds(place, test->opno, linitial(test->args), lfirst(cell), negated);

		bounds = any ? bounds & one : bounds | one;
	}
	return bounds;
}

static Bounds clause_bounds(Place place, Node *clause, bool negated);

static Bounds
sublink_bounds(Place place, SubLink *link, bool negated)
{
	Query *query = castNode(Query, link->subselect);

	if (link->subLinkType == EXISTS_SUBLINK)
	{
		Place inside = {place.solver, level_of(place.solver, query)};

		/* An aggregate returns a row whatever WHERE says. */
		if (negated || query->hasAggs || query->groupingSets || query->havingQual)
			return UNBOUNDED;
		return clause_bounds(inside, query->jointree->quals, false);
	}
	return clause_bounds(place, link->testexpr, negated) &
		   (value_bounds(place, query) | BOUND_NOT_NULL);
}

static Bounds
boolean_bounds(Place place, BoolExpr *clause, bool negated)
{
	bool any = (clause->boolop == OR_EXPR) != negated;
	Bounds bounds = any ? BOUND_ALL : UNBOUNDED;
	ListCell *cell;

	if (clause->boolop == NOT_EXPR)
		return clause_bounds(place, linitial(clause->args), !negated);
	foreach(cell, clause->args)
	{
		Bounds one = clause_bounds(place, lfirst(cell), negated);

		bounds = any ? bounds & one : bounds | one;
	}
	return bounds;
}

/* The current column's bounds in the rows for which the clause is true, or if negated, false. */
static Bounds
clause_bounds(Place place, Node *clause, bool negated)
{
	if (!clause)
		return UNBOUNDED;
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	switch (nodeTag(clause))
	{
		case T_BoolExpr:
			return boolean_bounds(place, (BoolExpr *) clause, negated);
		case T_ScalarArrayOpExpr:
			return array_bounds(place, (ScalarArrayOpExpr *) clause, negated);
		case T_SubLink:
			return sublink_bounds(place, (SubLink *) clause, negated);
		case T_OpExpr:
		case T_DistinctExpr:
		{
			OpExpr *test = (OpExpr *) clause;
			bool is_strict = IsA(clause, OpExpr);

			if (list_length(test->args) != 2)
				return UNBOUNDED;

			/* IS DISTINCT FROM holds the operator "=". */
			return operator_bounds(place, test->opno, linitial(test->args), lsecond(test->args),
								   is_strict ? negated : !negated) &
				   (is_strict ? BOUND_ALL : BOUND_BOTH);
		}
		case T_FuncExpr:
		{
			FuncExpr *call = (FuncExpr *) clause;

			if (call->funcid != F_STARTS_WITH)
				return is_current_column(place, clause) ? BOUND_ALL : UNBOUNDED;
			return operator_bounds(place, TextPrefixOperator, linitial(call->args),
								   lsecond(call->args), negated);
		}
		case T_RowCompareExpr:
		{
			RowCompareExpr *test = (RowCompareExpr *) clause;

			return operator_bounds(place, linitial_oid(test->opnos), linitial(test->largs),
								   linitial(test->rargs), negated);
		}
		case T_NullTest:
			if (!is_current_column(place, (Node *) ((NullTest *) clause)->arg))
				return UNBOUNDED;
			return (((NullTest *) clause)->nulltesttype == IS_NULL) != negated ? BOUND_BOTH
																			   : BOUND_NOT_NULL;
		case T_BooleanTest:
		{
			BooleanTest *test = (BooleanTest *) clause;

			if (test->booltesttype == (negated ? IS_NOT_TRUE : IS_TRUE))
				return clause_bounds(place, (Node *) test->arg, false);
			if (test->booltesttype == (negated ? IS_NOT_FALSE : IS_FALSE))
				return clause_bounds(place, (Node *) test->arg, true);
			return UNBOUNDED;
		}
		case T_CaseExpr:
		{
			Bounds bounds =
				clause_bounds(place, (Node *) ((CaseExpr *) clause)->defresult, negated);
			ListCell *cell;

			foreach(cell, ((CaseExpr *) clause)->args)
			{
				CaseWhen *when = lfirst(cell);

				bounds &= clause_bounds(place, (Node *) when->expr, false) |
						  clause_bounds(place, (Node *) when->result, negated);
			}
			return bounds;
		}
		case T_Const:
			/* No row passes, so "OR false" takes nothing away. */
			return ((Const *) clause)->constisnull ||
						   DatumGetBool(((Const *) clause)->constvalue) == negated
					   ? BOUND_ALL
					   : UNBOUNDED;
		default:
			return is_current_column(place, clause) ? BOUND_ALL : UNBOUNDED;
	}
}

static int
source_of(const Node *from_item)
{
	return IsA(from_item, JoinExpr) ? ((const JoinExpr *) from_item)->rtindex
									: ((const RangeTblRef *) from_item)->rtindex;
}

/* ON takes no row from the side that an outer join preserves. */
static bool
join_restricts(const JoinExpr *join, int source)
{
	/* The range table lists a join's left side, then its right, then the join. */
	bool is_left = source <= source_of(join->larg);

	return join->jointype == JOIN_INNER || join->jointype == (is_left ? JOIN_RIGHT : JOIN_LEFT);
}

/* Above an outer join, a filter that lets nulls pass needs every row, to see which match. */
static Bounds
below_outer_joins(const CellKey *key, const JoinExpr *join, Bounds bounds)
{
	int nulled_at = key->level->nulled_at[key->source];

	if (nulled_at && (!join || nulled_at < join->rtindex) && !(bounds & BOUND_NOT_NULL))
		return UNBOUNDED;
	return bounds;
}

/* From "value IN (SELECT column ...)". */
static Bounds
bounds_from_sublink(Solver *solver, Level *level)
{
	OpExpr *test = (OpExpr *) level->sublink->testexpr;

	if (level->sublink->subLinkType != ANY_SUBLINK || !IsA(test, OpExpr))
		return UNBOUNDED;
	return comparison_bounds(test->opno, linitial(test->args), true, false) &
		   value_bounds((Place){solver, level->outer}, linitial(test->args));
}

/* What the readers of a subquery ask of one of its columns.  Each must narrow it. */
static Bounds
bounds_from_outside(Solver *solver, Level *level, int column)
{
	Bounds some = UNBOUNDED;
	Bounds every = BOUND_ALL;
	bool all_narrow = true;
	ListCell *cell;

	if (level->is_fenced)
		return UNBOUNDED;
	if (level->sublink)
		return bounds_from_sublink(solver, level);
	foreach(cell, level->uses)
	{
		const Use *use = lfirst(cell);
		Bounds bounds = read_cell(solver, (CellKey){use->level, NULL, use->source, column});

		all_narrow &= (bounds & BOUND_BOTH) != 0;
		some |= bounds;
		every &= bounds;
	}
	return all_narrow ? some & (every | BOUND_BOTH) : UNBOUNDED;
}

/* The subquery or CTE that a FROM item reads, if any. */
static Level *
level_within(Solver *solver, Level *level, const RangeTblEntry *entry)
{
	ListCell *cell;

	if (entry->rtekind == RTE_SUBQUERY)
		return level_of(solver, entry->subquery);
	if (entry->rtekind == RTE_CTE)
		foreach(cell, level_above(level, entry->ctelevelsup)->query->cteList)
			if (strcmp(lfirst_node(CommonTableExpr, cell)->ctename, entry->ctename) == 0)
				return level_of(solver, lfirst_node(CommonTableExpr, cell)->ctequery);
	return NULL;
}

static bool
is_limited(const Node *limit)
{
	return limit && !(IsA(limit, Const) && ((const Const *) limit)->constisnull);
}

/* The bounds that a subquery's column has before anything outside filters it. */
static Bounds
output_bounds(Solver *solver, Level *level, int column)
{
	Query *query = level->query;
	Bounds bounds = BOUND_BOTH;

	if (query->commandType != CMD_SELECT || column < 1 || column > list_length(query->targetList))
		return UNBOUNDED;
	if (query->setOperations)
		for (int source = 1; source <= list_length(query->rtable); source++)
			bounds &= read_cell(solver, (CellKey){level, NULL, source, column});
	else
		bounds = value_bounds((Place){solver, level}, list_nth(query->targetList, column - 1));

	/* A few rows are as good as a list of values. */
	if (is_limited(query->limitCount) || (query->hasAggs && !query->groupClause))
		bounds |= value_bounds((Place){solver, level->outer}, query);
	return bounds;
}

static Bounds
source_bounds(Solver *solver, const CellKey *key)
{
	RangeTblEntry *entry = rt_fetch(key->source, key->level->query->rtable);
	Level *inner = level_within(solver, key->level, entry);
	Place place = {solver, key->level};

	if (inner)
		return output_bounds(solver, inner, key->column);
	if (entry->rtekind == RTE_VALUES)
		return value_bounds(place, entry->values_lists);
	if (entry->rtekind == RTE_FUNCTION)
		return value_bounds(place, entry->functions);
	if (entry->rtekind == RTE_TABLEFUNC)
		return value_bounds(place, entry->tablefunc);
	return UNBOUNDED;
}

static Bounds
cell_bounds(Solver *solver, const CellKey *key)
{
	CellKey plain = {key->level, NULL, key->source, key->column};
	const Cell *column = cell_at(solver, plain);
	Bounds bounds = key->join ? read_cell(solver, plain) : source_bounds(solver, key);
	ListCell *cell;

	foreach(cell, column->conditions)
	{
		const Condition *condition = lfirst(cell);
		JoinExpr *join = condition->join;

		if (key->join ? join == key->join : !join || join_restricts(join, key->source))
			bounds |= below_outer_joins(
				key, join,
				clause_bounds((Place){solver, key->level, join}, condition->clause, false));
	}
	if (key->join)
		return bounds;

	if (key->level->query->setOperations)
		return bounds | bounds_from_outside(solver, key->level, key->column);
	foreach(cell, column->outputs)
		bounds |= below_outer_joins(
			key, NULL,
			bounds_from_outside(solver, key->level, lfirst_node(TargetEntry, cell)->resno));
	return bounds;
}

static void
solve(Solver *solver)
{
	for (int next = 0; next < list_length(solver->queue); next++)
	{
		Cell *cell = solver->current = list_nth(solver->queue, next);
		Bounds gained;
		ListCell *reader;

		CHECK_FOR_INTERRUPTS();
		cell->is_queued = false;
		gained = cell_bounds(solver, &cell->key) & ~cell->bounds;
		cell->bounds |= gained;
		cell->was_solved = true;
		foreach(reader, gained ? cell->readers : NIL)
			enqueue(solver, lfirst(reader));
	}
}

static void
file_conditions(Place place, Node *clause)
{
	ColumnWalk walk = {place};
	ListCell *cell;

	check_stack_depth();
	if (is_andclause(clause))
	{
		foreach(cell, ((BoolExpr *) clause)->args)
			file_conditions(place, lfirst(cell));
		return;
	}
	walk.condition = palloc(sizeof(Condition));
	*walk.condition = (Condition){clause, place.join};
	column_walker(clause, &walk);
}

static void
file_from_item(Solver *solver, Level *level, Node *item, int nulled_at)
{
	JoinExpr *join = (JoinExpr *) item;
	bool is_full;

	check_stack_depth();
	level->nulled_at[source_of(item)] = nulled_at;
	if (!IsA(item, JoinExpr))
		return;
	is_full = join->jointype == JOIN_FULL;
	file_from_item(solver, level, join->larg,
				   is_full || join->jointype == JOIN_RIGHT ? join->rtindex : nulled_at);
	file_from_item(solver, level, join->rarg,
				   is_full || join->jointype == JOIN_LEFT ? join->rtindex : nulled_at);
	file_conditions((Place){solver, level, join}, join->quals);
}

/* Whether filtering on this output first would leave the other outputs as they are. */
static bool
can_filter_early(const Query *query, TargetEntry *target)
{
	ListCell *cell;

	foreach(cell, query->windowClause)
		if (!targetIsInSortList(target, InvalidOid,
								lfirst_node(WindowClause, cell)->partitionClause))
			return false;
	return !query->hasDistinctOn || targetIsInSortList(target, InvalidOid, query->distinctClause);
}

static void
file_level(Solver *solver, Level *level)
{
	Query *query = level->query;
	ListCell *cell;

	foreach(cell, query->rtable)
	{
		Level *inner = level_within(solver, level, lfirst(cell));
		Use *use;

		if (!inner)
			continue;
		use = palloc(sizeof(Use));
		*use = (Use){level, foreach_current_index(cell) + 1};
		inner->uses = lappend(inner->uses, use);
	}

	foreach(cell, query->jointree->fromlist)
		file_from_item(solver, level, lfirst(cell), 0);
	file_conditions((Place){solver, level}, query->jointree->quals);

	/* Outside an aggregate a column is a grouping key, but a ROLLUP's total needs every group. */
	if (query->groupingSets)
		return;
	file_conditions((Place){solver, level}, query->havingQual);
	foreach(cell, query->targetList)
	{
		TargetEntry *target = lfirst(cell);
		CellKey key;

		if (!target->resjunk && find_column(level, (Node *) target->expr, &key) &&
			key.level == level && can_filter_early(query, target))
		{
			Cell *column = cell_at(solver, key);

			column->outputs = lappend(column->outputs, target);
		}
	}
}

static bool
find_levels(Node *node, Place *place)
{
	if (!node)
		return false;
	if (IsA(node, SubLink))
		level_of(place->solver, ((SubLink *) node)->subselect)->sublink = (SubLink *) node;
	else if (IsA(node, CommonTableExpr))
	{
		CommonTableExpr *cte = (CommonTableExpr *) node;

		level_of(place->solver, cte->ctequery)->is_fenced =
			cte->cterecursive || cte->ctematerialized == CTEMaterializeAlways;
	}
	else if (IsA(node, Query))
	{
		Query *query = (Query *) node;
		Place inside = {place->solver, level_of(place->solver, query)};

		inside.level->outer = place->level;
		inside.level->is_fenced |= is_limited(query->limitCount) || is_limited(query->limitOffset);
		inside.level->nulled_at = palloc0(sizeof(int) * (list_length(query->rtable) + 1));

		/* Any other is refused as a statement. */
		if (query->commandType != CMD_SELECT)
			return false;
		place->solver->all_levels = lappend(place->solver->all_levels, inside.level);
		return query_tree_walker(query, find_levels, &inside, QTW_IGNORE_JOINALIASES);
	}
	return expression_tree_walker(node, find_levels, place);
}

static HTAB *
make_table(Size key_size, Size entry_size)
{
	HASHCTL hash = {.keysize = key_size, .entrysize = entry_size, .hcxt = CurrentMemoryContext};

	return hash_create("guard bounds", 16, &hash, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

static void
enqueue_required(Solver *solver, Level *level, FilterColumns filter_columns, void *arg)
{
	for (int source = 1; source <= list_length(level->query->rtable); source++)
	{
		const RangeTblEntry *entry = rt_fetch(source, level->query->rtable);
		ListCell *cell;

		if (entry->rtekind == RTE_RELATION && entry->inFromCl)
			foreach(cell, filter_columns(entry->relid, arg))
				enqueue(solver, cell_at(solver, (CellKey){level, NULL, source, lfirst_int(cell)}));
	}
}

List *
missing_filters(Query *query, FilterColumns filter_columns, void *arg)
{
	Solver solver = {make_table(sizeof(Query *), sizeof(Level)),
					 make_table(sizeof(CellKey), sizeof(Cell))};
	Place top = {&solver};
	List *required;
	List *missing = NIL;
	ListCell *cell;

	find_levels((Node *) query, &top);
	foreach(cell, solver.all_levels)
	{
		file_level(&solver, lfirst(cell));
		enqueue_required(&solver, lfirst(cell), filter_columns, arg);
	}
	required = list_copy(solver.queue);
	solve(&solver);

	foreach(cell, required)
	{
		const Cell *column = lfirst(cell);
		RequiredFilter *filter;

		if (column->bounds & BOUND_BOTH)
			continue;
		filter = palloc(sizeof(RequiredFilter));
		*filter = (RequiredFilter){rt_fetch(column->key.source, column->key.level->query->rtable),
								   (AttrNumber) column->key.column};
		missing = lappend(missing, filter);
	}
	hash_destroy(solver.cells);
	hash_destroy(solver.levels);
	return missing;
}
