/*
 * operand.c
 *		What an operand seems to hold, by its type and by how it is written.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/names.h"
#include "diagnose/excerpt.h"
#include "diagnose/operand.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* A longer constant is not examined, as none of the forms in operand.h is that long. */
#define MAX_CONSTANT_BYTES 48

static const struct
{
	Oid type;
	const char *words[3];
} type_words[] = {
	{INT2OID, {"number", "integer"}},
	{INT4OID, {"number", "integer"}},
	{INT8OID, {"number", "integer", "bigint"}},
	{NUMERICOID, {"number"}},
	{FLOAT4OID, {"number", "float"}},
	{FLOAT8OID, {"number", "float"}},
	{BOOLOID, {"boolean"}},
	{DATEOID, {"date"}},
	{TIMESTAMPOID, {"timestamp"}},
	{TIMESTAMPTZOID, {"timestamp", "timestamptz"}},
	{TIMEOID, {"time"}},
	{TIMETZOID, {"time"}},
	{INTERVALOID, {"interval"}},
	{JSONOID, {"json"}},
	{JSONBOID, {"json"}},
	{MONEYOID, {"money"}},
	{UUIDOID, {"uuid"}},
};

/* Each field of .NET's pictures, and to_char()'s. */
static const char *const picture_fields[][2] = {
	{"yyyy", "YYYY"},  {"yy", "YY"},  {"MMMM", "FMMonth"}, {"MMM", "Mon"}, {"MM", "MM"},
	{"dddd", "FMDay"}, {"ddd", "Dy"}, {"dd", "DD"},		   {"HH", "HH24"}, {"hh", "HH12"},
	{"mm", "MI"},	   {"ss", "SS"},  {"tt", "AM"},
};

bool
has_any_word(List *words, const char *alternatives)
{
	ListCell *cell;

	while (*alternatives)
	{
		size_t length = strcspn(alternatives, " ");

		foreach(cell, words)
			if (strlen(lfirst(cell)) == length &&
				pg_strncasecmp(lfirst(cell), alternatives, length) == 0)
				return true;
		alternatives += length + (alternatives[length] == ' ');
	}
	return false;
}

static void
note(List **words, bool applies, const char *word)
{
	if (applies)
		*words = lappend(*words, unconstify(char *, word));
}

static bool
consists_of(const char *text, const char *characters)
{
	return *text && strspn(text, characters) == strlen(text);
}

