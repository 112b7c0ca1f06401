/*
 * plan_node.h
 *		Finds what a plan's node reads, and its conditions, whatever its type.
 */
#ifndef GUARD_PLAN_NODE_H
#define GUARD_PLAN_NODE_H

#include "nodes/plannodes.h"

/* The place in the range table of what a node reads, unless that is a subquery; else 0. */
static inline Index
scanned_place(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_SeqScan:
		case T_SampleScan:
		case T_IndexScan:
		case T_IndexOnlyScan:
		case T_BitmapHeapScan:
		case T_TidRangeScan:
		case T_ForeignScan:
		case T_FunctionScan:
		case T_ValuesScan:
		case T_CteScan:
			return ((const Scan *) plan)->scanrelid;
		default:
			return 0;
	}
}

/* The conditions that a node has besides its "qual". */
static inline List *
own_conditions(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_IndexScan:
			return ((const IndexScan *) plan)->indexqualorig;
		case T_IndexOnlyScan:
			return ((const IndexOnlyScan *) plan)->indexqual;
		case T_BitmapHeapScan:
			return ((const BitmapHeapScan *) plan)->bitmapqualorig;
		case T_NestLoop:
			return ((const Join *) plan)->joinqual;
		case T_HashJoin:
			return list_concat_copy(((const Join *) plan)->joinqual,
									((const HashJoin *) plan)->hashclauses);
		case T_MergeJoin:
			return list_concat_copy(((const Join *) plan)->joinqual,
									((const MergeJoin *) plan)->mergeclauses);
		default:
			return NIL;
	}
}

#endif /* GUARD_PLAN_NODE_H */
