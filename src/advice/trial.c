/*
 * trial.c
 *		Makes the changes to a query's tree that advice asks the agent to make to its text.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "advice/origin.h"
#include "advice/trial.h"

/* A change that is made at every level of a query. */
typedef struct Edit
{
	/* Returns what is to stand for one of the conditions that a WHERE or ON joins by AND. */
	Node *(*change)(Node *condition, struct Edit *edit);
	List *replaced;

	/* Each use of this relation gets the filter, in which it has the number 1. */
	Oid relid;
	List *filter;

	bool is_made;
} Edit;

static Node *
edit_conditions(Node *condition, Edit *edit)
{
	ListCell *cell;

	check_stack_depth();
	if (!is_andclause(condition))
		return condition ? edit->change(condition, edit) : NULL;
	foreach(cell, ((BoolExpr *) condition)->args)
		lfirst(cell) = edit_conditions(lfirst(cell), edit);
	return condition;
}

static Node *
edit_join_tree(Node *node, const Query *query, Edit *edit)
{
	ListCell *cell;

	check_stack_depth();
	if (IsA(node, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) node;

		join->larg = edit_join_tree(join->larg, query, edit);
		join->rarg = edit_join_tree(join->rarg, query, edit);
		join->quals = edit_conditions(join->quals, edit);
	}
	else if (IsA(node, FromExpr))
	{
		FromExpr *from = (FromExpr *) node;

		foreach(cell, from->fromlist)
			lfirst(cell) = edit_join_tree(lfirst(cell), query, edit);
		from->quals = edit_conditions(from->quals, edit);
	}
	else if (edit->filter &&
			 rt_fetch(castNode(RangeTblRef, node)->rtindex, query->rtable)->relid == edit->relid)
	{
		Node *filter = (Node *) make_ands_explicit(copyObject(edit->filter));

		/* Here, unlike in the WHERE, no outer join lies between the filter and the relation. */
		ChangeVarNodes(filter, 1, ((RangeTblRef *) node)->rtindex, 0);
		edit->is_made = true;
		return (Node *) makeFromExpr(list_make1(node), filter);
	}
	return node;
}

static bool
edit_walker(Node *node, Edit *edit)
{
	Query *query = (Query *) node;

	CHECK_FOR_INTERRUPTS();
	if (!node)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, edit_walker, edit);
	if (query->jointree)
		(void) edit_join_tree((Node *) query->jointree, query, edit);
	return query_tree_walker(query, edit_walker, edit, 0);
}

static Outcome
try_edit(const Trials *trials, Edit *edit)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "guard trial", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Query *variant = copyObject(trials->query);
	Outcome outcome;

	(void) edit_walker((Node *) variant, edit);
	outcome = edit->is_made ? trials->plan(variant, trials->arg) : OUTCOME_UNTRIED;
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return outcome;
}

static Node *
drop_replaced(Node *condition, Edit *edit)
{
	return list_member_int(edit->replaced, condition_location(condition))
			   ? makeBoolConst(true, false)
			   : condition;
}

static Expr *
relabeled(Expr *value, Oid type)
{
	if (exprType((Node *) value) == type)
		return value;
	return (Expr *) makeRelabelType(value, type, -1, exprCollation((Node *) value),
									COERCE_IMPLICIT_CAST);
}

/* By the type's own operator, whatever the search path holds.  NULL if it has none. */
static Expr *
compare_column(const Narrowing *column, StrategyNumber strategy, Const *value)
{
	AttrNumber number = get_attnum(column->relid, column->column);
	Oid base = getBaseType(column->type);
	const TypeCacheEntry *order = lookup_type_cache(base, TYPECACHE_BTREE_OPFAMILY);
	Oid operand = IsPolymorphicType(order->btree_opintype) ? base : order->btree_opintype;
	Oid type;
	int32 typmod;
	Oid collation;

	if (!OidIsValid(order->btree_opf))
		return NULL;
	get_atttypetypmodcoll(column->relid, number, &type, &typmod, &collation);
	return make_opclause(
		get_opfamily_member(order->btree_opf, order->btree_opintype, order->btree_opintype,
							(int16) strategy),
		BOOLOID, false, relabeled((Expr *) makeVar(1, number, type, typmod, collation, 0), operand),
		relabeled((Expr *) value, operand), InvalidOid, collation);
}

