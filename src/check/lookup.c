/*
 * lookup.c
 *		Recognizes a plan whose cost and rows cannot depend on its parameters' values.
 *
 * That is a lookup of one table's row by a whole unique key, perhaps through views.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/stratnum.h"
#include "catalog/pg_am.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "check/check.h"

/* The table that is all that the query reads, or InvalidOid. */
static Oid
only_table(const Query *query)
{
	for (;;)
	{
		const RangeTblEntry *entry;
		const Node *item;

		CHECK_FOR_INTERRUPTS();
		if (query->hasSubLinks || query->cteList || list_length(query->jointree->fromlist) != 1)
			return InvalidOid;
		item = linitial(query->jointree->fromlist);
		if (!IsA(item, RangeTblRef))
			return InvalidOid;
		entry = list_nth(query->rtable, ((const RangeTblRef *) item)->rtindex - 1);
		if (entry->rtekind != RTE_SUBQUERY)
			return entry->rtekind == RTE_RELATION ? entry->relid : InvalidOid;
		query = entry->subquery;
	}
}

bool
may_be_lookup(const Facts *facts, const Query *query)
{
	Oid table = only_table(query);

	/* Whatever judge_parameters() decides from the values must be decided each time. */
	if (facts->kind != QUERY_DATA || (facts->flags & (FACT_COMPUTED_LIMIT | FACT_BOUND_SETTING)))
		return false;
	for (int i = 0; i < num_masked_reads(facts); i++)
		if (masked_read_at(facts, i).parameter != 0)
			return false;

	/* Without the values, the planner would work through every partition. */
	return OidIsValid(table) && get_rel_relkind(table) != RELKIND_FOREIGN_TABLE &&
		   !has_subclass(table);
}

/* In an index's conditions, the planner has put the column on the left. */
static bool
fixes_whole_key(Oid index_oid, List *conditions)
{
	Relation index = index_open(index_oid, AccessShareLock);
	Bitmapset *fixed = NULL;
	bool is_whole;
	ListCell *cell;

	foreach(cell, index->rd_rel->relam == BTREE_AM_OID ? conditions : NIL)
	{
		const OpExpr *test = lfirst(cell);
		const Var *key = IsA(test, OpExpr) ? linitial(test->args) : NULL;

		CHECK_FOR_INTERRUPTS();
		if (key && IsA(key, Var) &&
			get_op_opfamily_strategy(test->opno, index->rd_opfamily[key->varattno - 1]) ==
				BTEqualStrategyNumber)
			fixed = bms_add_member(fixed, key->varattno);
	}

	/* A deferrable key is checked by a trigger, which a logical replica does not fire. */
	is_whole = index->rd_index->indisunique && index->rd_index->indimmediate &&
			   bms_num_members(fixed) == IndexRelationGetNumberOfKeyAttributes(index);
	index_close(index, NoLock);
	return is_whole;
}

static bool
has_parameter(Node *node, void *unused)
{
	CHECK_FOR_INTERRUPTS();
	return node && (IsA(node, Param) || expression_tree_walker(node, has_parameter, NULL));
}

/* The planner charges for each element, and takes an array that it cannot see for a short one. */
static bool
loops_over_parameter(Node *node, void *unused)
{
	Node *array = NULL;

	if (!node)
		return false;
	CHECK_FOR_INTERRUPTS();
	if (IsA(node, ScalarArrayOpExpr))
		array = lsecond(((ScalarArrayOpExpr *) node)->args);
	else if (IsA(node, ArrayCoerceExpr))
		array = (Node *) ((ArrayCoerceExpr *) node)->arg;
	if (array && (!IsA(array, ArrayExpr) || ((ArrayExpr *) array)->multidims) &&
		has_parameter(array, NULL))
		return true;
	return expression_tree_walker(node, loops_over_parameter, NULL);
}

static bool
cost_varies(List *expressions)
{
	return loops_over_parameter((Node *) expressions, NULL);
}

static bool
scan_is_lookup(Oid index, List *conditions)
{
	return !cost_varies(conditions) && fixes_whole_key(index, conditions);
}

bool
is_lookup(const Check *check, const PlannedStmt *statement)
{
	const Plan *plan = statement->planTree;
	int max_rows = check->subject->limits.max_rows;

	/* What would be refused without the values may pass with them. */
	if (statement->subplans || cost_is_too_high(check, plan->total_cost) ||
		(max_rows != NO_LIMIT && plan->plan_rows > max_rows))
		return false;

	while (plan && !cost_varies(plan->targetlist) && !cost_varies(plan->qual))
		switch (nodeTag(plan))
		{
			case T_IndexScan:
				return scan_is_lookup(((const IndexScan *) plan)->indexid,
									  ((const IndexScan *) plan)->indexqual);
			case T_IndexOnlyScan:
				return scan_is_lookup(((const IndexOnlyScan *) plan)->indexid,
									  ((const IndexOnlyScan *) plan)->indexqual);
			case T_SubqueryScan:
				plan = ((const SubqueryScan *) plan)->subplan;
				break;
			case T_Result:
				if (cost_varies((List *) ((const Result *) plan)->resconstantqual))
					return false;
				/* FALLTHROUGH */
			case T_Limit:
			case T_Sort:
				plan = outerPlan(plan);
				break;
			default:
				return false;
		}
	return false;
}
