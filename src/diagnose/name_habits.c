/*
 * name_habits.c
 *		Other dialects' functions, keywords, catalogs and types.
 *
 * The first row that fits counts, so one that asks for certain arguments comes
 * before one that does not.  Where dialects disagree and the call does not show
 * which is meant, the fix gives both forms.  A row lists the arguments unless its
 * fix serves for any number, or else a time zone or a mode would be dropped unseen.
 * Every form must run on every supported major version.  habit_call.c has the
 * syntax of a function's row.
 */
#include "postgres.h"

#include "diagnose/habits.h"

/* clang-format off */
const Habit name_habits[] = {
	/* The present */
	{HABIT_FUNCTION, "curdate|today()", "for <name>() write current_date"},
	{HABIT_FUNCTION, "getdate|sysdate|sysdatetime|current_datetime|get_current_timestamp|now64()",
	 "for <name>() write now()"},
	{HABIT_FUNCTION, "getutcdate|sysutcdatetime|utc_timestamp(?)", "for <name>() write now() AT TIME ZONE 'UTC'"},
	{HABIT_FUNCTION, "utc_date()", "for UTC_DATE() write (now() AT TIME ZONE 'UTC')::date"},
	{HABIT_FUNCTION, "curtime(?)", "for CURTIME() write localtime"},
	{HABIT_FUNCTION, "yesterday()", "for yesterday() write current_date - 1"},

	/* Parts of a date */
	{HABIT_FUNCTION, "year|month|day|hour|minute|quarter(*)",
	 "for YEAR(x), MONTH(x) and the like write extract(year FROM x), extract(month FROM x)"},
	{HABIT_FUNCTION, "toYear|toQuarter|toMonth|toHour|toMinute(*)", "for <name>(x) write extract(<unit> FROM x)"},
	{HABIT_FUNCTION, "second|toSecond(*)", "for <name>(x) write floor(extract(second FROM x))"},
	{HABIT_FUNCTION, "dayofmonth|day_of_month|toDayOfMonth(*)", "for <name>(x) write extract(day FROM x)"},
	{HABIT_FUNCTION, "dayofyear|day_of_year|toDayOfYear(*)", "for <name>(x) write extract(doy FROM x)"},
	{HABIT_FUNCTION, "dayofweek(*)",
	 "for DAYOFWEEK(x) write extract(dow FROM x) + 1, where Sunday is 1 as in MySQL and Spark, "
	 "or extract(dow FROM x), where Sunday is 0 as in Snowflake and DuckDB"},
	{HABIT_FUNCTION, "weekday(*)",
	 "for WEEKDAY(x) write extract(isodow FROM x) - 1, where Monday is 0 as in MySQL and Spark, "
	 "or extract(dow FROM x), where Sunday is 0 as in DuckDB"},
	{HABIT_FUNCTION, "dayofweekiso|isodow|day_of_week|toDayOfWeek(*)",
	 "for <name>(x) write extract(isodow FROM x), where Monday is 1"},
	{HABIT_FUNCTION, "week(monday)", "for DATE_TRUNC(x, WEEK(MONDAY)) write date_trunc('week', x)"},
	{HABIT_FUNCTION, "week|toWeek(*, 3)", "for <name>(x, 3) write extract(week FROM x)"},
	{HABIT_FUNCTION, "yearweek(*, 1|3)", "for YEARWEEK(x, 1) or YEARWEEK(x, 3) write to_char(x, 'IYYYIW')::int"},
	{HABIT_FUNCTION, "weekofyear|weekiso|toISOWeek(*)", "for <name>(x) write extract(week FROM x)"},
	{HABIT_FUNCTION, "week|toWeek(*)",
	 "for <name>(x) write extract(week FROM x) for the ISO week, or floor((extract(doy FROM x) + 6 - extract(dow "
	 "FROM x)) / 7) for MySQL's and ClickHouse's, whose week 1 begins on the first Sunday"},
	{HABIT_FUNCTION, "yearweek(*)",
	 "for YEARWEEK(x) write to_char(x, 'IYYYIW')::int, whose weeks are ISO's and begin on Monday, unlike MySQL's"},
	{HABIT_FUNCTION, "toYYYYMM(*)", "for toYYYYMM(x) write to_char(x, 'YYYYMM')::int"},
	{HABIT_FUNCTION, "toYYYYMMDD(*)", "for toYYYYMMDD(x) write to_char(x, 'YYYYMMDD')::int"},
	{HABIT_FUNCTION, "datepart(weekday|dw|w, *)",
	 "for DATEPART(weekday, x) write extract(dow FROM x) + 1, where Sunday is 1"},
	{HABIT_FUNCTION, "datepart(dayofyear|dy|y, *)", "for DATEPART(dayofyear, x) write extract(doy FROM x)"},
	{HABIT_FUNCTION, "datepart(iso_week|isowk|isoww, *)", "for DATEPART(iso_week, x) write extract(week FROM x)"},
	{HABIT_FUNCTION, "datepart(week, *)",
	 "for DATEPART(week, x) write floor((extract(doy FROM x) + 12 - extract(dow FROM x)) / 7) for SQL Server's "
	 "weeks, which begin on Sunday and 1 January, or extract(week FROM x) for the ISO week"},
	{HABIT_FUNCTION, "datepart(second, *)", "for DATEPART(second, x) write floor(extract(second FROM x))"},
	{HABIT_FUNCTION, "datepart(year|quarter|month|day|hour|minute, *)",
	 "for DATEPART(<unit>, x) write extract(<unit> FROM x)"},
	{HABIT_FUNCTION, "datepart(*, *)", "for DATEPART(year, x) and the like write extract(year FROM x)"},
	{HABIT_FUNCTION, "datename(year|quarter|day|hour|minute, *)",
	 "for DATENAME(<unit>, x) write extract(<unit> FROM x)::text"},
	{HABIT_FUNCTION, "datename(*, *)",
	 "for DATENAME(month, x) write to_char(x, 'FMMonth'), and for weekday to_char(x, 'FMDay')"},
	{HABIT_FUNCTION, "monthname(*)",
	 "for MONTHNAME(x) write to_char(x, 'FMMonth'), or to_char(x, 'Mon') for three letters"},
	{HABIT_FUNCTION, "dayname(*)", "for DAYNAME(x) write to_char(x, 'FMDay'), or to_char(x, 'Dy') for three letters"},

	/* The start and end of a period */
	{HABIT_FUNCTION, "toStartOfWeek(*)",
	 "for toStartOfWeek(x), which gives a Sunday, write x::date - extract(dow FROM x)::int"},
	{HABIT_FUNCTION, "toStartOfWeek(*, 1|3)", "for toStartOfWeek(x, 1) write date_trunc('week', x)::date"},
	{HABIT_FUNCTION, "toMonday(*)", "for toMonday(x) write date_trunc('week', x)::date"},
	{HABIT_FUNCTION, "toStartOfYear|toStartOfQuarter|toStartOfMonth(*)",
	 "for <name>(x) write date_trunc('<unit>', x)::date"},
	{HABIT_FUNCTION, "toStartOfDay|toStartOfHour|toStartOfMinute(*)", "for <name>(x) write date_trunc('<unit>', x)"},
	{HABIT_FUNCTION, "toStartOfInterval|time_bucket(*, *)",
	 "for <name> by minutes, hours or one day write date_bin('15 minutes', x, '2000-01-01'), "
	 "and by week, month or year date_trunc('month', x)"},
	{HABIT_FUNCTION, "timestamp_trunc|datetime_trunc(*, week)",
	 "for <name>(x, WEEK), which gives a Sunday, write date_trunc('week', x + interval '1 day') - interval '1 day'"},
	{HABIT_FUNCTION, "timestamp_trunc|datetime_trunc(*, year|quarter|month|day|hour|minute|second)",
	 "for <name>(x, <unit>) write date_trunc('<unit>', x)"},
	{HABIT_FUNCTION, "timestamp_trunc(*, year|quarter|month|day|hour, *)",
	 "for TIMESTAMP_TRUNC(x, <unit>, zone) write date_trunc('<unit>', x, zone)"},
	{HABIT_FUNCTION, "timestamp_trunc|datetime_trunc|datetrunc(*, *)",
	 "for <name> write date_trunc('month', x), with the unit first and in quotes (its weeks begin on Monday)"},
	{HABIT_FUNCTION, "last_day(*, year|quarter|month)",
	 "for LAST_DAY(x, <unit>) write (date_trunc('<unit>', x) + interval '<step> - 1 day')::date"},
	{HABIT_FUNCTION, "last_day|eomonth|toLastDayOfMonth(*)",
	 "for <name>(x) write (date_trunc('month', x) + interval '1 month - 1 day')::date"},
	{HABIT_FUNCTION, "last_day(*, week)",
	 "for LAST_DAY(x, week) write x::date + 6 - extract(dow FROM x)::int for the Saturday as in BigQuery, "
	 "or date_trunc('week', x)::date + 6 for the Sunday"},
	{HABIT_FUNCTION, "eomonth(*, *)",
	 "for EOMONTH(x, n) write (date_trunc('month', x) + (n + 1) * interval '1 month')::date - 1"},

	/* Differences.  DATEDIFF counts the boundaries crossed, and TIMESTAMPDIFF the whole units elapsed. */
	{HABIT_FUNCTION, "datediff(year|quarter|month|day|hour, 0, *)",
	 "for DATEADD(<unit>, DATEDIFF(<unit>, 0, x), 0) write date_trunc('<unit>', x), as 0 is the date '1900-01-01'"},
	{HABIT_FUNCTION, "date_diff|datetime_diff(*, *, year)",
	 "for <name>(b, a, year) write extract(year FROM b) - extract(year FROM a), "
	 "or for whole years, as in an age, extract(year FROM age(b, a))"},
	{HABIT_FUNCTION, "date_diff|datetime_diff(*, *, quarter)",
	 "for <name>(b, a, quarter) write "
	 "(extract(year FROM b) - extract(year FROM a)) * 4 + extract(quarter FROM b) - extract(quarter FROM a)"},
	{HABIT_FUNCTION, "date_diff|datetime_diff(*, *, month)",
	 "for <name>(b, a, month) write "
	 "(extract(year FROM b) - extract(year FROM a)) * 12 + extract(month FROM b) - extract(month FROM a)"},
	{HABIT_FUNCTION, "date_diff|datetime_diff(*, *, week)",
	 "for <name>(b, a, week) write "
	 "(date_trunc('week', b::date + 1)::date - date_trunc('week', a::date + 1)::date) / 7"},
	{HABIT_FUNCTION, "date_diff|datetime_diff(*, *, day)", "for <name>(b, a, day) write b::date - a::date"},
	{HABIT_FUNCTION, "date_diff|datetime_diff(*, *, hour|minute|second|millisecond)",
	 "for <name>(b, a, <unit>) write "
	 "div(extract(epoch FROM date_trunc('<unit>', b) - date_trunc('<unit>', a)), <size>)"},
	{HABIT_FUNCTION, "datediff|date_diff|datediff_big(year, *, *)",
	 "for <name>(year, a, b) write extract(year FROM b) - extract(year FROM a), "
	 "or for whole years, as in an age, extract(year FROM age(b, a))"},
	{HABIT_FUNCTION, "datediff|date_diff|datediff_big(quarter, *, *)",
	 "for <name>(quarter, a, b) write "
	 "(extract(year FROM b) - extract(year FROM a)) * 4 + extract(quarter FROM b) - extract(quarter FROM a)"},
	{HABIT_FUNCTION, "datediff|date_diff|datediff_big(month, *, *)",
	 "for <name>(month, a, b) write (extract(year FROM b) - extract(year FROM a)) * 12 + extract(month FROM b) - "
	 "extract(month FROM a), or for whole months extract(year FROM age(b, a)) * 12 + extract(month FROM age(b, a))"},
	{HABIT_FUNCTION, "datediff|date_diff|datediff_big(week, *, *)",
	 "for <name>(week, a, b) write (b::date - a::date) / 7 for whole weeks, or (date_trunc('week', b::date + "
	 "1)::date - date_trunc('week', a::date + 1)::date) / 7 for the Sundays crossed (Mondays without + 1)"},
	{HABIT_FUNCTION, "datediff|date_diff|datediff_big(day, *, *)", "for <name>(day, a, b) write b::date - a::date"},
	{HABIT_FUNCTION, "datediff|date_diff|datediff_big(hour|minute|second|millisecond, *, *)",
	 "for <name>(<unit>, a, b) write div(extract(epoch FROM date_trunc('<unit>', b) - date_trunc('<unit>', a)), "
	 "<size>), or for whole <unit>s div(extract(epoch FROM b::timestamp - a::timestamp), <size>)"},
	{HABIT_FUNCTION, "datediff|date_diff(*, *)", "for <name>(b, a) write b::date - a::date"},
	{HABIT_FUNCTION, "datediff|date_diff|datetime_diff|datediff_big",
	 "for <name> in days write later::date - earlier::date, in seconds extract(epoch FROM later::timestamp - "
	 "earlier::timestamp), and in whole years extract(year FROM age(later, earlier))"},
	{HABIT_FUNCTION, "timestampdiff(year, *, *)", "for TIMESTAMPDIFF(year, a, b) write extract(year FROM age(b, a))"},
	{HABIT_FUNCTION, "timestampdiff(quarter|month, *, *)",
	 "for TIMESTAMPDIFF(<unit>, a, b) write "
	 "div(extract(year FROM age(b, a)) * 12 + extract(month FROM age(b, a)), <size>)"},
	{HABIT_FUNCTION, "timestampdiff(week|day|hour|minute|second|millisecond, *, *)",
	 "for TIMESTAMPDIFF(<unit>, a, b) write div(extract(epoch FROM b::timestamp - a::timestamp), <size>)"},
	{HABIT_FUNCTION, "timestamp_diff(*, *, day|hour|minute|second|millisecond)",
	 "for TIMESTAMP_DIFF(b, a, <unit>) write div(extract(epoch FROM b::timestamp - a::timestamp), <size>)"},
	{HABIT_FUNCTION, "timestampdiff|timestamp_diff",
	 "for <name> in seconds write extract(epoch FROM later::timestamp - earlier::timestamp), "
	 "and in years extract(year FROM age(later, earlier))"},
	{HABIT_FUNCTION, "timediff(*, *)", "for TIMEDIFF(b, a) write b - a, which is an interval"},
	{HABIT_FUNCTION, "months_between(*, *)",
	 "for MONTHS_BETWEEN(b, a) write (extract(year FROM b) - extract(year FROM a)) * 12 + extract(month FROM b) - "
	 "extract(month FROM a) + (extract(day FROM b) - extract(day FROM a)) / 31, without the last term if both end a "
	 "month"},
	{HABIT_FUNCTION, "julianday(*)",
	 "for JULIANDAY(b) - JULIANDAY(a) write extract(epoch FROM b::timestamp - a::timestamp) / 86400"},
	{HABIT_FUNCTION, "to_days(*)", "for TO_DAYS(b) - TO_DAYS(a) write b::date - a::date"},

	/* Adding to a date */
	{HABIT_FUNCTION, "dateadd|date_add|timestampadd(year|quarter|month|week|day|hour|minute|second|millisecond, *, *)",
	 "for <name>(<unit>, n, x) write x + n * interval '<step>'"},
	{HABIT_FUNCTION, "addYears|addQuarters|addMonths|addWeeks|addDays|addHours|addMinutes|addSeconds(*, *)",
	 "for <name>(x, n) write x + n * interval '<step>'"},
	{HABIT_FUNCTION, "subtractYears|subtractQuarters|subtractMonths|subtractWeeks|subtractDays|subtractHours|"
	 "subtractMinutes|subtractSeconds(*, *)",
	 "for <name>(x, n) write x - n * interval '<step>'"},
	{HABIT_FUNCTION, "toIntervalYear|toIntervalQuarter|toIntervalMonth|toIntervalWeek|toIntervalDay|toIntervalHour|"
	 "toIntervalMinute|toIntervalSecond(*)",
	 "for <name>(n) write n * interval '<step>'"},
	{HABIT_FUNCTION, "add_months(*, *)",
	 "for ADD_MONTHS(x, n) write x + n * interval '1 month', "
	 "which keeps the day of the month even from a month's last day"},
	{HABIT_FUNCTION, "dateadd|date_add|adddate|timestampadd|timestamp_add|datetime_add",
	 "for <name> add an interval, as in x + interval '7 days'"},
	{HABIT_FUNCTION, "date_sub|subdate|timestamp_sub|datetime_sub(*, *)",
	 "for <name>(x, INTERVAL 7 DAY) write x - interval '7 days'"},
	{HABIT_FUNCTION, "generate_date_array(*, *, ?)",
	 "for UNNEST(GENERATE_DATE_ARRAY(a, b)) write generate_series(a::timestamp, b::timestamp, interval '1 day'), "
	 "with any step as that interval, and cast its values to date"},

	/* Dates to and from text and numbers */
	{HABIT_FUNCTION, "strftime|format_date|format_timestamp|format_datetime(%w, *)",
	 "for <name>('%w', x) write extract(dow FROM x::date)::text, where Sunday is 0"},
	{HABIT_FUNCTION, "strftime|format_date|format_timestamp|format_datetime(%s, *)",
	 "for <name>('%s', x) write floor(extract(epoch FROM x::timestamp))"},
	{HABIT_FUNCTION, "strftime(%Y, *)",
	 "for STRFTIME('%Y', x) write to_char(x::timestamp, 'YYYY'), or extract(year FROM x::timestamp) to compute with"},
	{HABIT_FUNCTION, "strftime|format_date|format_timestamp|format_datetime(*, *)",
	 "for <name> with '%Y-%m-%d %H:%M:%S', or a part of it, write to_char(x, 'YYYY-MM-DD HH24:MI:SS') or that part, "
	 "with x::timestamp if x is text"},
	{HABIT_FUNCTION, "strftime(*, *, *, ?, ?)",
	 "for STRFTIME write to_char(x, 'YYYY-MM-DD HH24:MI:SS') or a part of it, after applying the modifiers to x, "
	 "as in x - interval '1 month' or to_timestamp(x) for 'unixepoch'"},
	{HABIT_FUNCTION, "date_format|formatDateTime(*, *)",
	 "for <name> write to_char(x, 'YYYY-MM-DD HH24:MI:SS') or a part of it, with FMMonth or FMDay for names"},
	{HABIT_FUNCTION, "str_to_date|parse_date|strptime|parse_timestamp|parse_datetime|date_parse",
	 "for <name> write to_date(x, 'DD/MM/YYYY') or to_timestamp(x, 'DD/MM/YYYY HH24:MI:SS'), "
	 "with the text's own layout"},
	{HABIT_FUNCTION, "datefromparts|date_from_parts(*, *, *)", "for <name>(y, m, d) write make_date(y, m, d)"},
	{HABIT_FUNCTION, "toDate|toDate32(*)", "for <name>(x) write x::date"},
	{HABIT_FUNCTION, "datetime(*, unixepoch)", "for datetime(x, 'unixepoch') write to_timestamp(x) AT TIME ZONE 'UTC'"},
	{HABIT_FUNCTION, "datetime(*, *, *, *, *, *)",
	 "for DATETIME(y, m, d, h, mi, s) write make_timestamp(y, m, d, h, mi, s)"},
	{HABIT_FUNCTION, "datetime",
	 "for datetime(x) write x::timestamp, and for datetime('now', '-7 days') write now() - interval '7 days', "
	 "and apply a time zone with AT TIME ZONE"},
	{HABIT_FUNCTION, "toDateTime|to_timestamp_ntz(*)",
	 "for <name>(x) write x::timestamp, or to_timestamp(x) if x counts seconds"},
	{HABIT_FUNCTION, "unix_timestamp|unixepoch|unix_seconds|toUnixTimestamp|epoch(?)",
	 "for <name>(x) write floor(extract(epoch FROM x)), with now() if there is no x"},
	{HABIT_FUNCTION, "unix_millis(*)", "for UNIX_MILLIS(x) write floor(extract(epoch FROM x) * 1000)"},
	{HABIT_FUNCTION, "from_unixtime|timestamp_seconds|fromUnixTimestamp(*)", "for <name>(x) write to_timestamp(x)"},
	{HABIT_FUNCTION, "from_unixtime(*, *)",
	 "for FROM_UNIXTIME(x, format) write to_char(to_timestamp(x), 'YYYY-MM-DD HH24:MI:SS') or a part of it"},
	{HABIT_FUNCTION, "timestamp_millis(*)", "for TIMESTAMP_MILLIS(x) write to_timestamp(x / 1000.0)"},
	{HABIT_FUNCTION, "time_to_sec(*)", "for TIME_TO_SEC(x) write extract(epoch FROM x::interval)"},
	{HABIT_FUNCTION, "sec_to_time(*)", "for SEC_TO_TIME(x) write x * interval '1 second'"},

	/* Time zones */
	{HABIT_FUNCTION, "convert_timezone|convert_tz",
	 "for <name> write x AT TIME ZONE target if x is a timestamptz, "
	 "or else x AT TIME ZONE source AT TIME ZONE target, and name the zones, as '+03:00' has the opposite sign here"},
	{HABIT_FUNCTION, "from_utc_timestamp|toTimeZone(*, *)",
	 "for <name>(x, target) write x AT TIME ZONE target if x is a timestamptz, "
	 "or else x AT TIME ZONE 'UTC' AT TIME ZONE target"},

	/* Conditions */
	{HABIT_FUNCTION, "ifnull|nvl|isnull(*, *)", "for <name>(a, b) write coalesce(a, b)"},
	{HABIT_FUNCTION, "isnull(*)", "for ISNULL(x) write x IS NULL"},
	{HABIT_FUNCTION, "isnotnull(*)", "for ISNOTNULL(x) write x IS NOT NULL"},
	{HABIT_FUNCTION, "nvl2(*, *, *)", "for NVL2(x, a, b) write CASE WHEN x IS NOT NULL THEN a ELSE b END"},
	{HABIT_FUNCTION, "zeroifnull(*)", "for ZEROIFNULL(x) write coalesce(x, 0)"},
	{HABIT_FUNCTION, "nullifzero(*)", "for NULLIFZERO(x) write nullif(x, 0)"},
	{HABIT_FUNCTION, "equal_null(*, *)", "for EQUAL_NULL(a, b) write a IS NOT DISTINCT FROM b"},
	{HABIT_FUNCTION, "iif|if|iff(*, *, *)", "for <name>(c, a, b) write CASE WHEN c THEN a ELSE b END"},
	{HABIT_FUNCTION, "multiIf", "for multiIf(c, a, d, b, e) write CASE WHEN c THEN a WHEN d THEN b ELSE e END"},
	{HABIT_FUNCTION, "field", "for FIELD(x, a, b) write coalesce(array_position(ARRAY[a, b], x), 0)"},

	/* Aggregates */
	{HABIT_FUNCTION, "group_concat|wm_concat(*)", "for <name>(x) write string_agg(x::text, ',')"},
	{HABIT_FUNCTION, "group_concat(*, *)",
	 "for GROUP_CONCAT(x, y) write string_agg(x::text, y) if y is the separator, as in SQLite, "
	 "or else string_agg(x::text || y, ',')"},
	{HABIT_FUNCTION, "listagg(*, ?)",
	 "for LISTAGG(x, s) WITHIN GROUP (ORDER BY y) write string_agg(x::text, s ORDER BY y), with '' if there is no s"},
	{HABIT_FUNCTION, "countif|count_if(*)", "for <name>(c) write count(*) FILTER (WHERE c)"},
	{HABIT_FUNCTION, "countIf(*, *)", "for countIf(x, c) write count(x) FILTER (WHERE c)"},
	{HABIT_FUNCTION, "sumIf(*, *)", "for sumIf(x, c) write sum(x) FILTER (WHERE c)"},
	{HABIT_FUNCTION, "avgIf(*, *)", "for avgIf(x, c) write avg(x) FILTER (WHERE c)"},
	{HABIT_FUNCTION, "minIf(*, *)", "for minIf(x, c) write min(x) FILTER (WHERE c)"},
	{HABIT_FUNCTION, "maxIf(*, *)", "for maxIf(x, c) write max(x) FILTER (WHERE c)"},
	{HABIT_FUNCTION, "approx_count_distinct|approx_distinct|uniq|uniqExact|uniqCombined|countDistinct|count_distinct|"
	 "hll",
	 "for <name>(x) write count(DISTINCT x), with several values in parentheses"},
	{HABIT_FUNCTION, "count_big", "for COUNT_BIG write count"},
	{HABIT_FUNCTION, "median(*)",
	 "for MEDIAN(x) write percentile_cont(0.5) WITHIN GROUP (ORDER BY x), which takes no OVER"},
	{HABIT_FUNCTION, "percentile|quantile_cont(*, *)",
	 "for <name>(x, p) write percentile_cont(p) WITHIN GROUP (ORDER BY x), where p is a constant"},
	{HABIT_FUNCTION, "quantile|quantile_disc|approx_quantile|approx_percentile|percentile_approx(*, *)",
	 "for <name>(x, p) write percentile_disc(p) WITHIN GROUP (ORDER BY x), where p is a constant"},
	{HABIT_FUNCTION, "approx_quantiles(*, *)",
	 "for APPROX_QUANTILES(x, 100)[OFFSET(90)] write percentile_disc(0.9) WITHIN GROUP (ORDER BY x)"},
	{HABIT_FUNCTION, "stdev|stddevSamp(*)", "for <name>(x) write stddev_samp(x)"},
	{HABIT_FUNCTION, "stdevp|stddevPop(*)", "for <name>(x) write stddev_pop(x)"},
	{HABIT_FUNCTION, "std(*)", "for STD(x) write stddev_pop(x) as in MySQL, or stddev_samp(x) as in Spark"},
	{HABIT_FUNCTION, "var|varSamp(*)", "for <name>(x) write var_samp(x)"},
	{HABIT_FUNCTION, "varp|varPop(*)", "for <name>(x) write var_pop(x)"},
	{HABIT_FUNCTION, "total(*)", "for TOTAL(x) write coalesce(sum(x), 0)::float8"},
	{HABIT_FUNCTION, "average|mean(*)", "for <name>(x) write avg(x)"},
	{HABIT_FUNCTION, "max_by|arg_max|argMax(*, *)",
	 "for <name>(x, y) write (array_agg(x ORDER BY y DESC) FILTER (WHERE y IS NOT NULL))[1]"},
	{HABIT_FUNCTION, "min_by|arg_min|argMin(*, *)",
	 "for <name>(x, y) write (array_agg(x ORDER BY y) FILTER (WHERE y IS NOT NULL))[1]"},
	{HABIT_FUNCTION, "any_value|arbitrary|anyLast(*)",
	 "for <name>(x) write min(x), or (array_agg(x))[1] for a type that has no min"},
	{HABIT_FUNCTION, "first(*)", "for FIRST(x) write (array_agg(x ORDER BY y))[1], where y gives the order"},
	{HABIT_FUNCTION, "last(*)", "for LAST(x) write (array_agg(x ORDER BY y DESC))[1], where y gives the order"},
	{HABIT_FUNCTION, "collect_list|groupArray|arrayagg(*)",
	 "for <name>(x) write array_agg(x) FILTER (WHERE x IS NOT NULL)"},
	{HABIT_FUNCTION, "collect_set|groupUniqArray|array_unique_agg(*)",
	 "for <name>(x) write array_agg(DISTINCT x) FILTER (WHERE x IS NOT NULL)"},
	{HABIT_FUNCTION, "list(*)", "for LIST(x) write array_agg(x)"},
	{HABIT_FUNCTION, "logical_and|booland_agg(*)", "for <name>(x) write bool_and(x)"},
	{HABIT_FUNCTION, "logical_or|boolor_agg(*)", "for <name>(x) write bool_or(x)"},
	{HABIT_FUNCTION, "ratio_to_report(*)",
	 "for RATIO_TO_REPORT(x) OVER () write x::numeric / nullif(sum(x) OVER (), 0)"},

	/* Numbers */
	{HABIT_FUNCTION, "divide|safe_divide|try_divide(*, *)", "for <name>(a, b) write (a)::numeric / nullif(b, 0)"},
	{HABIT_FUNCTION, "div0(*, *)", "for DIV0(a, b) write CASE WHEN b = 0 THEN 0 ELSE (a)::numeric / (b) END"},
	{HABIT_FUNCTION, "div0null(*, *)",
	 "for DIV0NULL(a, b) write CASE WHEN coalesce(b, 0) = 0 THEN 0 ELSE (a)::numeric / (b) END"},
	{HABIT_FUNCTION, "intDiv(*, *)", "for intDiv(a, b) write div(a, b)"},
	{HABIT_FUNCTION, "multiply|safe_multiply", "for <name>(a, b) write (a) * (b)"},
	{HABIT_FUNCTION, "subtract|safe_subtract(*, *)", "for <name>(a, b) write (a - (b))"},
	{HABIT_FUNCTION, "add|plus|safe_add", "for <name>(a, b) write (a + b)"},
	{HABIT_FUNCTION, "truncate(*, ?)", "for TRUNCATE(x, n) write trunc(x::numeric, n)"},
	{HABIT_FUNCTION, "square(*)", "for SQUARE(x) write power(x, 2)"},
	{HABIT_FUNCTION, "log2(*)", "for LOG2(x) write log(2, x::numeric)"},
	{HABIT_FUNCTION, "rand()", "for RAND() write random(), which is between 0 and 1"},
	{HABIT_FUNCTION, "newid|uuid|uuid_string|generate_uuid|generateUUIDv4()", "for <name>() write gen_random_uuid()"},
	{HABIT_FUNCTION, "toInt8|toInt16|toInt32|toInt64|toUInt8|toUInt16|toUInt32|toUInt64(*)",
	 "for <name>(x) write trunc(x::numeric)::bigint, or x::int for a boolean"},
	{HABIT_FUNCTION, "toFloat32|toFloat64|to_double(*)", "for <name>(x) write x::float8"},
	{HABIT_FUNCTION, "try_to_number|try_to_decimal|try_to_double|toFloat64OrNull|toInt32OrNull|toInt64OrNull",
	 "for <name>, test the text first: CASE WHEN x ~ '^-?[0-9]+([.][0-9]+)?$' THEN x::numeric END"},
	{HABIT_FUNCTION, "isnumeric(*)", "for ISNUMERIC(x) = 1 write x ~ '^-?[0-9]+([.][0-9]+)?$'"},

	/* Text */
	{HABIT_FUNCTION, "instr(*, *)", "for INSTR(haystack, needle) write strpos(haystack, needle)"},
	{HABIT_FUNCTION, "locate|charindex(*, *)", "for <name>(needle, haystack) write position(needle IN haystack)"},
	{HABIT_FUNCTION, "locate|charindex(*, *, *)",
	 "for <name>(needle, haystack, n) write coalesce(nullif(strpos(substr(haystack, n), needle), 0) + n - 1, 0)"},
	{HABIT_FUNCTION, "instr(*, *, -1)",
	 "for INSTR(haystack, needle, -1) write "
	 "coalesce(length(haystack) - length(needle) + 2 - nullif(strpos(reverse(haystack), reverse(needle)), 0), 0)"},
	{HABIT_FUNCTION, "instr(*, *, *)",
	 "for INSTR(haystack, needle, n) with a positive n write "
	 "coalesce(nullif(strpos(substr(haystack, n), needle), 0) + n - 1, 0)"},
	{HABIT_FUNCTION, "contains(*, *)",
	 "for CONTAINS(haystack, needle) write strpos(haystack, needle) > 0, or needle = ANY (haystack) for an array"},
	{HABIT_FUNCTION, "contains_substr(*, *)",
	 "for CONTAINS_SUBSTR(haystack, needle) write strpos(lower(haystack), lower(needle)) > 0"},
	{HABIT_FUNCTION, "startswith(*, *)", "for STARTSWITH(x, s) write starts_with(x, s)"},
	{HABIT_FUNCTION, "endswith|ends_with(*, *)", "for <name>(x, s) write right(x, length(s)) = s"},
	{HABIT_FUNCTION, "len(*)",
	 "for LEN(x) write length(x), or length(rtrim(x)) to ignore trailing spaces as SQL Server does, "
	 "or cardinality(x) for an array"},
	{HABIT_FUNCTION, "lengthUTF8(*)", "for lengthUTF8(x) write length(x)"},
	{HABIT_FUNCTION, "strlen|datalength|byte_length|lengthb(*)",
	 "for <name>(x), which counts bytes, write octet_length(x), or length(x) for characters"},
	{HABIT_FUNCTION, "substring_index(*, *, 1|-1)",
	 "for SUBSTRING_INDEX(x, s, 1) write split_part(x, s, 1), and for -1 split_part(x, s, -1)"},
	{HABIT_FUNCTION, "substring_index(*, *, *)",
	 "for SUBSTRING_INDEX(x, s, n) write array_to_string((string_to_array(x, s))[:n], s), "
	 "and for a negative n reverse(array_to_string((string_to_array(reverse(x), reverse(s)))[:-n], reverse(s)))"},
	{HABIT_FUNCTION, "split|string_split|str_split(*, ?)",
	 "for <name>(x, s) write string_to_array(x, s), whose first element is [1], or string_to_table(x, s) for rows, "
	 "or regexp_split_to_array(x, s) if s is a pattern, as in Spark"},
	{HABIT_FUNCTION, "splitByChar|splitByString(*, *)", "for <name>(s, x) write string_to_array(x, s)"},
	{HABIT_FUNCTION, "find_in_set(*, *)",
	 "for FIND_IN_SET(x, list) write coalesce(array_position(string_to_array(list, ','), x), 0), "
	 "and add > 0 for a condition"},
	{HABIT_FUNCTION, "regexp_extract(*, *, 0)",
	 "for REGEXP_EXTRACT(x, pattern, 0) write substring(x FROM '(' || pattern || ')'), "
	 "which is NULL if nothing matches"},
	{HABIT_FUNCTION, "regexp_extract(*, *)",
	 "for REGEXP_EXTRACT(x, pattern) write substring(x FROM pattern), which gives the first group if there is one, "
	 "and NULL if nothing matches"},
	{HABIT_FUNCTION, "regexp_extract(*, *, *)",
	 "for group n of REGEXP_EXTRACT write (regexp_match(x, pattern))[n], which is NULL if nothing matches"},
	{HABIT_FUNCTION, "regexp_extract_all(*, *)",
	 "for REGEXP_EXTRACT_ALL(x, pattern) write ARRAY(SELECT m[1] FROM regexp_matches(x, pattern, 'g') m)"},
	{HABIT_FUNCTION, "regexp_substr(*, *)",
	 "for REGEXP_SUBSTR(x, pattern) write substring(x FROM '(' || pattern || ')')"},
	{HABIT_FUNCTION, "match(*, *)", "for ClickHouse's match(x, pattern) write x ~ pattern"},
	{HABIT_FUNCTION, "regexp_contains|regexp_like(*, *)", "for <name>(x, pattern) write x ~ pattern"},
	{HABIT_FUNCTION, "replaceAll(*, *, *)", "for replaceAll(x, a, b) write replace(x, a, b)"},
	{HABIT_FUNCTION, "replaceRegexpAll(*, *, *)",
	 "for replaceRegexpAll(x, pattern, b) write regexp_replace(x, pattern, b, 'g')"},
	{HABIT_FUNCTION, "ucase|upperUTF8(*)", "for <name>(x) write upper(x)"},
	{HABIT_FUNCTION, "lcase|lowerUTF8(*)", "for <name>(x) write lower(x)"},
	{HABIT_FUNCTION, "mid(*, *, *)", "for MID(x, start, n) with a positive start write substr(x, start, n)"},
	{HABIT_FUNCTION, "replicate(*, *)", "for REPLICATE(x, n) write repeat(x, n)"},
	{HABIT_FUNCTION, "stuff(*, *, *, *)", "for STUFF(x, start, n, s) write overlay(x PLACING s FROM start FOR n)"},
	{HABIT_FUNCTION, "toString|to_varchar(*)", "for <name>(x) write x::text"},
	{HABIT_FUNCTION, "printf",
	 "for printf('%.2f', x) write round(x::numeric, 2)::text, and for '%s' or '%d' format('%s', x)"},
	{HABIT_FUNCTION, "typeof|toTypeName(*)", "for <name>(x) write pg_typeof(x)"},

	/* Arrays */
	{HABIT_FUNCTION, "array_size|size(*)", "for <name>(x) write cardinality(x), or jsonb_array_length(x) for JSON"},
	{HABIT_FUNCTION, "array_contains|list_contains|has", "for <name> write item = ANY (list)"},
	{HABIT_FUNCTION, "arrays_overlap|hasAny|list_has_any(*, *)", "for <name>(a, b) write a && b"},
	{HABIT_FUNCTION, "hasAll|list_has_all(*, *)", "for <name>(a, b) write a @> b"},
	{HABIT_FUNCTION, "explode|arrayJoin(*)", "for <name>(x) write unnest(x)"},
	{HABIT_FUNCTION, "flatten", "for FLATTEN(input => x) write jsonb_array_elements(x), or unnest(x) for an array"},
	{HABIT_FUNCTION, "array_join|arrayStringConcat(*, ?)", "for <name>(x, s) write array_to_string(x, s)"},
	{HABIT_FUNCTION, "array_concat|arrayConcat|list_concat", "for <name>(a, b) write a || b"},
	{HABIT_FUNCTION, "array_construct|list_value", "for <name>(a, b) write ARRAY[a, b]"},
	{HABIT_FUNCTION, "array_distinct|arrayDistinct|list_distinct(*)",
	 "for <name>(x) write ARRAY(SELECT DISTINCT unnest(x)), which has no set order"},
	{HABIT_FUNCTION, "array_sort|sort_array|arraySort|list_sort(*)",
	 "for <name>(x) write ARRAY(SELECT unnest(x) ORDER BY 1)"},
	{HABIT_FUNCTION, "generate_array(*, *, ?)",
	 "for UNNEST(GENERATE_ARRAY(a, b)) write generate_series(a, b), with any step after b"},
	{HABIT_FUNCTION, "numbers|range(*)", "for <name>(n) write generate_series(0, n - 1)"},
	{HABIT_FUNCTION, "element_at|try_element_at|list_extract|arrayElement(*, *)",
	 "for <name>(x, n) of an array write (x)[n], or (x)[cardinality(x) + 1 + n] for a negative n"},
	{HABIT_FUNCTION, "safe_offset", "for x[SAFE_OFFSET(n)] write (x)[n + 1]"},
	{HABIT_FUNCTION, "ordinal|safe_ordinal", "for x[<name>(n)] write (x)[n]"},
	{HABIT_FUNCTION, "arrayMap|list_transform|transform(*, *)",
	 "for <name> write a subquery, as in ARRAY(SELECT item * 2 FROM unnest(x) item)"},
	{HABIT_FUNCTION, "arrayFilter|list_filter",
	 "for <name> write a subquery, as in ARRAY(SELECT item FROM unnest(x) item WHERE item > 1)"},

	/* JSON */
	{HABIT_FUNCTION, "json_extract|json_extract_scalar|json_extract_string|json_value|get_json_object|get_path|"
	 "JSONExtractString|JSONExtractInt|JSONExtractUInt|JSONExtractFloat|JSONExtractBool",
	 "for <name> write x::jsonb ->> 'key', or x::jsonb #>> '{a,b}' for the path $.a.b, "
	 "and cast a number, as in (x::jsonb ->> 'n')::numeric"},
	{HABIT_FUNCTION, "json_query(*, ?)", "for JSON_QUERY(x, '$.a') write x::jsonb -> 'a'"},
	{HABIT_FUNCTION, "json_unquote(*)", "for JSON_UNQUOTE(x -> 'key') write x::jsonb ->> 'key'"},
	{HABIT_FUNCTION, "json_contains(*, *)", "for JSON_CONTAINS(a, b) write a::jsonb @> b::jsonb"},
	{HABIT_FUNCTION, "json_length(*)", "for JSON_LENGTH(x) of an array write jsonb_array_length(x::jsonb)"},
	{HABIT_FUNCTION, "json_keys|object_keys|JSONExtractKeys(*)",
	 "for <name>(x) write ARRAY(SELECT jsonb_object_keys(x::jsonb))"},
	{HABIT_FUNCTION, "json_extract_array|json_query_array(*, ?)",
	 "for UNNEST(<name>(x, '$.a')) write jsonb_array_elements(x::jsonb -> 'a')"},
	{HABIT_FUNCTION, "parse_json(*)", "for PARSE_JSON(x) write x::jsonb"},
	{HABIT_FUNCTION, "to_json_string(*)", "for TO_JSON_STRING(x) write to_json(x)::text"},
	{HABIT_FUNCTION, "object_construct|named_struct", "for <name>('key', x) write jsonb_build_object('key', x)"},
	{HABIT_FUNCTION, "json_group_array|json_arrayagg(*)", "for <name>(x) write jsonb_agg(x)"},

	/* PostgreSQL's own functions, with a bare unit or type */
	{HABIT_BUILTIN, "date_trunc(*, week)",
	 "for DATE_TRUNC(x, WEEK), which gives a Sunday, write date_trunc('week', x + interval '1 day') - interval '1 day'"},
	{HABIT_BUILTIN, "date_trunc(*, isoweek)", "for DATE_TRUNC(x, ISOWEEK) write date_trunc('week', x)"},
	{HABIT_BUILTIN, "date_trunc(*, year|quarter|month|day|hour|minute|second)",
	 "for DATE_TRUNC(x, <unit>) write date_trunc('<unit>', x)"},
	{HABIT_BUILTIN, "date_trunc(year|quarter|month|week|day|hour|minute|second, *)",
	 "quote the unit: date_trunc('<unit>', x)"},
	{HABIT_BUILTIN, "date_part(year|quarter|month|week|day|hour|minute, *)", "quote the unit: date_part('<unit>', x)"},
	{HABIT_BUILTIN, "date_part(second, *)", "for DATE_PART(second, x) write floor(date_part('second', x))"},
	{HABIT_BUILTIN, "date_part(dow|dw|weekday|dayofweek, *)",
	 "for the day of the week write date_part('dow', x), where Sunday is 0"},
	{HABIT_BUILTIN, "date_part(doy|dy|dayofyear, *)", "for the day of the year write date_part('doy', x)"},
	{HABIT_BUILTIN, "date_part(epoch|epoch_second, *)", "for the seconds since 1970 write floor(date_part('epoch', x))"},
	{HABIT_BUILTIN, "convert(date, *)", "for CONVERT(date, x) write x::date"},
	{HABIT_BUILTIN, "convert(*, date)", "for CONVERT(x, DATE) write x::date"},
	{HABIT_BUILTIN, "convert(datetime|datetime2, *)", "for CONVERT(datetime, x) write x::timestamp"},
	{HABIT_BUILTIN, "convert(*, datetime)", "for CONVERT(x, DATETIME) write x::timestamp"},
	{HABIT_BUILTIN, "convert(int|integer|bigint|smallint, *)", "for CONVERT(int, x) write trunc(x::numeric)::bigint"},
	{HABIT_BUILTIN, "convert(*, signed|unsigned)", "for CONVERT(x, SIGNED) write x::bigint"},
	{HABIT_BUILTIN, "convert(float|real, *)", "for CONVERT(float, x) write x::double precision"},
	{HABIT_BUILTIN, "convert(varchar|nvarchar, *)", "for CONVERT(varchar, x) write x::text"},
	{HABIT_BUILTIN, "convert(numeric|decimal|money, *)", "for CONVERT(decimal, x) write x::numeric"},
	{HABIT_BUILTIN, "convert(*, decimal)", "for CONVERT(x, DECIMAL) write round(x::numeric)"},
	{HABIT_BUILTIN, "convert(time, *)", "for CONVERT(time, x) write x::time"},
	{HABIT_BUILTIN, "convert(*, char)", "for CONVERT(x, CHAR) write x::text"},
	{HABIT_BUILTIN, "convert(varchar|nvarchar|char, *, *)",
	 "for CONVERT with a style, spell the style out, as in to_char(x, 'DD/MM/YYYY') for 103"},
	{HABIT_BUILTIN, "convert(date|datetime, *, *)",
	 "for CONVERT with a style, spell the style out, as in to_date(x, 'DD/MM/YYYY') for 103"},
	{HABIT_BUILTIN, "try_convert(int|integer|bigint|float|decimal|numeric, *)",
	 "for TRY_CONVERT, test the text first: CASE WHEN x ~ '^-?[0-9]+([.][0-9]+)?$' THEN x::numeric END"},

	/* Keywords */
	{HABIT_WORD, "sysdate|systimestamp",
	 "for SYSDATE write now(), for SYSDATE - 7 now() - interval '7 days', and for TRUNC(SYSDATE) current_date"},
	{HABIT_WORD, "curdate|today", "for the date of today write current_date"},
	{HABIT_WORD, "rownum",
	 "for WHERE ROWNUM <= n write LIMIT n, which applies after ORDER BY and aggregates, "
	 "and to number rows row_number() OVER ()"},

	/* Relations */
	{HABIT_RELATION, "dual|sys.dual|sysibm.sysdummy1|system.one", "a SELECT needs no FROM, so remove FROM dual"},
	{HABIT_RELATION, "sqlite_master|sqlite_schema|sys.tables|sys.columns|sys.objects|sysobjects|user_tables|"
	 "all_tables|user_tab_columns|all_tab_columns|system.tables|system.columns|duckdb_tables|"
	 "duckdb_columns",
	 "to see the tables and their columns, send SELECT guard.describe()"},

	/* Types */
	{HABIT_TYPE, "datetime|datetime2|datetime64|smalldatetime|timestamp_ntz", "for that type write timestamp"},
	{HABIT_TYPE, "datetimeoffset|timestamp_tz|timestamp_ltz", "for that type write timestamptz"},
	{HABIT_TYPE, "signed|unsigned|tinyint|mediumint|long|int16|int32|int64|uint8|uint16|uint32|uint64|ubigint|"
	 "hugeint",
	 "for that type write bigint, which rounds a fraction, so apply trunc() first to cut it off"},
	{HABIT_TYPE, "double|float32|float64|binary_double", "for that type write double precision"},
	{HABIT_TYPE, "number|bignumeric|bigdecimal", "for that type write numeric, with the same digits if any are given"},
	{HABIT_TYPE, "string|nvarchar|varchar2|nvarchar2|ntext|longtext|clob",
	 "for that type write text, or varchar(n) to cut it to a length"},
	{HABIT_TYPE, "variant|object", "for that type write jsonb"},
	{HABIT_TYPE, "bytes|blob|varbinary", "for that type write bytea"},
	{HABIT_TYPE, "uniqueidentifier", "for that type write uuid"},
	{HABIT_TYPE, "r", "remove the r before the string, in which a backslash is plain anyway, and write \\y for \\b"},
	{0},
};
/* clang-format on */
