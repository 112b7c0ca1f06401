/*
 * habit_call.c
 *		Matches a call with the habits of kinds HABIT_FUNCTION and HABIT_BUILTIN.
 *
 * A trigger has the function's names, and may go on to list its arguments:
 *
 *		datediff|date_diff(hour|minute, *, *)
 *
 * Then the call must have that many.  "*" fits any argument, "?" at the end fits
 * any or none, and a word fits a bare name, a string or an integer that reads so.
 * A unit of time fits in any of its spellings; other words are matched in their
 * exact case, since '%s' and '%S' differ.
 *
 * In the fix, <name> stands for the function's name.  <unit>, <size> and <step>
 * stand for the fields of the unit that a word has matched, or else of the unit
 * that is part of the name.
 */
#include "postgres.h"

#include "utils/formatting.h"

#include "base/compat.h"
#include "diagnose/habits.h"

typedef struct Unit
{
	const char *name;
	const char *spellings;
	const char *size; /* in months for a month or more, and otherwise in seconds */
	const char *step; /* as an interval */
} Unit;

/* Single letters are left out: they are as often columns, and "m" differs by dialect. */
static const Unit units[] = {
	{"year", "year|years|yy|yyyy|yr", "12", "1 year"},
	{"quarter", "quarter|quarters|qq|qtr", "3", "3 months"},
	{"month", "month|months|mm|mon", "1", "1 month"},
	{"week", "week|weeks|wk|ww", "604800", "1 week"},
	{"day", "day|days|dd", "86400", "1 day"},
	{"hour", "hour|hours|hh|hr", "3600", "1 hour"},
	{"minute", "minute|minutes|mi|min", "60", "1 minute"},
	{"second", "second|seconds|ss|sec", "1", "1 second"},
	{"millisecond", "millisecond|milliseconds|ms", "0.001", "1 millisecond"},
};

static const Unit *
unit_spelt(const char *word)
{
	for (int i = 0; word && i < lengthof(units); i++)
		if (is_among_alternatives(word, units[i].spellings))
			return &units[i];
	return NULL;
}

bool
is_date_unit(const char *word)
{
	return unit_spelt(word) ||
		   is_among_alternatives(
			   word, "d|m|weekday|dw|dayofweek|dayofyear|dy|isoweek|isoyear|microsecond");
}

bool
needs_typed_date(const char *fix)
{
	return is_among_alternatives(fix, "*extract(*|*date_trunc(*|*to_char(x*|* interval '*") &&
		   !strstr(fix, "x::timestamp") && !strstr(fix, "x::interval");
}

static const Unit *
unit_within(const char *name)
{
	for (int i = 0; i < lengthof(units); i++)
		if (strstr(name, units[i].name))
			return &units[i];
	return NULL;
}

/* The text of a string or an integer; otherwise NULL. */
static const char *
constant_in(Node *argument)
{
	Node *value = IsA(argument, A_Const) ? A_CONST_VALUE((A_Const *) argument) : NULL;

	if (value && IsA(value, Integer))
		return psprintf("%d", intVal(value));
	return value && IsA(value, String) ? strVal(value) : NULL;
}

static const char *
bare_name_in(Node *argument)
{
	List *fields = IsA(argument, ColumnRef) ? ((ColumnRef *) argument)->fields : NIL;

	return list_length(fields) == 1 && IsA(linitial(fields), String) ? strVal(linitial(fields))
																	 : NULL;
}

/* What a trigger's words are matched with, or NULL.  Beside a quoted unit, "day" is a column. */
static const char *
word_of(const FuncCall *call, Node *argument)
{
	ListCell *cell;

	if (IsA(argument, A_Const))
		return constant_in(argument);
	foreach(cell, call->args)
		if (unit_spelt(constant_in(lfirst(cell))))
			return NULL;
	return bare_name_in(argument);
}

