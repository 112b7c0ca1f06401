/*
 * replan.h
 *		Plans a query that costs too much again, as each repair would leave it.
 */
#ifndef GUARD_REPLAN_H
#define GUARD_REPLAN_H

#include "check/check.h"

/*
 * Adds cost_too_high for a plan whose cost is over the ceiling.  If the query is about to
 * be told that it "needs_limit", it is judged with one, and may then be cheap enough.
 */
extern void judge_high_cost(Check *check, QueryDesc *desc, Cost cost, bool needs_limit);

#endif /* GUARD_REPLAN_H */
