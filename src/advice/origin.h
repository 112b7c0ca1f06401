/*
 * origin.h
 *		Tells the parts of a plan that the agent wrote from those that a view brought in.
 *
 * The plan alone will do, so it serves after a timeout too.
 */
#ifndef GUARD_ORIGIN_H
#define GUARD_ORIGIN_H

#include "nodes/execnodes.h"

/* A comparison's location, which is the same in the plan and in the query; -1 for another node. */
extern int condition_location(const Node *condition);

/* A hash of each node of a query whose views are not expanded, to know that node in the plan. */
extern Bitmapset *fingerprints_of(Query *query);

/*
 * Whether any part of the expression, or of the plan, stands in the agent's text.  "written"
 * has the query's fingerprints.  If it is NULL, an inlined function passes for the agent's.
 */
extern bool expression_is_written(Node *expression, Bitmapset *written);
extern bool plan_is_written(PlanState *node, Bitmapset *written);

/*
 * The view, among the OIDs in "named", of which a single use accounts for scans in each of
 * "parts", a List of PlanStates.  InvalidOid if there is none.  With "is_subquery", only the
 * subqueries in its expressions count.  Reads views as narrowing.h does.
 */
extern Oid view_behind(const PlannedStmt *plan, List *parts, bool is_subquery, List *named);

#endif /* GUARD_ORIGIN_H */
