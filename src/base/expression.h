/*
 * expression.h
 *		Small helpers for expressions.
 */
#ifndef GUARD_EXPRESSION_H
#define GUARD_EXPRESSION_H

#include "nodes/pathnodes.h"
#include "optimizer/optimizer.h"

/* The expression without any change of its type's name, its domain or its collation. */
static inline Node *
without_relabeling(Node *node)
{
	for (;;)
	{
		if (IsA(node, RelabelType))
			node = (Node *) ((RelabelType *) node)->arg;
		else if (IsA(node, CollateExpr))
			node = (Node *) ((CollateExpr *) node)->arg;
		else if (IsA(node, CoerceToDomain))
			node = (Node *) ((CoerceToDomain *) node)->arg;
		else
			return node;
	}
}

/* As the planner works it out for an estimate, which runs stable functions.  "params" may be NULL.
 */
static inline Node *
estimated_value(Node *expression, ParamListInfo params)
{
	PlannerInfo *planner = makeNode(PlannerInfo);

	planner->glob = makeNode(PlannerGlobal);
	planner->glob->boundParams = params;
	return estimate_expression_value(planner, expression);
}

#endif /* GUARD_EXPRESSION_H */
