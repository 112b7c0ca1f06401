/*
 * period.h
 *		Periods of time, in the session's zone whatever the column's type.
 *
 * Results are in the current memory context.
 */
#ifndef GUARD_PERIOD_H
#define GUARD_PERIOD_H

#include "datatype/timestamp.h"
#include "nodes/primnodes.h"

/* From "start" up to but not including "end".  Either may be infinite. */
typedef struct Period
{
	Timestamp start;
	Timestamp end;
} Period;

#define ALL_TIME ((Period){DT_NOBEGIN, DT_NOEND})

static inline bool
is_all_time(Period period)
{
	return period.start == DT_NOBEGIN && period.end == DT_NOEND;
}

/* A unit of the calendar or the clock. */
typedef struct TimeUnit
{
	const char *name;
	Interval length;
} TimeUnit;

/* By the name that date_trunc() knows it by; NULL unless it is one from a minute to a year. */
extern const TimeUnit *time_unit(const char *name);

/* These three leave an infinite moment as it is. */
extern Timestamp add_units(Timestamp moment, int count, const TimeUnit *unit);
extern Timestamp round_down(Timestamp moment, const TimeUnit *unit);
extern Timestamp round_up(Timestamp moment, const TimeUnit *unit);

extern Period overlap_of(Period a, Period b);

/* False unless it is a date or timestamp whose year has four digits.  "type" is no domain. */
extern bool moment_of(Datum value, Oid type, Timestamp *moment);

/* The other way round. */
extern Const *moment_as_constant(Timestamp moment, Oid type);

/* Whether the clocks were put back over the moment, so that they showed it twice. */
extern bool is_ambiguous(Timestamp moment);

/* In ISO style, without quotes, and without the time at midnight. */
extern char *moment_text(Timestamp moment);

/*
 * "name >= '...' AND name < '...'", less an infinite end; for ALL_TIME, with 'start' and 'end'.
 * The column's name must be quoted already.
 */
extern char *period_condition(const char *name, Period period);

#endif /* GUARD_PERIOD_H */
