/*
 * fitting.h
 *		Finds how long a period would bring a query under the ceiling.
 */
#ifndef GUARD_FITTING_H
#define GUARD_FITTING_H

#include "advice/scan_filter.h"
#include "advice/trial.h"

typedef struct Fit
{
	Outcome outcome;	/* the rest is set only if it fits */
	const char *length; /* as in "3 days" */
	bool is_general;	/* it fits where the rows are densest too */
	Period example;		/* the latest of that length that has rows; see spread.h on showing it */
} Fit;

/*
 * Looks within the period that the filter already asks for.  "tables" are as in spread.h.
 * Plans the query about eight times.
 */
extern Fit fit_period(const Trials *trials, List *tables, const Narrowing *column,
					  const ScanFilter *filter);

#endif /* GUARD_FITTING_H */
