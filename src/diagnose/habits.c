/*
 * habits.c
 *		Matches a text, a name or a message with the tables of habits.
 *
 * Case never matters.  A regular expression is matched against the text with
 * its strings, quoted names and comments blanked out.  Other triggers are
 * alternatives separated by "|", each of which may begin or end with "*".
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "regex/regex.h"
#include "utils/builtins.h"

#include "base/names.h"
#include "diagnose/error_format.h"
#include "diagnose/habits.h"

const Habit *
habits_of(HabitKind kind)
{
	switch (kind)
	{
		case HABIT_MARKUP:
		case HABIT_SYNTAX:
			return text_habits;
		case HABIT_FUNCTION:
		case HABIT_WORD:
		case HABIT_TYPE:
			return name_habits;
		case HABIT_ARGUMENTS:
		case HABIT_OPERANDS:
		case HABIT_ERROR:
			return error_habits;
	}
	pg_unreachable();
}

bool
habit_matches(const Habit *habit, const char *subject)
{
	char *alternatives;
	char *position = NULL;
	bool matches = false;

	if (habit->kind == HABIT_MARKUP || habit->kind == HABIT_SYNTAX)
		return RE_compile_and_execute(cstring_to_text(habit->trigger), unconstify(char *, subject),
									  (int) strlen(subject), REG_ADVANCED | REG_ICASE,
									  C_COLLATION_OID, 0, NULL);

	alternatives = pstrdup(habit->trigger);
	for (char *next = strtok_r(alternatives, "|", &position); next && !matches;
		 next = strtok_r(NULL, "|", &position))
		matches = name_is_listed(subject, (const char *const[]){next, NULL});
	pfree(alternatives);
	return matches;
}

const char *
habit_fix(HabitKind kind, const char *subject)
{
	for (const Habit *habit = habits_of(kind); subject && habit->trigger; habit++)
		if (habit->kind == kind && habit_matches(habit, subject))
			return habit->fix;
	return NULL;
}

const char *
habit_fix_for_call(const FuncCall *call)
{
	return habit_fix(HABIT_FUNCTION, strVal(llast(call->funcname)));
}

/* A few errors translate their format before they are raised, so that its English is lost. */
const char *
habit_fix_for_error(const ErrorData *error)
{
	const char *fix = habit_fix(HABIT_ERROR, error->message_id);

	for (const Habit *habit = error_habits; !fix && error->message_id && habit->trigger; habit++)
		if (habit->kind == HABIT_ERROR &&
			strcmp(in_language_of(error, habit->trigger), error->message_id) == 0)
			fix = habit->fix;
	return fix;
}
