/*
 * lineage.c
 *		Finds the protected columns that each column of a view shows, or is computed from.
 *
 * Only what goes into a column's value counts.  The view's own joins, filters and
 * order may use the real values.  Whatever is not known to pass a value on
 * unchanged is taken to compute with every column that it mentions.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "catalog/pg_rewrite.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteSupport.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "base/expression.h"
#include "base/mask.h"
#include "base/name_map.h"
#include "policy/protection.h"

typedef struct Walk
{
	const Trail *trail;
	NameMap *outputs;	/* of each Query that has been worked out */
	NameMap *recursing; /* the outputs so far of each recursive CTE that is being worked out */
} Walk;

typedef struct Level
{
	Walk *walk;
	Query *query;
	struct Level *outer;
} Level;

/* A search for the first protected column in an expression. */
typedef struct Search
{
	Level *level;
	Protection found;
} Search;

static Protection *outputs_of(Walk *walk, Query *query, Level *outer);
static Protection origin_of(Level *level, Node *expression);

Query *
stored_query(Oid relid)
{
	HeapTuple rule =
		SearchSysCache2(RULERELNAME, ObjectIdGetDatum(relid), CStringGetDatum(ViewSelectRuleName));
	bool isnull;
	List *actions;

	if (!HeapTupleIsValid(rule))
		return NULL;
	actions = stringToNode(TextDatumGetCString(
		SysCacheGetAttr(RULERELNAME, rule, Anum_pg_rewrite_ev_action, &isnull)));
	ReleaseSysCache(rule);
	return linitial_node(Query, actions);
}

static bool
relation_walker(Node *node, List **relations)
{
	if (!node)
		return false;
	CHECK_FOR_INTERRUPTS();
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, relation_walker, relations,
								 QTW_EXAMINE_RTES_BEFORE | QTW_IGNORE_JOINALIASES);
	if (!IsA(node, RangeTblEntry))
		return expression_tree_walker(node, relation_walker, relations);
	if (((RangeTblEntry *) node)->rtekind == RTE_RELATION)
		*relations = list_append_unique_oid(*relations, ((RangeTblEntry *) node)->relid);
	return false;
}

List *
relations_in(Query *query, Oid view)
{
	List *relations = NIL;

	(void) relation_walker((Node *) query, &relations);
	return list_delete_oid(relations, view);
}

static Level *
level_above(Level *level, Index steps)
{
	while (steps-- > 0)
		level = level->outer;
	return level;
}

static bool
search_walker(Node *node, Search *search)
{
	Level *level = search->level;
	ListCell *cell;

	if (!node)
		return false;
	CHECK_FOR_INTERRUPTS();
	if (IsA(node, Var))
		search->found = origin_of(level, node);
	else if (IsA(node, Query))
	{
		Level inner = {level->walk, (Query *) node, level};

		search->level = &inner;
		(void) query_tree_walker(inner.query, search_walker, search, QTW_IGNORE_JOINALIASES);
		search->level = level;
	}
	else if (expression_tree_walker(node, search_walker, search))
		return true;

	/* A rank tells of the columns that its window is ordered by. */
	foreach(cell, IsA(node, WindowFunc) ? level->query->windowClause : NIL)
	{
		const WindowClause *window = lfirst(cell);

		if (window->winref == ((WindowFunc *) node)->winref)
			return search_walker((Node *) get_sortgrouplist_exprs(
									 list_concat_copy(window->partitionClause, window->orderClause),
									 level->query->targetList),
								 search);
	}
	return is_protected(search->found);
}

static Protection
computed_in(Level *level, void *expression)
{
	Search search = {level};

	(void) search_walker(expression, &search);
	return computed_from(search.found);
}

/*
 * One column's entry in "outputs".  A whole row, or a column past the query's own such as the
 * path of a CYCLE clause, counts as computed from all of them.
 */
static Protection
output_of(const Protection *outputs, const Query *query, AttrNumber column)
{
	Protection found = {0};
	ListCell *cell;

	if (column > 0 && column <= list_length(query->targetList))
		return outputs[column - 1];
	foreach(cell, query->targetList)
		if (!lfirst_node(TargetEntry, cell)->resjunk)
			merge_protection(&found, computed_from(outputs[foreach_current_index(cell)]));
	return found;
}

