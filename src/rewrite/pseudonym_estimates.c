/*
 * pseudonym_estimates.c
 *		Statistics for a join on a column that is masked with "hash".
 *
 * The planner takes any expression for 200 distinct values, so a join of two large
 * tables would seem to give billions of rows, and be refused for its cost.  It asks
 * a hook about an expression only if an index has it.  So the relation is given such
 * an index, too late for any path to use.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_statistic.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "base/expression.h"
#include "policy/masks.h"
#include "rewrite/pseudonym_estimates.h"

/* PostgreSQL 16 and 17 put each operand of a full join's condition in a placeholder. */
static const FuncExpr *
call_within(Node *operand)
{
	operand = without_relabeling(operand);
	while (IsA(operand, PlaceHolderVar))
		operand = without_relabeling((Node *) ((PlaceHolderVar *) operand)->phexpr);
	return IsA(operand, FuncExpr) ? (FuncExpr *) operand : NULL;
}

static void
describe_operand(RelOptInfo *relation, Node *operand)
{
	const FuncExpr *call = call_within(operand);
	IndexOptInfo *index;

	if (!call || call->funcid < FirstNormalObjectId || list_length(call->args) != MASK_ARGUMENTS ||
		call->funcid != find_hash_function())
		return;
	index = makeNode(IndexOptInfo);
	index->rel = relation;
	index->ncolumns = index->nkeycolumns = 1;
	index->indexkeys = palloc0(sizeof(int));
	index->indexprs = list_make1(without_relabeling(operand));
	relation->indexlist = lappend(relation->indexlist, index);
}

pg_noinline void
describe_pseudonyms(PlannerInfo *root, RelOptInfo *relation)
{
	int class = -1;
	ListCell *cell;

	/* A partition shares its parent's estimate. */
	if (relation->reloptkind != RELOPT_BASEREL)
		return;

	/* The planner keeps an inner join's equalities apart from the other conditions. */
	while (relation->has_eclass_joins &&
		   (class = bms_next_member(relation->eclass_indexes, class)) >= 0)
		foreach(cell, list_nth_node(EquivalenceClass, root->eq_classes, class)->ec_members)
			if (bms_equal(lfirst_node(EquivalenceMember, cell)->em_relids, relation->relids))
				describe_operand(relation, (Node *) lfirst_node(EquivalenceMember, cell)->em_expr);

	foreach(cell, relation->joininfo)
	{
		const RestrictInfo *condition = lfirst(cell);
		bool is_left = bms_overlap(condition->left_relids, relation->relids);

		if (condition->can_join)
			describe_operand(relation,
							 list_nth(castNode(OpExpr, condition->clause)->args, !is_left));
	}
}

/* With no common values and no histogram, which would be the real ones. */
static HeapTuple
make_statistics(double distinct, float4 null_fraction)
{
	Relation catalog = table_open(StatisticRelationId, AccessShareLock);
	Datum values[Natts_pg_statistic] = {0};
	bool nulls[Natts_pg_statistic] = {false};
	HeapTuple tuple;

	values[Anum_pg_statistic_stadistinct - 1] = Float4GetDatum((float4) distinct);
	values[Anum_pg_statistic_stanullfrac - 1] = Float4GetDatum(null_fraction);
	for (int i = Anum_pg_statistic_stanumbers1 - 1; i < Natts_pg_statistic; i++)
		nulls[i] = true;
	tuple = heap_form_tuple(RelationGetDescr(catalog), values, nulls);
	table_close(catalog, AccessShareLock);
	return tuple;
}

bool
estimate_pseudonyms(PlannerInfo *root, Oid index, VariableStatData *statistics)
{
	const FuncExpr *call = OidIsValid(index) ? NULL : call_within(statistics->var);
	VariableStatData real;
	double distinct;
	bool is_default;

	if (!call)
		return false;
	examine_variable(root, linitial(call->args), 0, &real);
	distinct = get_variable_numdistinct(&real, &is_default);
	if (!is_default)
	{
		statistics->statsTuple = make_statistics(
			distinct,
			real.statsTuple ? ((Form_pg_statistic) GETSTRUCT(real.statsTuple))->stanullfrac : 0);
		statistics->freefunc = heap_freetuple;
	}
	ReleaseVariableStats(real);
	return true;
}
