/*
 * error_habits.c
 *		Habits that are known by the server's message.
 *
 * A trigger is matched against the whole message in English, and then against its format.
 */
#include "postgres.h"

#include "diagnose/habits.h"

/* clang-format off */
const Habit error_habits[] = {
	/* Aggregates and windows */
	{HABIT_ERROR, "%s(*) must be used to call a parameterless aggregate function", "write count(*)"},
	{HABIT_ERROR, "aggregate function calls cannot be nested*", "compute the inner aggregate in a subquery with its GROUP BY, and aggregate over that"},
	{HABIT_ERROR, "aggregate functions are not allowed in %s",
	 "compute the aggregate in a subquery, or test each group's aggregate in HAVING, and group only by plain values"},
	{HABIT_ERROR, "window functions are not allowed in %s", "compute the window function in a subquery, and use its result outside"},
	{HABIT_ERROR, "aggregate function calls cannot contain window*|window function calls cannot be nested", "compute the inner window function in a subquery, and use its result outside"},
	{HABIT_ERROR, "DISTINCT is not implemented for window functions|aggregate ORDER BY is not implemented for window functions|OVER is not supported for ordered-set aggregate %s",
	 "compute this aggregate without OVER, in a subquery over the window's rows: (SELECT ... FROM t b WHERE b.key IS NOT DISTINCT FROM a.key), or joined and grouped by that key"},
	{HABIT_ERROR, "*ordered-set aggregate mode", "for mode(x) write mode() WITHIN GROUP (ORDER BY x), which takes no OVER"},
	{HABIT_ERROR, "*ordered-set aggregate rank|*ordered-set aggregate dense_rank|*ordered-set aggregate percent_rank|*ordered-set aggregate cume_dist",
	 "a ranking takes no argument, so write rank() OVER (ORDER BY x) or the like"},
	{HABIT_ERROR, "WITHIN GROUP is required for ordered-set aggregate %s", "write the value after the call, as in percentile_cont(0.5) WITHIN GROUP (ORDER BY x), which takes no OVER"},
	{HABIT_ERROR, "set-returning functions are not allowed in %s", "move the function that returns rows to FROM, as in t, unnest(t.list) AS item, which repeats a row for each item"},
	{HABIT_ERROR, "aggregate function calls cannot contain set-returning function calls", "move the function that returns rows to FROM, as in t, unnest(t.list) AS item, and aggregate item"},
	{HABIT_ERROR, "in an aggregate with DISTINCT, ORDER BY expressions*", "order by the aggregate's own argument with any cast that it has, or remove the duplicates in a subquery"},

	/* Units, which 14 words as "date units ... not recognized" */
	{HABIT_ERROR, "*\"dayofweek\" not recognized*|*\"day_of_week\" not recognized*|*\"weekday\" not recognized*|*\"dw\" not recognized*",
	 "for the day of the week write extract(dow FROM x), where Sunday is 0 and Saturday 6, and add 1 if Sunday is to be 1"},
	{HABIT_ERROR, "*\"dayofweekiso\" not recognized*|*\"dayofweek_iso\" not recognized*|*\"isoweekday\" not recognized*", "write extract(isodow FROM x), where Monday is 1"},
	{HABIT_ERROR, "*\"dayofyear\" not recognized*|*\"day_of_year\" not recognized*|*\"yearday\" not recognized*", "for the day of the year write extract(doy FROM x)"},
	{HABIT_ERROR, "*\"dayofmonth\" not recognized*|*\"day_of_month\" not recognized*|*\"dd\" not recognized*", "call that unit day"},
	{HABIT_ERROR, "*\"isoweek\" not recognized*|*\"weekiso\" not recognized*|*\"weekofyear\" not recognized*|*\"wk\" not recognized*", "call that unit week, which is ISO's and begins on Monday"},
	{HABIT_ERROR, "*\"yyyy\" not recognized*|*\"yy\" not recognized*", "call that unit year"},
	{HABIT_ERROR, "*\"year_month\" not recognized*", "for YEAR_MONTH write to_char(x, 'YYYYMM')::integer"},
	{HABIT_ERROR, "*\"date\" not recognized*", "for the date of a timestamp write x::date"},
	{HABIT_ERROR, "unit \"%s\" not recognized for type %s|*units \"%s\" not recognized", "use a unit such as year, quarter, month, week, day, hour, minute or second"},

	/* Values */
	{HABIT_ERROR, "*not supported for type date|date units \"%s\" not supported", "a date has no time of day, so take that unit from a timestamp"},
	{HABIT_ERROR, "invalid input syntax for type date:*|invalid input syntax for type timestamp*", "write a date as 'YYYY-MM-DD', and read text of another form with to_date(x, 'DD/MM/YYYY') or the like"},
	{HABIT_ERROR, "invalid input syntax for type interval:*", "write an interval as '1 year 2 months 3 days', with 3 months for a quarter, and a computed one as n * interval '1 day'"},
	{HABIT_ERROR, "invalid input syntax for type boolean:*", "a boolean is true or false"},
	{HABIT_ERROR, "could not identify an equality operator for type json", "to group or compare JSON write x::jsonb"},
	{HABIT_ERROR, "op ANY/ALL (array) requires array on right side", "ANY takes an array: test a JSON list with x @> '[\"a\"]', and a list of values with IN"},

	/* Others */
	{HABIT_ERROR, "for SELECT DISTINCT, ORDER BY expressions*", "write GROUP BY in place of DISTINCT, and order by an aggregate, such as min() of a column, or max() if descending"},
	{HABIT_ERROR, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause", "order by the result's column names, or put the whole in a subquery and order that"},
	{HABIT_ERROR, "table name \"%s\" specified more than once", "give each use of a table an alias of its own"},
	{HABIT_ERROR, "subquery in FROM must have an alias|VALUES in FROM must have an alias", "name the subquery: FROM (...) AS sub"},
	{HABIT_ERROR, "more than one row returned by a subquery*", "for = (subquery) write IN (subquery), or else filter or aggregate the subquery to one row"},
	{HABIT_ERROR, "division by zero", "for a / b write a / nullif(b, 0)"},
	{HABIT_ERROR, "* must be type boolean, not type *", "write a whole condition there, such as x <> 0 for a number"},
	{HABIT_ERROR, "%s types %s and %s cannot be matched", "check that these hold the same kind of value, and cast one to the other's type"},
	{HABIT_ERROR, "each %s query must have the same number of columns", "select the same columns in the same order on both sides, with NULL for one that a side of a UNION lacks"},
	{HABIT_ERROR, "date/time field value out of range: \"0000-00-00*", "there is no zero date, so test for a missing one with IS NULL"},
	{HABIT_ERROR, "date/time field value out of range*", "write a day that exists, as 'YYYY-MM-DD', and end a month with < the first day of the next"},
	{HABIT_ERROR, "cross-database references are not implemented: \"*", "name a table as schema.table, without the database"},
	{HABIT_ERROR, "improper qualified name (too many dotted names)*",
	 "name a table as schema.table and a column as table.column, reach another table with JOIN ... ON, and a JSON key with -> 'key'"},
	{HABIT_ERROR, "there is no parameter $%d", "write the value itself in place of the parameter"},
	{0},
};
/* clang-format on */
