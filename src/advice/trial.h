/*
 * trial.h
 *		Tries a fix on the refused query, to learn whether it would then pass.
 *
 * No formula could tell: a scan's cost stays flat until an index wins, and joins and
 * sorts above it change their methods.  So the changed query is planned.
 *
 * Each function takes NULL for the trials, and then tries nothing.  It can raise any
 * error that planning can.
 */
#ifndef GUARD_TRIAL_H
#define GUARD_TRIAL_H

#include "nodes/parsenodes.h"

#include "advice/narrowing.h"
#include "advice/period.h"

typedef enum Outcome
{
	OUTCOME_UNTRIED,
	OUTCOME_FITS,
	OUTCOME_TOO_COSTLY
} Outcome;

typedef struct Trials
{
	Query *query; /* analyzed and judged, but its views are not expanded */

	/* Plans a changed copy of it, which it may scribble on.  Untried once time is short. */
	Outcome (*plan)(Query *variant, void *arg);
	void *arg;
} Trials;

/*
 * With the column held to a period wherever its relation is read, and without the
 * conditions whose locations are in the integer List "replaced".
 */
extern Outcome try_period(const Trials *trials, const Narrowing *column, Period period,
						  List *replaced);

/* The same for a column that is compared with one value. */
extern Outcome try_value(const Trials *trials, const Narrowing *column, Const *value,
						 List *replaced);

/* Whether the query names the relation in more than one place.  False without trials. */
extern bool is_read_repeatedly(const Trials *trials, Oid relid);

/* With NOT EXISTS for each NOT IN.  Later trials keep this change. */
extern Outcome try_not_exists(Trials *trials);

#endif /* GUARD_TRIAL_H */
