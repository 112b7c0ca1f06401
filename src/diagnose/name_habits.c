/*
 * name_habits.c
 *		Other dialects' functions, keywords and types.
 */
#include "postgres.h"

#include "diagnose/habits.h"

/* clang-format off */
const Habit name_habits[] = {
	{HABIT_FUNCTION, "year|month|day|dayofmonth|hour|minute|second|quarter|week|weekofyear|datepart",
	 "for YEAR(x), MONTH(x) and the like write extract(year FROM x), extract(month FROM x)"},
	{HABIT_FUNCTION, "dayofweek|weekday|dayofyear", "write extract(isodow FROM x), where Monday is 1, or extract(doy FROM x)"},
	{HABIT_FUNCTION, "strftime", "for strftime('%Y-%m', x) write to_char(x, 'YYYY-MM'), with x::timestamp if x is text"},
	{HABIT_FUNCTION, "date_format|format_date|datename|monthname|dayname", "format a date with to_char(x, 'YYYY-MM-DD'), or 'FMMonth' or 'FMDay' for names"},
	{HABIT_FUNCTION, "str_to_date|parse_date", "parse a date with to_date(x, 'YYYY-MM-DD')"},
	{HABIT_FUNCTION, "datediff|date_diff|julianday|to_days", "for the days between dates write later::date - earlier::date, and for years extract(year FROM age(later, earlier))"},
	{HABIT_FUNCTION, "timestampdiff|timediff", "subtract the timestamps: extract(epoch FROM later - earlier) gives seconds, and extract(year FROM age(later, earlier)) years"},
	{HABIT_FUNCTION, "dateadd|date_add|date_sub|adddate|subdate|add_months|timestampadd", "add or subtract an interval, as in x + interval '7 days'"},
	{HABIT_FUNCTION, "curdate|getdate|getutcdate|sysdate|today|curtime", "write current_date or now()"},
	{HABIT_FUNCTION, "datetime", "for datetime(x) write x::timestamp, and for datetime('now', '-7 days') write now() - interval '7 days'"},
	{HABIT_FUNCTION, "last_day|eomonth", "write (date_trunc('month', x) + interval '1 month - 1 day')::date"},
	{HABIT_FUNCTION, "unix_timestamp|unixepoch", "write extract(epoch FROM x)"},
	{HABIT_FUNCTION, "time_to_sec", "for TIME_TO_SEC(x) write extract(epoch FROM x::interval)"},
	{HABIT_FUNCTION, "from_unixtime", "write to_timestamp(x)"},
	{HABIT_FUNCTION, "ifnull|isnull|nvl", "for IFNULL(a, b) write coalesce(a, b)"},
	{HABIT_FUNCTION, "iif|if|iff", "for IIF(c, a, b) write CASE WHEN c THEN a ELSE b END"},
	{HABIT_FUNCTION, "group_concat|listagg|wm_concat", "for GROUP_CONCAT(x) or LISTAGG(x) write string_agg(x::text, ',')"},
	{HABIT_FUNCTION, "countif|count_if|sumif", "write count(*) FILTER (WHERE condition), or sum(x) FILTER (WHERE condition)"},
	{HABIT_FUNCTION, "median", "write percentile_cont(0.5) WITHIN GROUP (ORDER BY x)"},
	{HABIT_FUNCTION, "stdev|std", "write stddev(x)"},
	{HABIT_FUNCTION, "total|average|mean", "write sum(x) for a total and avg(x) for a mean"},
	{HABIT_FUNCTION, "divide|safe_divide", "for DIVIDE(a, b) write a::numeric / nullif(b, 0)"},
	{HABIT_FUNCTION, "multiply|subtract|add", "write arithmetic with the operators *, - and +"},
	{HABIT_FUNCTION, "instr|locate|charindex", "write strpos(haystack, needle)"},
	{HABIT_FUNCTION, "len|datalength", "write length(x)"},
	{HABIT_FUNCTION, "substring_index", "write split_part(x, delimiter, n)"},
	{HABIT_FUNCTION, "ucase|lcase", "write upper(x) or lower(x)"},
	{HABIT_FUNCTION, "printf", "write format(), or to_char(x, 'FM990.00') for a number"},
	{HABIT_FUNCTION, "rand|newid", "write random()"},
	{HABIT_FUNCTION, "truncate", "write trunc(x::numeric, digits)"},
	{HABIT_FUNCTION, "typeof", "write pg_typeof(x)"},
	{HABIT_FUNCTION, "json_extract|json_unquote|get_json_object", "read JSON with x ->> 'key', or x #>> '{a,b}' for a path"},

	{HABIT_WORD, "sysdate|systimestamp|curdate|today", "write current_date or now()"},
	{HABIT_WORD, "rownum", "for ROWNUM, end the query with LIMIT n"},

	{HABIT_TYPE, "datetime|datetime2", "for the type DATETIME write timestamp"},
	{HABIT_TYPE, "signed|unsigned|tinyint|int64|long", "for that type write bigint"},
	{HABIT_TYPE, "double|float64|number", "for that type write numeric or double precision"},
	{HABIT_TYPE, "string|nvarchar|varchar2", "for that type write text"},
	{0},
};
/* clang-format on */
