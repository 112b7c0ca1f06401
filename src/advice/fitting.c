/*
 * fitting.c
 *		Finds how long a period would bring a query under the ceiling.
 *
 * Each length is tried in two places: where the example will be, and where the rows are
 * densest, since the agent may choose other dates.  Periods keep to the calendar, as
 * partitions do.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "advice/fitting.h"
#include "advice/spread.h"

/* The busiest period is looked for at so many of the densest stretches. */
#define MAX_BUSY_STARTS 200

typedef struct Length
{
	int count;
	const char *unit;
} Length;

static const Length lengths[] = {
	{5, "year"},  {2, "year"},	  {1, "year"},	 {2, "quarter"}, {1, "quarter"},
	{2, "month"}, {1, "month"},	  {14, "day"},	 {7, "day"},	 {3, "day"},
	{2, "day"},	  {1, "day"},	  {12, "hour"},	 {6, "hour"},	 {3, "hour"},
	{1, "hour"},  {15, "minute"}, {5, "minute"}, {1, "minute"},
};

typedef struct Search
{
	const Trials *trials;
	const Narrowing *column;
	const ScanFilter *filter;
	List *stretches;
} Search;

/* The last value that ANALYZE met in the period, or DT_NOBEGIN. */
static Timestamp
last_value_in(List *stretches, Period period)
{
	Timestamp last = DT_NOBEGIN;
	ListCell *cell;

	foreach(cell, stretches)
	{
		const Stretch *stretch = lfirst(cell);
		Timestamp value = stretch->last < period.end ? stretch->last : stretch->first;

		if (value >= period.start && value < period.end)
			last = Max(last, value);
	}
	return last;
}

/* Where the example ends.  A date in the future is often a mere placeholder. */
static Timestamp
latest_moment(List *stretches, Period bounds)
{
	Period past = ALL_TIME;
	Timestamp last;

	(void) moment_of(TimestampTzGetDatum(GetCurrentTransactionStartTimestamp()), TIMESTAMPTZOID,
					 &past.end);
	if ((last = last_value_in(stretches, overlap_of(bounds, past))) != DT_NOBEGIN ||
		(last = last_value_in(stretches, bounds)) != DT_NOBEGIN)
		return last;

	/* The whole period lies between two values of the sample. */
	return TIMESTAMP_NOT_FINITE(bounds.end) ? bounds.start : bounds.end - 1;
}

/* The period of that length from "start" on, moved as little as will bring it within bounds. */
static Period
place_within(Period bounds, Timestamp start, int count, const TimeUnit *unit)
{
	start = Max(bounds.start, Min(start, add_units(bounds.end, -count, unit)));
	return (Period){start, add_units(start, count, unit)};
}

static Period
busiest_period(List *stretches, Period bounds, int count, const TimeUnit *unit)
{
	Period busiest = ALL_TIME;
	double most = -1;

	for (int i = 0; i < Min(list_length(stretches), MAX_BUSY_STARTS); i++)
	{
		const Stretch *stretch = list_nth(stretches, i);
		Timestamp middle = stretch->first + (stretch->last - stretch->first) / 2;
		Timestamp starts[] = {stretch->first, middle};

		for (int j = 0; j < lengthof(starts); j++)
		{
			Period period = place_within(bounds, round_down(starts[j], unit), count, unit);
			double rows = rows_within(stretches, period);

			if (rows > most)
			{
				most = rows;
				busiest = period;
			}
		}
	}
	return busiest;
}

static Fit
try_length(const Search *search, const Length *length, bool in_general)
{
	const TimeUnit *unit = time_unit(length->unit);
	Period asked = search->filter->period;
	Period bounds = {round_up(asked.start, unit), round_down(asked.end, unit)};
	List *replaced = search->filter->replaced;
	int count = length->count;
	Fit fit = {OUTCOME_TOO_COSTLY, .is_general = in_general};
	Timestamp last_unit;

	if (add_units(bounds.start, count, unit) > bounds.end)
		return fit;
	last_unit = round_down(latest_moment(search->stretches, bounds), unit);
	fit.example = place_within(bounds, add_units(last_unit, 1 - count, unit), count, unit);
	fit.length = psprintf("%d %s%s%s", count, unit->length.month ? "calendar " : "", unit->name,
						  count > 1 ? "s" : "");

	fit.outcome = OUTCOME_FITS;
	if (in_general)
		fit.outcome = try_period(search->trials, search->column,
								 busiest_period(search->stretches, bounds, count, unit), replaced);
	if (fit.outcome == OUTCOME_FITS)
		fit.outcome = try_period(search->trials, search->column, fit.example, replaced);
	return fit;
}

/* By bisection.  If time runs out, what has been seen to fit stands. */
static Fit
longest_fit(const Search *search, bool in_general)
{
	Fit best = {OUTCOME_TOO_COSTLY};
	int longest = 0;
	int shortest = lengthof(lengths) - 1;

	if (getBaseType(search->column->type) == DATEOID)
		while (time_unit(lengths[shortest].unit)->length.time > 0)
			shortest--;

	while (longest <= shortest)
	{
		int middle = (longest + shortest) / 2;
		Fit fit = try_length(search, &lengths[middle], in_general);

		if (fit.outcome == OUTCOME_UNTRIED)
			return best.outcome == OUTCOME_FITS ? best : fit;
		if (fit.outcome == OUTCOME_FITS)
		{
			best = fit;
			shortest = middle - 1;
		}
		else
			longest = middle + 1;
	}
	return best;
}

Fit
fit_period(const Trials *trials, List *tables, const Narrowing *column, const ScanFilter *filter)
{
	Search search = {trials, column, filter};
	Fit fit = {OUTCOME_UNTRIED};

	if (trials && !filter->is_scattered)
		search.stretches = stretches_within(tables, column, filter->period);
	if (search.stretches)
		fit = longest_fit(&search, true);
	return fit.outcome == OUTCOME_TOO_COSTLY ? longest_fit(&search, false) : fit;
}