Outcome
try_period(const Trials *trials, const Narrowing *column, Period period, List *replaced)
{
	Edit edit = {drop_replaced, replaced, column->relid};
	Oid type = getBaseType(column->type);

	if (!trials)
		return OUTCOME_UNTRIED;
	if (period.start != DT_NOBEGIN)
		edit.filter = list_make1(compare_column(column, BTGreaterEqualStrategyNumber,
												moment_as_constant(period.start, type)));
	if (period.end != DT_NOEND)
		edit.filter = lappend(edit.filter, compare_column(column, BTLessStrategyNumber,
														  moment_as_constant(period.end, type)));
	return try_edit(trials, &edit);
}

Outcome
try_value(const Trials *trials, const Narrowing *column, Const *value, List *replaced)
{
	Expr *filter = trials && value ? compare_column(column, BTEqualStrategyNumber, value) : NULL;

	if (!filter)
		return OUTCOME_UNTRIED;
	return try_edit(trials, &(Edit){drop_replaced, replaced, column->relid, list_make1(filter)});
}

typedef struct Uses
{
	Oid relid;
	int count;
} Uses;

static bool
uses_walker(Node *node, Uses *uses)
{
	CHECK_FOR_INTERRUPTS();
	if (!node)
		return false;
	if (IsA(node, RangeTblEntry))
		return ((RangeTblEntry *) node)->relid == uses->relid && ++uses->count > 1;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, uses_walker, uses, QTW_EXAMINE_RTES_BEFORE);
	return expression_tree_walker(node, uses_walker, uses);
}

bool
is_read_repeatedly(const Trials *trials, Oid relid)
{
	Uses uses = {relid};

	return trials && uses_walker((Node *) trials->query, &uses);
}

/* Turns the stand-ins for a subquery's columns into those of the first relation in FROM. */
static Node *
with_subquery_columns(Node *node, void *context)
{
	const Param *param = (Param *) node;

	if (!node || IsA(node, SubLink))
		return node;
	if (IsA(node, Param) && param->paramkind == PARAM_SUBLINK)
		return (Node *) makeVar(1, (AttrNumber) param->paramid, param->paramtype,
								param->paramtypmod, param->paramcollid, 0);
	return expression_tree_mutator(node, with_subquery_columns, context);
}

/* NOT EXISTS (SELECT FROM (subquery) WHERE match), for NOT IN or for <> ALL. */
static Node *
as_not_exists(Node *condition, Edit *edit)
{
	bool is_negated = is_notclause(condition);
	SubLink *link = (SubLink *) (is_negated ? (Node *) get_notclausearg(condition) : condition);
	ParseState *state;
	RangeTblRef *reference;
	Query *select;
	Node *match;

	/* The planner makes no join of a correlated one, unless it is rewritten by hand. */
	if (!IsA(link, SubLink) || link->subLinkType != (is_negated ? ANY_SUBLINK : ALL_SUBLINK) ||
		contain_vars_of_level(link->subselect, 1))
		return condition;

	match = is_negated ? link->testexpr : negate_clause(link->testexpr);
	IncrementVarSublevelsUp(match, 1, 0);
	IncrementVarSublevelsUp(link->subselect, 1, 1);
	state = make_parsestate(NULL);
	(void) addRangeTableEntryForSubquery(state, castNode(Query, link->subselect),
										 makeAlias("subquery", NIL), false, true);
	reference = makeNode(RangeTblRef);
	reference->rtindex = 1;
	select = makeNode(Query);
	select->commandType = CMD_SELECT;
	select->rtable = state->p_rtable;
	select->jointree = makeFromExpr(list_make1(reference), with_subquery_columns(match, NULL));
	select->hasSubLinks = checkExprHasSubLink(match);

	*link = (SubLink){{T_SubLink}, EXISTS_SUBLINK, .subselect = (Node *) select, .location = -1};
	edit->is_made = true;
	return (Node *) make_notclause((Expr *) link);
}

Outcome
try_not_exists(Trials *trials)
{
	Edit edit = {as_not_exists};

	if (!trials)
		return OUTCOME_UNTRIED;
	(void) edit_walker((Node *) trials->query, &edit);
	edit.change = drop_replaced;
	return try_edit(trials, &edit);
}
