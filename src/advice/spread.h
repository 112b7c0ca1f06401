/*
 * spread.h
 *		How a column's values are spread, going by the planner's statistics.
 *
 * This is for choosing what to try, and asks nobody's leave.  Nothing from here may be
 * shown unless policy/statistics.h allows it.  Reads the catalogs.  "tables" is a List
 * of the OIDs of a table, or of some of its partitions.
 */
#ifndef GUARD_SPREAD_H
#define GUARD_SPREAD_H

#include "advice/narrowing.h"
#include "advice/period.h"

/* A value that is neither rare nor the commonest; NULL without statistics. */
extern Const *typical_value(List *tables, const Narrowing *column);

/* About so many rows lie from one value that ANALYZE met to another, or at a single one. */
typedef struct Stretch
{
	Timestamp first;
	Timestamp last;
	double rows;
} Stretch;

/* The Stretches of a date or timestamp that reach into the period, the densest first. */
extern List *stretches_within(List *tables, const Narrowing *column, Period period);

extern double rows_within(List *stretches, Period period);

#endif /* GUARD_SPREAD_H */
