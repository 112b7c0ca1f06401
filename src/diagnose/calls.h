/*
 * calls.h
 *		Advice on calls that resolve to no function.
 *
 * Both functions read the catalogs, and offer no function that the policy forbids.
 */
#ifndef GUARD_CALLS_H
#define GUARD_CALLS_H

#include "diagnose/survey.h"

/*
 * For a call that was judged wrong, adds the first that serves of: the function's schema, a
 * remedy, another dialect's habit, casts of the arguments, and the signatures.  Sets the
 * site's result if the call is rewritten.  False if its arguments are left without advice.
 */
extern bool repair_call(Survey *survey, Site *site);

/* For a call that has_stray_within_group(), moves the ORDER BY into its parentheses. */
extern void repair_within_group(Survey *survey, const FuncCall *call);

#endif /* GUARD_CALLS_H */