/* Each round of a recursion can move a value to another column, so repeat until none moves. */
static Protection *
outputs_of_recursion(Walk *walk, Query *query, Level *outer)
{
	size_t size = sizeof(Protection) * list_length(query->targetList);
	Protection *so_far = *name_map_slot(&walk->recursing, query, "");
	Protection *before;
	NameMap *outside = walk->outputs;

	if (so_far)
		return so_far;
	so_far = palloc0(size);
	before = palloc(size);
	*name_map_slot(&walk->recursing, query, "") = so_far;
	do
	{
		const Protection *round;

		walk->outputs = NULL;
		round = outputs_of(walk, query, outer);
		memcpy(before, so_far, size);
		for (int i = 0; i < list_length(query->targetList); i++)
			unite_protection(&so_far[i], round[i]);
	} while (!protections_are_alike(before, so_far, list_length(query->targetList)));

	*name_map_slot(&walk->recursing, query, "") = NULL;
	walk->outputs = outside;
	*name_map_slot(&walk->outputs, query, "") = so_far;
	return so_far;
}

static Protection
origin_in_cte(Level *level, const RangeTblEntry *entry, AttrNumber column)
{
	Level *owner = level_above(level, entry->ctelevelsup);
	Walk *walk = level->walk;
	ListCell *cell;

	foreach(cell, owner->query->cteList)
	{
		const CommonTableExpr *cte = lfirst(cell);
		Query *query = castNode(Query, cte->ctequery);

		if (strcmp(cte->ctename, entry->ctename) != 0)
			continue;
		if (cte->cterecursive && !*name_map_slot(&walk->outputs, query, ""))
			return output_of(outputs_of_recursion(walk, query, owner), query, column);
		return output_of(outputs_of(walk, query, owner), query, column);
	}
	elog(ERROR, "could not find CTE \"%s\"", entry->ctename);
}

/* Whether the expression is a constant or a table's column, which no session can choose. */
static bool
is_stored(const Query *query, Node *expression, AttrNumber column)
{
	const Var *var = (Var *) without_relabeling(expression);
	const RangeTblEntry *entry =
		IsA(var, Var) && var->varlevelsup == 0 ? rt_fetch(var->varno, query->rtable) : NULL;

	/* What a recursion leaves in its column has been judged in the branch that it came from. */
	return IsA(var, Const) || (entry && entry->self_reference && var->varattno == column) ||
		   (entry && entry->rtekind == RTE_RELATION && entry->relkind != RELKIND_VIEW);
}

/*
 * For a column that shows the values of several, one of them plain and not stored.  That
 * one could be a setting of the agent's, which must not be hashed.
 */
static Protection
without_hashing(Protection merged)
{
	return merged.mask.rule && !merged.masks_differ &&
				   mask_kind_of(merged.mask.rule->mask) == MASK_HASH
			   ? computed_from(merged)
			   : merged;
}

static Protection
origin_in_join(Level *level, const RangeTblEntry *entry, AttrNumber column)
{
	Node *meaning = column > 0 ? list_nth(entry->joinaliasvars, column - 1) : NULL;
	Protection found = {0};
	bool may_be_chosen = false;
	ListCell *cell;

	if (!meaning)
		return computed_in(level, entry->joinaliasvars);
	if (!IsA(meaning, CoalesceExpr))
		return origin_of(level, meaning);

	/* What FULL JOIN ... USING merges is the one column or the other. */
	foreach(cell, ((CoalesceExpr *) meaning)->args)
	{
		Protection side = origin_of(level, lfirst(cell));

		may_be_chosen |=
			!is_protected(side) && !is_stored(level->query, lfirst(cell), InvalidAttrNumber);
		unite_protection(&found, side);
	}
	return may_be_chosen ? without_hashing(found) : found;
}

/*
 * A set operation converts its branches with no node to show for it.  A mask may hide
 * nothing of another type: VALUE / 100 * 100 rounds an integer, but not a numeric.
 */
static bool
is_converted(Oid from, Oid to)
{
	return !IsBinaryCoercible(getBaseType(from), getBaseType(to));
}

