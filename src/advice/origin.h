/*
 * origin.h
 *		Tells the parts of a plan that the agent wrote from those that a view brought in.
 *
 * It goes by the plan alone, so it serves after a timeout too.
 */
#ifndef GUARD_ORIGIN_H
#define GUARD_ORIGIN_H

#include "nodes/execnodes.h"

/* Whether any part of the expression, or of the plan, stands in the agent's text. */
extern bool expression_is_written(Node *expression);
extern bool plan_is_written(PlanState *node);

/*
 * The view, among the OIDs in "named", of which a single use accounts for scans in each of
 * "parts", a List of PlanStates.  InvalidOid if there is none.  With "is_subquery", only the
 * subqueries in its expressions count.  Reads views as narrowing.h does.
 */
extern Oid view_behind(const PlannedStmt *plan, List *parts, bool is_subquery, List *named);

#endif /* GUARD_ORIGIN_H */