/* The list's items, split at the separators, as C strings. */
static List *
items_of(const char *list, const char *separators)
{
	List *items = NIL;
	char *position = NULL;

	for (char *item = strtok_r(pstrdup(list), separators, &position); item;
		 item = strtok_r(NULL, separators, &position))
		items = lappend(items, item);
	return items;
}

static bool
is_one_of(const char *word, const char *pattern)
{
	ListCell *cell;

	foreach(cell, items_of(pattern, "|"))
		if (strcmp(lfirst(cell), word) == 0)
			return true;
	return false;
}

/*
 * If the arguments fit, also sets *unit to the one that they name, if any.  Unless "only" is NULL,
 * no other argument fits a word.
 */
static bool
arguments_fit(const FuncCall *call, const char *signature, const Node *only, const Unit **unit)
{
	List *patterns = items_of(signature, "(, )");
	const Unit *named = *unit;
	ListCell *pattern;
	ListCell *argument;

	while (list_length(patterns) > list_length(call->args) && strcmp(llast(patterns), "?") == 0)
		patterns = list_delete_last(patterns);
	if (list_length(patterns) != list_length(call->args))
		return false;
	forboth(pattern, patterns, argument, call->args)
	{
		const char *word;
		const Unit *spelt;

		if (is_one_of(lfirst(pattern), "*|?"))
			continue;
		word = only && only != lfirst(argument) ? NULL : word_of(call, lfirst(argument));
		spelt = unit_spelt(word);
		if (!word || !is_one_of(spelt ? spelt->name : word, lfirst(pattern)))
			return false;
		named = spelt ? spelt : named;
	}
	*unit = named;
	return true;
}

static const char *
fill_in(const char *fix, const char *name, const Unit *unit)
{
	fix = fill_in_fix(fix, "<name>", asc_toupper(name, strlen(name)));
	if (!unit)
		return fix;
	fix = fill_in_fix(fix, "<unit>", unit->name);
	fix = fill_in_fix(fix, "<size>", unit->size);
	return fill_in_fix(fix, "<step>", unit->step);
}

const char *
habit_fix_for_call(const FuncCall *call)
{
	const char *name = strVal(llast(call->funcname));
	const Unit *unit = unit_within(asc_tolower(name, strlen(name)));
	bool is_sketched = call->location < 0 && !call->args;
	const Habit *likeliest = NULL;

	for (const Habit *habit = name_habits; habit->trigger; habit++)
	{
		const char *signature = strchr(habit->trigger, '(');

		if (habit->kind != HABIT_FUNCTION || !habit_matches(habit, name))
			continue;
		if (!signature || (!is_sketched && arguments_fit(call, signature, NULL, &unit)))
			return fill_in(habit->fix, name, unit);

		/* A sketch has no arguments.  Such a fix says how many it is for, so it cannot mislead. */
		if (is_sketched && !likeliest && signature[strspn(signature, "(*?, )")] == '\0')
			likeliest = habit;
	}
	return likeliest ? fill_in(likeliest->fix, name, unit) : NULL;
}

const char *
habit_fix_for_word(const FuncCall *call, const Node *word)
{
	const char *name = strVal(llast(call->funcname));
	const char *bare = bare_name_in(unconstify(Node *, word));
	const Unit *unit = NULL;

	for (const Habit *habit = name_habits; habit->trigger; habit++)
		if (habit->kind == HABIT_BUILTIN && habit_matches(habit, name) &&
			arguments_fit(call, strchr(habit->trigger, '('), word, &unit))
			return fill_in(habit->fix, name, unit);

	/* Elsewhere these letters would as likely be columns. */
	if (bare && is_among_alternatives(name, "date*|timestamp*") && word == linitial(call->args) &&
		is_among_alternatives(bare, "y|q|w|h|n|s|dow|doy|iso*|epoch|mcs|ns|nanosecond"))
		return habit_fix_for_call(call);
	return NULL;
}