/* A set operation's select list names only its first branch.  Its range table has them all. */
static Protection
origin_in_branches(Level *level, AttrNumber column)
{
	Oid type =
		list_nth_oid(castNode(SetOperationStmt, level->query->setOperations)->colTypes, column - 1);
	Protection found = {0};
	bool may_be_chosen = false;
	ListCell *cell;

	foreach(cell, level->query->rtable)
	{
		Query *branch = lfirst_node(RangeTblEntry, cell)->subquery;
		Node *expression;
		Protection shown;

		if (!branch)
			continue;
		expression = (Node *) get_tle_by_resno(branch->targetList, column)->expr;
		shown = outputs_of(level->walk, branch, level)[column - 1];
		if (is_protected(shown) && is_converted(exprType(expression), type))
			shown = computed_from(shown);
		may_be_chosen |= !is_protected(shown) && !is_stored(branch, expression, column);
		unite_protection(&found, shown);
	}
	return may_be_chosen ? without_hashing(found) : found;
}

static Protection
origin_of_column(Level *level, const RangeTblEntry *entry, AttrNumber column)
{
	switch (entry->rtekind)
	{
		case RTE_RELATION:
			return protection_beneath(level->walk->trail, entry->relid, column);
		case RTE_SUBQUERY:
			return output_of(outputs_of(level->walk, entry->subquery, level), entry->subquery,
							 column);
		case RTE_CTE:
			return origin_in_cte(level, entry, column);
		case RTE_JOIN:
			return origin_in_join(level, entry, column);
		default:
			if (column > 0 && GROUPED_EXPRESSIONS(entry))
				return origin_of(level, list_nth(GROUPED_EXPRESSIONS(entry), column - 1));
			return computed_in(level,
							   list_make3(entry->functions, entry->tablefunc, entry->values_lists));
	}
}

static Protection
origin_of(Level *level, Node *expression)
{
	Node *bare = without_relabeling(expression);

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (IsA(bare, Var))
	{
		const Var *var = (Var *) bare;
		Level *owner = level_above(level, var->varlevelsup);

		return origin_of_column(owner, rt_fetch(var->varno, owner->query->rtable), var->varattno);
	}
	if (IsA(bare, SubLink) && ((SubLink *) bare)->subLinkType == EXPR_SUBLINK)
	{
		Query *query = castNode(Query, ((SubLink *) bare)->subselect);
		Protection shown = outputs_of(level->walk, query, level)[0];

		if (is_protected(shown))
			return shown;
	}
	return computed_in(level, expression);
}

static Protection *
outputs_of(Walk *walk, Query *query, Level *outer)
{
	Protection *outputs = *name_map_slot(&walk->outputs, query, "");
	Level level = {walk, query, outer};
	ListCell *cell;

	if (outputs)
		return outputs;
	outputs = palloc0(sizeof(Protection) * list_length(query->targetList));
	foreach(cell, query->targetList)
	{
		const TargetEntry *target = lfirst(cell);

		outputs[target->resno - 1] = query->setOperations
										 ? origin_in_branches(&level, target->resno)
										 : origin_of(&level, (Node *) target->expr);
	}
	*name_map_slot(&walk->outputs, query, "") = outputs;
	return outputs;
}

Protection *
protections_of_view(const Trail *trail, Query *query)
{
	Walk walk = {trail};

	return outputs_of(&walk, query, NULL);
}

bool
is_discreet(Node *node)
{
	switch (nodeTag(node))
	{
		case T_OpExpr:
			return get_func_leakproof(get_opcode(((OpExpr *) node)->opno));
		case T_BoolExpr:
		case T_CaseExpr:
		case T_CoalesceExpr:
		case T_CommonTableExpr:
		case T_FromExpr:
		case T_JoinExpr:
		case T_List:
		case T_NullTest:
		case T_RelabelType:
		case T_SubLink:
		case T_TargetEntry:
		case T_Var:
			return true;
		default:
			return false;
	}
}

static bool
quoting_walker(Node *node, Level *level)
{
	if (!node)
		return false;
	CHECK_FOR_INTERRUPTS();
	if (IsA(node, Query))
	{
		Level inner = {level->walk, (Query *) node, level};

		return query_tree_walker(inner.query, quoting_walker, &inner, QTW_IGNORE_JOINALIASES);
	}
	if (is_discreet(node))
		return expression_tree_walker(node, quoting_walker, level);
	return computed_in(level, node).computed.rule != NULL;
}

bool
may_quote_values(const Trail *trail, Query *query)
{
	Walk walk = {trail};

	return quoting_walker((Node *) query, &(Level){&walk});
}
