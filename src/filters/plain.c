/*
 * plain.c
 *		Recognizes the commonest filtered query, which needs no circuit.
 *
 * That is a SELECT from one table whose WHERE has "column operator constant"
 * among its ANDs.  The walk would find the same, at four times the cost.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "filters/walk.h"

static bool
comparison_narrows(const OpExpr *test, AttrNumber column)
{
	const Node *left = without_casts(linitial(test->args));
	const Node *right = without_casts(llast(test->args));
	Operand value = CONSTANT_OPERAND;

	if (!IsA(left, Var) || ((const Var *) left)->varattno != column || !IsA(right, Const))
		return false;
	value.traits = constant_traits((const Const *) right);
	return gate_bounds(comparison_gate(test->opno, value, false, false)) & BOUND_EITHER;
}

static bool
condition_narrows(const Node *condition, AttrNumber column)
{
	ListCell *cell;

	if (!is_andclause(condition))
		return is_opclause(condition) && comparison_narrows((const OpExpr *) condition, column);
	check_stack_depth();
	foreach(cell, ((const BoolExpr *) condition)->args)
	{
		CHECK_FOR_INTERRUPTS();
		if (condition_narrows(lfirst(cell), column))
			return true;
	}
	return false;
}

bool
is_plainly_filtered(const Query *query, FilterColumns filter_columns, void *arg)
{
	const RangeTblEntry *entry = list_length(query->rtable) == 1 ? linitial(query->rtable) : NULL;
	ListCell *cell;

	if (query->commandType != CMD_SELECT || query->hasSubLinks || query->cteList || !entry ||
		entry->rtekind != RTE_RELATION)
		return false;
	foreach(cell, filter_columns(entry->relid, arg))
		if (!condition_narrows(query->jointree->quals, (AttrNumber) lfirst_int(cell)))
			return false;
	return true;
}