bool
is_integer_type(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

static void
note_type(List **words, Oid type)
{
	for (int i = 0; i < lengthof(type_words); i++)
		for (int j = 0; type_words[i].type == type && j < lengthof(type_words[i].words); j++)
			note(words, type_words[i].words[j] != NULL, type_words[i].words[j]);
	note(words, TypeCategory(type) == TYPCATEGORY_STRING, "text");
	note(words, type_is_enum(type), "enum");
	note(words, type_is_array(type), "array");
	note(words, type_is_array(type) && TypeCategory(get_element_type(type)) == TYPCATEGORY_STRING,
		 "text_array");
}

char *
to_char_picture(const char *picture)
{
	StringInfoData result;

	/* Whoever writes minutes with neither hours nor seconds means months. */
	if (strstr(picture, "mm") && !strpbrk(picture, "Hhs"))
		return NULL;
	initStringInfo(&result);
	while (*picture)
	{
		size_t run = strspn(picture, pnstrdup(picture, 1));
		const char *field = strchr(" -/.:,", *picture) ? pnstrdup(picture, run) : NULL;

		for (int i = 0; i < lengthof(picture_fields); i++)
			if (strlen(picture_fields[i][0]) == run && picture_fields[i][0][0] == *picture)
				field = picture_fields[i][1];
		if (!field)
			return NULL;
		appendStringInfoString(&result, field);
		picture += run;
	}
	return result.data;
}

static bool
is_call(const Node *node, const char *name)
{
	return IsA(node, FuncCall) &&
		   strcmp(strVal(llast(((const FuncCall *) node)->funcname)), name) == 0;
}

/* The node as it is written, if it is a short number or could be a date without quotes. */
static const char *
written_number(const char *text, Node *node)
{
	Node *value = IsA(node, A_Const) ? A_CONST_VALUE((A_Const *) node) : NULL;
	bool is_number = value && (IsA(value, Integer) || IsA(value, Float));
	Span span = NO_SPAN;

	if (is_number || is_operation(node, "-") || is_operation(node, "/"))
		span = span_of(text, node);
	if (span.start < 0 || span.end - span.start > MAX_CONSTANT_BYTES)
		return NULL;
	return is_number || consists_of(excerpt(text, span), "-/" DIGITS) ? excerpt(text, span) : NULL;
}

/* A LIKE pattern without its final "%" or "-%"; NULL if it has no such end. */
static char *
prefix_of(const char *pattern)
{
	size_t length = strlen(pattern);

	if (length < 2 || pattern[length - 1] != '%')
		return NULL;
	return pnstrdup(pattern, length - (pattern[length - 2] == '-' ? 2 : 1));
}

bool
date_in_operand(const char *text, const Operand *operand, WrittenDate *date)
{
	const char *string = string_in(operand->node);
	const char *written = string ? prefix_of(string) : written_number(text, operand->node);

	if (!written)
		written = string;
	return written && read_written_date(written, date);
}

static void
note_number(List **words, const char *number)
{
	size_t digits = consists_of(number, DIGITS) ? strlen(number) : 0;
	long value = digits > 0 && digits <= 2 ? strtol(number, NULL, 10) : 0;

	note(words, true, number);
	note(words, true, "constant");
	note(words, digits > 0, "whole_constant");
	note(words, value >= 1 && value <= 12, "month_number");
	note(words, *number == '-', "negative");

	/* 2025030112 and 202503011230 are dates with a time of day. */
	note(words, digits == 9 || (digits == 10 && *number == '1'), "unix_seconds");
	note(words, digits == 13, "unix_milliseconds");
}

/* As in '-7 days' or '3 months'. */
static bool
is_offset(const char *string)
{
	static const char *const units[] = {"second*", "minute*", "hour*", "day*",
										"week*",   "month*",  "year*", NULL};
	size_t number = strspn(string, "+-." DIGITS);

	return number > 0 && string[number] == ' ' && consists_of(string + number + 1, LETTERS) &&
		   name_is_listed(string + number + 1, units);
}

static void
note_string(List **words, const char *string)
{
	size_t day_length = strlen("YYYY-MM-DD");
	char *quoted = psprintf("'%s'", string);
	const char *percent = strchr(string, '%');
	WrittenDate date;

	for (char *blank; (blank = strchr(quoted, ' ')) != NULL;)
		*blank = '_';
	note(words, true, quoted);
	note(words, strpbrk(string, DIGITS) && consists_of(string + (*string == '-'), "." DIGITS),
		 "number_string");
	note(words,
		 strlen(string) > day_length && strchr(string, ':') &&
			 read_written_date(pnstrdup(string, day_length), &date),
		 "time_string");
	note(words, *string && !strchr("{[\"", *string), "word");
	note(words, strpbrk(string, "{[,") != NULL, "list_string");
	note(words, is_offset(string), "offset");
	note(words,
		 pg_strcasecmp(string, "UTC") == 0 ||
			 (strchr(string, '/') && consists_of(string, "/_" LETTERS)),
		 "zone");
	note(words, strpbrk(string, LETTERS) && to_char_picture(string), "date_picture");
	note(words, strstr(string, "DD") || strstr(string, "dd"), "day_picture");
	note(words, percent && isalpha((unsigned char) percent[1]), "percent_picture");
	note(words, strpbrk(string, "09") && !strpbrk(string, "YyHh"), "number_picture");
}

static void
note_date(List **words, const Operand *operand, const WrittenDate *date)
{
	const char *string = string_in(operand->node);

	/* '2025-1%' is not January, but October to December. */
	if (string && prefix_of(string))
		note(words, date->is_padded, "date_prefix");
	else if (date->grain != GRAIN_DAY)
		note(words, string || date->is_padded, date->grain == GRAIN_YEAR ? "year" : "month");
	else if (string)
		note(words, true, "day_string");
	else
		note(words, true, IsA(operand->node, A_Const) ? "compact_date" : "bare_date");
	note(words, has_any_word(*words, "month") && IsA(operand->node, A_Expr), "bare_month");
}

static bool
is_array_of_strings(const Node *node)
{
	ListCell *cell;

	foreach(cell, IsA(node, A_ArrayExpr) ? ((const A_ArrayExpr *) node)->elements : NIL)
		if (!string_in(lfirst(cell)))
			return false;
	return IsA(node, A_ArrayExpr);
}

static bool
is_date(Inference *inference, const Scope *scope, Node *node)
{
	Oid type = type_of(inference, scope, node);

	return OidIsValid(type) && getBaseType(type) == DATEOID;
}

static bool
adds_string(const Node *node)
{
	for (; is_operation(node, "+"); node = ((const A_Expr *) node)->lexpr)
	{
		CHECK_FOR_INTERRUPTS();
		if (string_in(((const A_Expr *) node)->lexpr) || string_in(((const A_Expr *) node)->rexpr))
			return true;
	}
	return false;
}

/* Whether integers are divided in the arithmetic. */
static bool
has_quotient(Inference *inference, const Scope *scope, Node *node)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (!node || !IsA(node, A_Expr) || ((A_Expr *) node)->kind != AEXPR_OP)
		return false;
	return (is_operation(node, "/") && is_integer_type(type_of(inference, scope, node))) ||
		   has_quotient(inference, scope, ((A_Expr *) node)->lexpr) ||
		   has_quotient(inference, scope, ((A_Expr *) node)->rexpr);
}

