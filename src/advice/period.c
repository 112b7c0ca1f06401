/*
 * period.c
 *		Periods of time, in the session's zone whatever the column's type.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "advice/period.h"

static const TimeUnit units[] = {
	{"minute", {.time = USECS_PER_MINUTE}},
	{"hour", {.time = USECS_PER_HOUR}},
	{"day", {.day = 1}},
	{"week", {.day = 7}},
	{"month", {.month = 1}},
	{"quarter", {.month = 3}},
	{"year", {.month = MONTHS_PER_YEAR}},
};

const TimeUnit *
time_unit(const char *name)
{
	for (int i = 0; i < lengthof(units); i++)
		if (pg_strcasecmp(name, units[i].name) == 0)
			return &units[i];
	return NULL;
}

Timestamp
add_units(Timestamp moment, int count, const TimeUnit *unit)
{
	Interval length = {.time = count * unit->length.time,
					   .day = count * unit->length.day,
					   .month = count * unit->length.month};

	return DatumGetTimestamp(DirectFunctionCall2(timestamp_pl_interval, TimestampGetDatum(moment),
												 IntervalPGetDatum(&length)));
}

Timestamp
round_down(Timestamp moment, const TimeUnit *unit)
{
	return DatumGetTimestamp(DirectFunctionCall2(timestamp_trunc, CStringGetTextDatum(unit->name),
												 TimestampGetDatum(moment)));
}

Timestamp
round_up(Timestamp moment, const TimeUnit *unit)
{
	Timestamp start = round_down(moment, unit);

	return start == moment ? moment : add_units(start, 1, unit);
}

Period
overlap_of(Period a, Period b)
{
	return (Period){Max(a.start, b.start), Min(a.end, b.end)};
}

bool
moment_of(Datum value, Oid type, Timestamp *moment)
{
	int64 day;

	if (type != DATEOID && type != TIMESTAMPOID && type != TIMESTAMPTZOID)
		return false;
	day = type == DATEOID ? DatumGetDateADT(value) : DatumGetTimestamp(value) / USECS_PER_DAY;
	day += POSTGRES_EPOCH_JDATE;
	if (day < date2j(1000, 1, 1) || day >= date2j(9998, 1, 1))
		return false;
	if (type != TIMESTAMPOID)
		value =
			DirectFunctionCall1(type == DATEOID ? date_timestamp : timestamptz_timestamp, value);
	*moment = DatumGetTimestamp(value);
	return true;
}

Const *
moment_as_constant(Timestamp moment, Oid type)
{
	Datum value = TimestampGetDatum(moment);

	if (type != TIMESTAMPOID)
		value =
			DirectFunctionCall1(type == DATEOID ? timestamp_date : timestamp_timestamptz, value);
	return makeConst(type, -1, InvalidOid, get_typlen(type), value, false, get_typbyval(type));
}

static Timestamp
on_the_clock(TimestampTz instant)
{
	return DatumGetTimestamp(
		DirectFunctionCall1(timestamptz_timestamp, TimestampTzGetDatum(instant)));
}

bool
is_ambiguous(Timestamp moment)
{
	TimestampTz later;
	int64 put_back;

	if (TIMESTAMP_NOT_FINITE(moment))
		return false;

	/* Of two such instants, the server takes the later. */
	later = DatumGetTimestampTz(moment_as_constant(moment, TIMESTAMPTZOID)->constvalue);
	put_back = on_the_clock(later - USECS_PER_DAY) + USECS_PER_DAY - moment;
	return put_back > 0 && on_the_clock(later - put_back) == moment;
}

char *
moment_text(Timestamp moment)
{
	/* ISO 8601, whatever DateStyle says. */
	char *text = JsonEncodeDateTime(NULL, TimestampGetDatum(moment), TIMESTAMPOID, NULL);
	char *separator = strchr(text, 'T');

	if (separator)
		*separator = moment % USECS_PER_DAY == 0 ? '\0' : ' ';
	return text;
}

char *
period_condition(const char *name, Period period)
{
	if (is_all_time(period))
		return psprintf("%s >= 'start' AND %s < 'end'", name, name);
	if (period.start == DT_NOBEGIN)
		return psprintf("%s < '%s'", name, moment_text(period.end));
	if (period.end == DT_NOEND)
		return psprintf("%s >= '%s'", name, moment_text(period.start));
	return psprintf("%s >= '%s' AND %s < '%s'", name, moment_text(period.start), name,
					moment_text(period.end));
}
