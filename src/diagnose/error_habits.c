/*
 * error_habits.c
 *		Habits that are known by the server's message.
 */
#include "postgres.h"

#include "diagnose/habits.h"

/* clang-format off */
const Habit error_habits[] = {
	{HABIT_ARGUMENTS, "sum(boolean)", "for SUM(condition) write count(*) FILTER (WHERE condition)"},
	{HABIT_ARGUMENTS, "avg(boolean)", "cast the condition: avg((condition)::int)"},
	{HABIT_ARGUMENTS, "max(boolean)|min(boolean)", "write bool_or(x) or bool_and(x)"},
	{HABIT_ARGUMENTS, "round(double precision, *|round(real, *|trunc(double precision, *|trunc(real, *",
	 "cast the whole value to numeric to round to digits: round((x)::numeric, 2)"},
	{HABIT_ARGUMENTS, "sum(text)|avg(text)|sum(character*|avg(character*|round(text*|abs(text)", "the value is text, so cast it: x::numeric"},
	{HABIT_ARGUMENTS, "*extract(unknown, text)|*extract(unknown, character*|date_part(unknown, text)|date_trunc(unknown, text)|to_char(text, *|age(text*",
	 "the value is text, so cast it: x::timestamp (x::interval for a duration), or parse it with to_date(x, 'YYYY-MM-DD')"},
	{HABIT_ARGUMENTS, "*extract(unknown, integer)", "subtracting two dates already gives days, so remove the extract()"},
	{HABIT_ARGUMENTS, "date(unknown, *", "for date('now', '-7 days') write current_date - interval '7 days'"},
	{HABIT_ARGUMENTS, "string_agg(*", "cast the value and give a separator: string_agg(x::text, ', ')"},
	{HABIT_ARGUMENTS, "*substring(date*|*substring(timestamp*|substr(date*|substr(timestamp*|left(date*|left(timestamp*",
	 "take a part of a date with extract(year FROM x) or to_char(x, 'YYYY-MM')"},

	{HABIT_OPERANDS, "* == *", "compare with =, not =="},
	{HABIT_OPERANDS, "* <=> *", "for a <=> b write a IS NOT DISTINCT FROM b"},
	{HABIT_OPERANDS, "boolean = integer|boolean <> integer|integer = boolean", "compare a boolean with true or false, not 1 or 0"},
	{HABIT_OPERANDS, "text + text|text + unknown|unknown + text|character varying + unknown", "join strings with ||, or cast numbers that are stored as text: x::numeric"},
	{HABIT_OPERANDS, "timestamp with time zone + integer|timestamp with time zone - integer|timestamp without time zone + integer|timestamp without time zone - integer",
	 "add or subtract an interval, as in x - interval '7 days'"},
	{HABIT_OPERANDS, "interval > integer|interval < integer|interval >= integer|interval <= integer|interval = integer", "compare with an interval, as in interval '30 days'"},

	{HABIT_ERROR, "%s(*) must be used to call a parameterless aggregate function", "write count(*)"},
	{HABIT_ERROR, "aggregate function calls cannot be nested*", "compute the inner aggregate in a subquery with its GROUP BY, and aggregate over that"},
	{HABIT_ERROR, "aggregate functions are not allowed in %s", "put a condition on an aggregate in HAVING, or compute the aggregate in a subquery"},
	{HABIT_ERROR, "window functions are not allowed in %s", "compute the window function in a subquery, and use its result outside"},
	{HABIT_ERROR, "aggregate function calls cannot contain window*", "compute the window function in a subquery, and use its result outside"},
	{HABIT_ERROR, "for SELECT DISTINCT, ORDER BY expressions*", "add the ORDER BY expression to the select list, or use GROUP BY and order by max() of it"},
	{HABIT_ERROR, "table name \"%s\" specified more than once", "give each use of a table an alias of its own"},
	{HABIT_ERROR, "subquery in FROM must have an alias|VALUES in FROM must have an alias", "name the subquery: FROM (...) AS sub"},
	{HABIT_ERROR, "more than one row returned by a subquery*", "compare with IN (subquery), or aggregate the subquery to one row"},
	{HABIT_ERROR, "division by zero", "for a / b write a / nullif(b, 0)"},
	{HABIT_ERROR, "argument of %s must be type %s, not type %s", "write a whole condition there, such as x <> 0 or x IS NOT NULL"},
	{HABIT_ERROR, "%s types %s and %s cannot be matched", "cast the branches to one type, as in x::text"},
	{HABIT_ERROR, "each %s query must have the same number of columns", "pad the shorter select list with NULL"},
	{HABIT_ERROR, "date/time field value out of range*", "write a whole date as 'YYYY-MM-DD', and a month as a range of two dates"},
	{HABIT_ERROR, "cross-database references are not implemented*", "name a table as schema.table, without the database"},
	{HABIT_ERROR, "improper qualified name (too many dotted names)*",
	 "name a table as schema.table and a column as table.column, and reach another table with JOIN ... ON"},
	{HABIT_ERROR, "there is no parameter $%d", "write the value itself in place of the parameter"},
	{0},
};
/* clang-format on */