static void
note_form(List **words, Inference *inference, const Operand *operand)
{
	Node *node = operand->node;
	List *arguments = IsA(node, FuncCall) ? ((FuncCall *) node)->args : NIL;
	const char *unit = is_call(node, "date_trunc") && list_length(arguments) == 2
						   ? string_in(linitial(arguments))
						   : NULL;
	bool is_json = operand->type == JSONOID || operand->type == JSONBOID;

	note(words, IsA(node, ColumnRef) && has_any_word(*words, "text"), "text_column");
	note(words, IsA(node, ColumnRef) && has_any_word(*words, "number"), "number_column");
	note(words, is_json && !IsA(node, ColumnRef) && !IsA(node, TypeCast), "json_field");
	note(words, is_operation(node, "->>") || is_operation(node, "#>>"), "json_text");
	note(words, is_operation(node, "||"), "concatenation");
	note(words, has_any_word(*words, "text") && adds_string(node), "joined_text");
	note(words, has_quotient(inference, operand->scope, node), "quotient");
	note(words,
		 (is_operation(node, "*") || is_operation(node, "/")) && operand->type == INTERVALOID,
		 "scaled_interval");
	note(words,
		 is_operation(node, "-") && operand->type == INT4OID &&
			 (is_date(inference, operand->scope, ((A_Expr *) node)->lexpr) ||
			  is_date(inference, operand->scope, ((A_Expr *) node)->rexpr)),
		 "days");
	note(words, is_call(node, "age"), "age");
	note(words, unit && pg_strcasecmp(unit, "year") == 0, "year_start");
	note(words, unit && pg_strcasecmp(unit, "month") == 0, "month_start");
	note(words, IsA(node, TypeCast) && string_in(((TypeCast *) node)->arg), "cast_string");
	note(words, operand->is_quantified && is_array_of_strings(node), "strings");
}

List *
words_for_operand(Inference *inference, const Operand *operand)
{
	const char *text = inference->mistake->text;
	const char *string = string_in(operand->node);
	const char *number = written_number(text, operand->node);
	List *words = list_make1("any");
	WrittenDate date;

	CHECK_FOR_INTERRUPTS();

	/* After ANY, a subquery would stand for its rows and not for the array that it gives. */
	if (OidIsValid(compared_type(operand)) &&
		!(IsA(operand->node, SubLink) && type_is_array(getBaseType(operand->type))))
		note_type(&words, getBaseType(compared_type(operand)));
	note_form(&words, inference, operand);
	note(&words, string != NULL, "string");
	if (string && strlen(string) <= MAX_CONSTANT_BYTES)
		note_string(&words, string);
	note(&words, number != NULL, "figures");
	if (number && IsA(operand->node, A_Const))
		note_number(&words, number);
	if (date_in_operand(text, operand, &date))
		note_date(&words, operand, &date);
	return words;
}
