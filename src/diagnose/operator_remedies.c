/*
 * operator_remedies.c
 *		What to write where the operands of an operator, or the branches of a
 *		choice, do not fit.
 *
 * A remedy must keep what the model meant.  So a number is never ordered as text,
 * text is cast to numeric and not to integer, and a guess says what it assumes.
 */
#include "postgres.h"

#include "diagnose/remedy.h"

#define EQUAL "= <>"
#define ORDER "< <= > >= between"
#define COMPARE EQUAL " " ORDER
#define MATCH "~~ ~~* !~~ !~~* ~ ~* !~ !~*"
#define ARITHMETIC "+ - * / % ^"
#define JSON_OPERATORS "-> ->> #> #>> @> <@ ? ?| ?& @? @@"
#define DATES "date timestamp"

/* clang-format off */
const Remedy operator_remedies[] = {
	/* Other dialects' operators, and slips of precedence */
	{"<=>", {"number boolean date timestamp time interval uuid enum text string", "any"}, .whole = "$1 IS NOT DISTINCT FROM $2"},
	{"+", {"joined_text", "any"}, .whole = "$1 || $2"},
	{"->> ->", {"json", "cast_string"}, .whole = "($1 ->> $2.left)::$2.type"},
	{"->> ->", {"concatenation", "any"}, .whole = "$1.left || ($1.right ->> $2)"},

	/* JSON */
	{ORDER, {"json_field", "number_string"}, {"$_.text::numeric"}},
	{COMPARE " " MATCH " choice", {"json_field", "string text"}, {"$_.text"}},
	{COMPARE " " ARITHMETIC " choice greatest", {"json_field", "number"}, {"$_.text::numeric"}},
	{COMPARE " choice", {"json_field", "boolean date timestamp time interval uuid enum"}, {"$_.text::$2.type"}},
	{ARITHMETIC, {"json_field", "json_field"}, {"$_.text::numeric", "$_.text::numeric"}},
	{MATCH, {"json", "string text"}, {"$_.text"}},
	{COMPARE, {"json", "text word number boolean"}, .remark = "compare one field of the JSON, as text: $1 ->> 'key'"},
	{"@>", {"json_field", "word"}, {NULL, "to_jsonb($_::text)"}},
	{"+ - * /", {"number", "json"}, .remark = CAST_EACH_FIELD},
	{JSON_OPERATORS, {"text json", "any"}, {"$_::jsonb"}},
	{EQUAL, {"json", "json string"}, {"$_::jsonb", "$_::jsonb"}},

	/* Arrays */
	{EQUAL, {"array", "'' '[]'"}, {NULL, "'{}'"}, .remark = "which is the empty array"},
	{EQUAL " @> <@ &&", {"array", "list_string"}, .remark = "write a list as ARRAY['a', 'b'], and test for one item with 'a' = ANY ($1)"},
	{"=", {"any", "array"}, .whole = "$1 = ANY ($2)"},
	{"<>", {"any", "array"}, .whole = "$1 <> ALL ($2)"},
	{EQUAL, {"array", "string"}, .remark = "to test for any of several items write $1 && '{a,b}', with NOT before it for none of them"},
	{"@> && ?", {"array", "any"}, .whole = "$2 = ANY ($1)"},
	{"@> <@ &&", {"array", "array"}, {NULL, "$_::$1.type"}},
	{"~~", {"text_array", "string text"}, .whole = "EXISTS (SELECT FROM unnest($1) item WHERE item LIKE $2)"},
	{"~~*", {"text_array", "string text"}, .whole = "EXISTS (SELECT FROM unnest($1) item WHERE item ILIKE $2)"},
	{COMPARE, {"any", "strings"}, {NULL, "$_::$1.type"}},

	/* Dates */
	{COMPARE, {"year_start", "year"}, {"extract(year FROM $_.right)"}},
	{COMPARE, {"month_start", "month_number"}, {"extract(month FROM $_.right)"}},
	{COMPARE " choice", {DATES, "bare_date"}, {NULL, "$_.first"}, .remark = "as without quotes it is arithmetic"},
	{COMPARE " choice", {"text", "bare_date bare_month"}, {NULL, "$_.quoted"}, .remark = "as without quotes it is arithmetic"},
	{COMPARE " choice", {DATES, "compact_date"}, {NULL, "$_.first"}},
	{"=", {DATES, "year month"}, .whole = "($1 >= $2.first AND $1 < $2.after)"},
	{"~~ ~~*", {DATES, "date_prefix"}, .whole = "($1 >= $2.first AND $1 < $2.after)"},
	{">= <", {DATES, "year month"}, {NULL, "$_.first"}},
	{">", {DATES, "year month"}, .whole = "$1 >= $2.after"},
	{"<=", {DATES, "year month"}, .whole = "$1 < $2.after"},
	{COMPARE, {DATES, "year"}, {"extract(year FROM $_)"}},
	{COMPARE, {DATES, "month"}, {"date_trunc('month', $_)", "$_.first"}},
	{COMPARE, {DATES, "unix_seconds"}, {NULL, "to_timestamp($_)"}},
	{COMPARE, {DATES, "unix_milliseconds"}, {NULL, "to_timestamp($_ / 1000.0)"}},
	{COMPARE, {DATES, "figures"}, .remark = "$1 is no number: write a date in quotes, as 'YYYY-MM-DD', or compare a part of it, as in extract(month FROM $1)"},
	{COMPARE, {DATES, "number"}, .remark = "$1 is no number: compare a part of it, as in extract(year FROM $1), or for Unix time to_timestamp($2)"},
	{MATCH, {"date", "string text"}, {"to_char($_, 'YYYY-MM-DD')"}},
	{MATCH, {"timestamp", "string text"}, {"to_char($_, 'YYYY-MM-DD HH24:MI:SS')"}},
	{"+ -", {DATES, "offset"}, {NULL, "$_::interval"}},
	{"+ -", {"'now'", "interval"}, {"now()"}},
	{"+ -", {"day_string 'today' 'yesterday'", "integer interval day_string"}, {"$_::date"}},
	{"+ -", {"time_string", "interval time_string day_string"}, {"$_::timestamp"}},
	{"+ -", {"date", "bigint"}, {NULL, "$_::integer"}},
	{"+ -", {DATES, "quotient"}, .remark = "add an interval, as in $1 + interval '1 hour', and mind that 1 / 24 is 0 here"},
	{"+ -", {DATES, "number"}, {NULL, "$_ * interval '1 day'"}, .remark = "if the number counts days"},
	{"+ -", {"text", "interval"}, {"$_::timestamp"}, .remark = "or ::interval if the text is a duration", .is_guess = true},
	{"-", {DATES, "text"}, {NULL, "$_::$1.type"}, .remark = "or ::interval if the text is a duration", .is_guess = true},
	{COMPARE, {"time", "number"}, {"extract(hour FROM $_)"}, .remark = "if the number is an hour"},
	{COMPARE, {"age", "number"}, {"extract(year FROM $_)"}, .remark = "if the number counts years"},
	{COMPARE, {"days", "offset"}, {"$_ * interval '1 day'"}},
	{COMPARE " + - choice greatest", {"scaled_interval", "number"}, .remark = INTERVAL_AS_NUMBER},
	{COMPARE " + - choice greatest", {"interval", "number"}, {NULL, "$_ * interval '1 day'"}, .remark = "if the number counts days"},
	{"/", {"interval", "interval"}, {"extract(epoch FROM $_)", "extract(epoch FROM $_)"}},

	/* Booleans */
	{EQUAL " choice", {"boolean", "1"}, {NULL, "true"}},
	{EQUAL " choice", {"boolean", "0"}, {NULL, "false"}},
	{COMPARE " " ARITHMETIC " choice", {"boolean", "number"}, {"$_::integer"}},
	{ARITHMETIC, {"boolean", "boolean"}, {"$_::integer", "$_::integer"}},

	/* Numbers, and text that holds them */
	{COMPARE " choice", {"json_text", "number"}, {"$_::numeric"}, .remark = "as ::integer would fail on a decimal"},
	{COMPARE, {"text", "year"}, {"$_::numeric"}, .remark = "or left($1, 4)::integer if the text is a date"},
	{EQUAL, {"text_column", "whole_constant"}, {NULL, "$_.quoted"}, .remark = "or cast $1::numeric if it may have leading zeros or decimals"},
	{EQUAL, {"text_column", "number_column"}, {"$_::numeric"}, .remark = "if the text holds the same numbers, and otherwise join on other columns"},
	{COMPARE " " ARITHMETIC " greatest", {"text", "number"}, {"$_::numeric"}},
	{"choice", {"text", "constant"}, {"$_::numeric"}, .remark = "or quote the number if text is wanted"},
	{COMPARE " " ARITHMETIC " choice", {"integer", "number_string"}, {NULL, "$_::numeric"}},
	{COMPARE " + -", {"money", "number"}, {"$_::numeric"}},
	{"%", {"number", "number"}, {"$_::numeric", "$_::numeric"}},
	{"+", {"json_text", "json_text"}, {"$_::numeric", "$_::numeric"}, .remark = "or join strings with ||"},
	{"+", {"text number_string", "text number_string"}, .whole = "$1 || $2", .remark = "or to add numbers cast both to numeric", .is_guess = true},
	{"+", {"text string", "text string"}, .whole = "$1 || $2"},
	{ARITHMETIC, {"text", "number_string"}, {"$_::numeric"}},
	{"-", {"text", "text"}, {"$_::numeric", "$_::numeric"}, .remark = "or ::date or ::interval if that is what they hold", .is_guess = true},
	{ARITHMETIC, {"text", "text"}, {"$_::numeric", "$_::numeric"}},

	/* Other text */
	{"=", {"number boolean date timestamp time uuid enum", "'' 'null'"}, .whole = "$1 IS NULL"},
	{"<>", {"number boolean date timestamp time uuid enum", "'' 'null'"}, .whole = "$1 IS NOT NULL"},
	{EQUAL, {"number boolean date timestamp time uuid", "''"}, .remark = "only text can be empty, so $1 is either a value or NULL"},
	{COMPARE, {"enum", "number"}, .remark = "compare $1 with one of its labels, in single quotes"},
	{EQUAL, {"enum", "text"}, {"$_::text"}},
	{EQUAL, {"enum", "enum"}, {"$_::text", "$_::text"}},
	{COMPARE " choice greatest", {"text", "boolean date timestamp time interval"}, {"$_::$2.type"}, .remark = "if both hold the same kind of value"},
	{COMPARE, {"text", "uuid enum"}, {"$_::$2.type"}},
	{MATCH, {"number enum uuid time", "string text"}, {"$_::text"}},
	{"||", {"number", "number"}, {"$_::text"}},
	{"choice", {"number boolean date timestamp time interval uuid enum", "string text"}, {"$_::text"}, .remark = "though the result then sorts as text, so to compute with it write NULL for the text instead", .is_guess = true},
	{0},
};

/* The cast itself stays, and so decides which of these can serve. */
const Remedy cast_remedies[] = {
	{"::[]", {"json"}, .remark = "for a JSON list as an array write ARRAY(SELECT jsonb_array_elements_text($1::jsonb)), and cast that"},
	{"::", {"json_field"}, {"$_.text"}},
	{"::", {"boolean"}, {"$_::integer"}},
	{"::", {"compact_date bare_date"}, {"$_.first"}},
	{"::", {"unix_seconds"}, {"to_timestamp($_)"}},
	{"::", {"scaled_interval"}, .remark = INTERVAL_AS_NUMBER},
	{"::", {"timestamp interval"}, {"extract(epoch FROM $_)"}, .remark = "if seconds are meant"},
	{0},
};
/* clang-format on */
