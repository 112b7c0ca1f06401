/*
 * text_habits.c
 *		What comes wrapped round SQL, and other dialects' syntax.
 */
#include "postgres.h"

#include "diagnose/habits.h"

/* clang-format off */
const Habit text_habits[] = {
	{HABIT_MARKUP, "```", "remove the Markdown code fence (```) and any prose, and send only the SQL"},
	{HABIT_MARKUP, "\\\\[]_*#<>%().[-]", "remove the Markdown escapes: write _ and * without a backslash"},
	{HABIT_MARKUP, "\\\\[nt]", "write real line breaks or spaces, not \\n"},
	{HABIT_MARKUP, "(^|[^`])`[^`]+`([^`]|$)", "quote names with double quotes, not backticks"},
	{HABIT_MARKUP, "(\\m(select|from|join|by|as|where|and|on)\\s+|[.,(]\\s*)\\[[a-z_][^]]*\\]",
	 "quote names with double quotes, not square brackets"},

	{HABIT_SYNTAX, "\\mselect\\s+(distinct\\s+)?top\\s*\\(?\\s*[0-9]", "for TOP n, end the query with LIMIT n"},
	{HABIT_SYNTAX, "\\mlimit\\s+[0-9]+\\s*,", "for LIMIT a, b write LIMIT b OFFSET a"},
	{HABIT_SYNTAX, "\\minterval\\s+-?[0-9]+\\s+[a-z]", "quote an interval's value, as in interval '7 days'"},
	{HABIT_SYNTAX, "\\m(regexp|rlike)\\s+'", "match a regular expression with ~ (or ~* to ignore case)"},
	{HABIT_SYNTAX, "\\mglob\\s+'", "for GLOB write LIKE, with % for * and _ for ?"},
	{HABIT_SYNTAX, "[\\w)]\\s+div\\s+[\\w(]", "for a DIV b write div(a, b)"},
	{HABIT_SYNTAX, "\\mseparator\\s+'", "give the SEPARATOR as the second argument of string_agg"},
	{HABIT_SYNTAX, "\\m(cross|outer)\\s+apply\\M", "for APPLY write CROSS JOIN LATERAL, or LEFT JOIN LATERAL ... ON true"},
	{HABIT_SYNTAX, "\\mqualify\\s", "for QUALIFY, compute the window function in a subquery and filter outside it"},
	{HABIT_SYNTAX, "\\mminus\\s+\\(?select\\M", "for MINUS write EXCEPT"},
	{HABIT_SYNTAX, "\\mwith\\s+rollup\\M", "for GROUP BY a WITH ROLLUP write GROUP BY ROLLUP (a)"},
	{HABIT_SYNTAX, "\\(\\s*nolock\\s*\\)", "remove WITH (NOLOCK)"},
	{HABIT_SYNTAX, "\\mcurrent_(date|time|timestamp)\\s*\\(\\s*\\)", "write current_date and current_timestamp without parentheses"},
	{HABIT_SYNTAX, "[<>!]\\s+=", "write >=, <= and != without a space"},
	{HABIT_SYNTAX, "\\m(try|safe)_cast\\s*\\(", "for TRY_CAST write CASE WHEN x ~ 'pattern' THEN x::type END"},
	{HABIT_SYNTAX, "\\mas\\s+(un)?signed\\M", "for CAST(x AS SIGNED) write x::bigint"},
	{HABIT_SYNTAX, "\\mas\\s+'", "quote an alias with double quotes, not single ones"},
	{HABIT_SYNTAX, ",\\s*(from\\M|\\))", "remove the comma that ends a list"},
	{HABIT_SYNTAX, "^\\s*(show\\s+(tables|columns|databases)|desc(ribe)?|pragma|\\.tables|\\.schema)\\M",
	 "to see the tables and their columns, send SELECT guard.describe()"},
	{0},
};
/* clang-format on */
