/*
 * call_remedies.c
 *		What to write where PostgreSQL has a function of that name, but not for
 *		those arguments.
 */
#include "postgres.h"

#include "diagnose/remedy.h"

#define DATES "date timestamp"
#define DATE_STRINGS "day_string time_string"
#define PARTS "extract date_part"
#define UNITS "'year' 'quarter' 'month' 'week' 'day' 'hour' 'minute' 'second'"

/* clang-format off */
const Remedy call_remedies[] = {
	/* Parts of dates */
	{PARTS, {"'day' 'days'", "days"}, .whole = "$2::numeric", .remark = "as subtracting dates already gives days"},
	{PARTS, {"'epoch'", "days"}, .whole = "($2 * 86400.0)", .remark = "as subtracting dates gives days"},
	{PARTS, {"'year' 'years'", "days"}, {NULL, "age($_.left, $_.right)"}},
	{PARTS, {"'month' 'months'", "days"}, {NULL, "age($_.left, $_.right)"}, .remark = "and add 12 times its years for all the months"},
	{PARTS, {"string", "days"}, .remark = "subtracting dates gives whole days, so multiply or divide $2 to get another unit"},
	{PARTS " date_trunc", {"string", "compact_date bare_date"}, {NULL, "date $_.first"}},
	{PARTS " date_trunc", {"string", "unix_seconds"}, {NULL, "to_timestamp($_)"}},
	{PARTS " date_trunc", {"string", "unix_milliseconds"}, {NULL, "to_timestamp($_ / 1000.0)"}},
	{PARTS " date_trunc", {"string", "number"}, .remark = "$2 is a number, not a date: use it as it is if it counts years or days, and to_timestamp($2) if it is Unix time"},
	{PARTS, {"'epoch' 'hour' 'minute' 'second'", "text"}, {NULL, "$_::timestamp"}, .remark = "or ::interval if the text is a duration or a time of day"},
	{PARTS " date_trunc", {"string", "text " DATE_STRINGS}, {NULL, "$_::timestamp"}},
	{"date_trunc date_part", {DATES, UNITS}, {"$2", "$1"}},
	{"date_trunc date_part", {"text " DATE_STRINGS, UNITS}, {"$2", "$1::timestamp"}},
	{"date_trunc date_part", {DATES " number", "any"}, .remark = "put the unit first and in quotes, as in date_trunc('month', x)"},
	{"timezone", {"number", "any"}, .remark = "name the time zone, as in 'America/Recife', since an offset has the opposite sign here"},
	{"trunc", {DATES}, .whole = "date_trunc('day', $1)"},
	{"trunc", {DATES, "'dd' 'ddd' 'j'"}, .whole = "date_trunc('day', $1)"},
	{"trunc", {DATES, "'iw' 'week'"}, .whole = "date_trunc('week', $1)"},
	{"trunc", {DATES, "'mm' 'mon' 'month'"}, .whole = "date_trunc('month', $1)"},
	{"trunc", {DATES, "'q' 'quarter'"}, .whole = "date_trunc('quarter', $1)"},
	{"trunc", {DATES, "'y' 'yy' 'yyyy' 'year'"}, .whole = "date_trunc('year', $1)"},
	{"trunc", {DATES, "'hh' 'hh24'"}, .whole = "date_trunc('hour', $1)"},

	/* Making dates */
	{"date", {"number", "number", "number"}, .whole = "make_date($*)"},
	{"date", {"number", "number", "number"}, .whole = "make_date($1::integer, $2::integer, $3::integer)"},
	{"date", {"compact_date bare_date"}, {"$_.first"}},
	{"date", {"unix_seconds"}, {"to_timestamp($_)"}},
	{"date", {"'now'", "offset"}, .whole = "(now() + $2::interval)::date"},
	{"date", {DATES " text " DATE_STRINGS, "offset"}, .whole = "($1::timestamp + $2::interval)::date"},
	{"date", {DATES " text 'now' " DATE_STRINGS, "'start_of_month'"}, .whole = "date_trunc('month', $1::timestamp)::date"},
	{"date", {DATES " text 'now' " DATE_STRINGS, "'start_of_year'"}, .whole = "date_trunc('year', $1::timestamp)::date"},
	{"date", {"number", "'unixepoch'"}, .whole = "(to_timestamp($1) AT TIME ZONE 'UTC')::date"},
	{"date", {"timestamptz", "zone"}, .whole = "($1 AT TIME ZONE $2)::date"},
	{"date", {"timestamp", "zone"}, .whole = "($1 AT TIME ZONE 'UTC' AT TIME ZONE $2)::date", .remark = "if $1 is in UTC"},
	{"date", {"any", "string text", "..."}, .remark = "for the modifiers of date(), apply date_trunc() and add intervals in their order, and cast the result to date"},
	{"to_date", {DATES " text " DATE_STRINGS}, .whole = "$1::date"},
	{"to_date", {DATES, "day_picture"}, .whole = "$1::date"},
	{"to_date", {DATES, "string"}, .whole = "to_date(to_char($1, $2), $2)"},
	{"to_timestamp", {"text"}, .whole = "$1::timestamp", .remark = "or to_timestamp($1::numeric) if the text is Unix time"},
	{"to_timestamp", {DATES " " DATE_STRINGS}, .whole = "$1::timestamp"},
	{"to_timestamp", {"number", "integer"}, .whole = "to_timestamp($1 / 10 ^ $2)"},
	{"to_timestamp", {DATES, "string"}, .whole = "$1::timestamp"},
	{"generate_series", {DATES, DATES}, {NULL, "$_, interval '1 day'"}},
	{"generate_series", {DATES, DATES, "integer"}, {NULL, NULL, "$_ * interval '1 day'"}},

	/* Formatting */
	{"format", {DATES, "date_picture"}, .whole = "to_char($1, $2.picture)"},
	{"format", {DATES, "..."}, .remark = "format a date with to_char(), as in to_char($1, 'YYYY-MM-DD')"},
	{"format", {"number", "integer"}, .whole = "round($1::numeric, $2)", .remark = "which has no thousands separators"},
	{"format", {"number", "..."}, .remark = "format a number with to_char(), as in to_char($1, 'FM999,999,990.00')"},
	{"to_char", {"any"}, .whole = "$1::text"},
	{"to_char to_date to_timestamp", {"any", "number percent_picture"}, .remark = "give the format as a picture such as 'YYYY-MM-DD HH24:MI:SS'"},
	{"to_char", {"text", "number_picture"}, {"$_::numeric"}},
	{"to_char", {"text " DATE_STRINGS, "string"}, {"$_::timestamp"}},
	{"to_number", {"text string"}, .whole = "$1::numeric"},
	{"to_number", {"any", "integer"}, .whole = "round($1::numeric)"},
	{"to_number", {"any", "integer", "integer"}, .whole = "round($1::numeric, $3)"},

	/* Aggregates */
	{"sum", {"boolean"}, {"$_::integer"}, .remark = "and cast the sum to numeric before dividing it"},
	{"max", {"boolean"}, .whole = "bool_or($1)"},
	{"min", {"boolean"}, .whole = "bool_and($1)"},
	{"max min", {"json_field"}, {"$_.text::numeric"}, .remark = "without the cast if the field is no number"},
	{"max", {"any", "any", "..."}, .whole = "greatest($*)", .remark = "which skips NULLs"},
	{"min", {"any", "any", "..."}, .whole = "least($*)", .remark = "which skips NULLs"},
	{"avg", {"date"}, .whole = "(date '2000-01-01' + avg($1 - date '2000-01-01')::integer)"},
	{"avg", {"timestamp"}, .whole = "('2000-01-01'::$1.type + avg($1 - '2000-01-01'))"},
	{"count", {"any", "any", "..."}, .whole = "count(DISTINCT ($*)) FILTER (WHERE ($*) IS NOT NULL)"},
	{"count", {"any", "any", "..."}, .whole = "count(*) FILTER (WHERE ($*) IS NOT NULL)"},
	{"string_agg", {"text"}, {"$_, ','"}},
	{"string_agg", {"any"}, {"$_::text, ','"}},
	{"percentile_cont", {"constant", DATES}, .remark = "for dates write percentile_disc, which picks one of them"},

	/* Others */
	{"decode", {"any", "any", "any", "..."}, .remark = "for DECODE(x, a, b, c) write CASE WHEN x IS NOT DISTINCT FROM a THEN b ELSE c END"},
	{"lag lead", {"enum number " DATES, "any", "string"}, {"$_::text"}, .remark = "though the result then sorts as text"},
	{"round trunc floor ceil ceiling abs", {"interval", "..."}, .remark = INTERVAL_AS_NUMBER},
	{"log", {"number text", "constant"}, .whole = "log($2, $1::numeric)", .remark = "if $2 is the base"},
	{"substr substring", {"any", "negative", "..."}, .remark = "a negative start does not count from the end here, so write right($1::text, n)"},
	{"length", {"json_field"}, {"$_.text"}, .remark = "or jsonb_array_length for a list"},
	{"array_length length", {"array"}, .whole = "cardinality($1)"},
	{"array_length cardinality", {"json"}, .whole = "jsonb_array_length($1::jsonb)"},
	{"unnest", {"json"}, .whole = "jsonb_array_elements($1::jsonb)", .remark = "or jsonb_array_elements_text for text"},
	{0},
};

const Remedy argument_remedies[] = {
	{"", {"json_field"}, {"$_.text"}},
	{"", {"json_field"}, {"$_.text::numeric"}},
	{"", {"json_field"}, {"$_.text::timestamp"}},
	{"", {"boolean"}, {"$_::integer"}},
	{"", {"float"}, {"$_::numeric"}},
	{"", {"bigint"}, {"$_::integer"}},
	{"", {"number"}, {"$_::integer"}, .remark = "which rounds any fraction"},
	{"", {"text"}, {"$_::numeric"}},
	{"", {"text"}, {"$_::integer"}},
	{"", {"text " DATE_STRINGS}, {"$_::timestamp"}},
	{"", {"text json"}, {"$_::jsonb"}},
	{"", {"text json"}, {"$_::json"}},
	{"", {"date"}, {"to_char($_, 'YYYY-MM-DD')"}},
	{"", {"timestamp"}, {"to_char($_, 'YYYY-MM-DD HH24:MI:SS')"}},
	{"", {"number boolean enum uuid time"}, {"$_::text"}},
	{0},
};
/* clang-format on */
