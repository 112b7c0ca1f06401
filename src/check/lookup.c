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
	is_whole = index->rd_index->indisunique &&
			   bms_num_members(fixed) == IndexRelationGetNumberOfKeyAttributes(index);
	index_close(index, NoLock);
	return is_whole;
}

bool
is_lookup(const PlannedStmt *statement)
{
	const Plan *plan = statement->subplans ? NULL : statement->planTree;

	while (plan)
		switch (nodeTag(plan))
		{
			case T_IndexScan:
				return fixes_whole_key(((const IndexScan *) plan)->indexid,
									   ((const IndexScan *) plan)->indexqual);
			case T_IndexOnlyScan:
				return fixes_whole_key(((const IndexOnlyScan *) plan)->indexid,
									   ((const IndexOnlyScan *) plan)->indexqual);
			case T_SubqueryScan:
				plan = ((const SubqueryScan *) plan)->subplan;
				break;
			case T_Limit:
			case T_Result:
			case T_Sort:
				plan = outerPlan(plan);
				break;
			default:
				return false;
		}
	return false;
}
