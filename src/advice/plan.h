/*
 * plan.h
 *		Names what makes a plan expensive, and what would make it cheap.
 */
#ifndef GUARD_PLAN_H
#define GUARD_PLAN_H

#include "executor/execdesc.h"

#include "advice/trial.h"
#include "policy/policy.h"

/* The strings are constants or are in the current memory context. */
typedef struct PlanAdvice
{
	const char *object; /* the relation to blame, or NULL */
	const char *cause;	/* continues the problem's message, as in ", because ..."; may be empty */
	const char *fix;	/* never NULL */
} PlanAdvice;

/* For a plan in which nothing can be blamed. */
#define GENERAL_PLAN_ADVICE \
	((PlanAdvice){NULL, "", "make it read or generate fewer rows, and do less for each"})

/*
 * Why a plan is expensive.  Its executor must have been started and not yet ended,
 * and is left as it is.  "named" holds the OIDs of the relations that the query
 * names, and the advice mentions no others.  No part that costs less than
 * "notable" is blamed; if none is, the fix is a general one.  Reads the catalogs
 * and the policy, and can raise an error.  Without "trials" it plans nothing
 * and runs none of the query's functions, and so promises nothing.
 */
extern PlanAdvice advise_on_plan(const Subject *subject, QueryDesc *desc, List *named, Cost notable,
								 Trials *trials);

/*
 * Roughly how many rows a node of a started plan evaluates its expressions for,
 * going by the planner's estimates.  Reads no catalog and raises no error.
 */
extern double rows_examined(PlanState *node);

#endif /* GUARD_PLAN_H */
