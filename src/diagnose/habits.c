/*
 * habits.c
 *		Matches a name or a message with the tables of habits.
 *
 * A trigger is alternatives separated by "|", each of which may begin or end
 * with "*".  Case never matters.
 */
#include "postgres.h"

#include "base/names.h"
#include "diagnose/error_format.h"
#include "diagnose/habits.h"

static bool
fits_alternative(const char *subject, const char *alternatives, size_t length)
{
	char *copy = pnstrdup(alternatives, length);
	char *position = NULL;
	bool fits = false;

	for (char *next = strtok_r(copy, "|", &position); next && !fits;
		 next = strtok_r(NULL, "|", &position))
		fits = name_is_listed(subject, (const char *const[]){next, NULL});
	pfree(copy);
	return fits;
}

bool
is_among_alternatives(const char *subject, const char *alternatives)
{
	return fits_alternative(subject, alternatives, strlen(alternatives));
}

bool
habit_matches(const Habit *habit, const char *subject)
{
	bool is_call = habit->kind == HABIT_FUNCTION || habit->kind == HABIT_BUILTIN;

	return fits_alternative(subject, habit->trigger, strcspn(habit->trigger, is_call ? "(" : ""));
}

const char *
fill_in_fix(const char *fix, const char *mark, const char *value)
{
	const char *found;
	size_t done = 0;

	while ((found = strstr(fix + done, mark)) != NULL)
	{
		done = found - fix + strlen(value);
		fix = psprintf("%.*s%s%s", (int) (found - fix), fix, value, found + strlen(mark));
	}
	return fix;
}

const char *
habit_fix(HabitKind kind, const char *subject)
{
	const Habit *table = kind == HABIT_ERROR ? error_habits : name_habits;

	for (const Habit *habit = table; subject && habit->trigger; habit++)
		if (habit->kind == kind && habit_matches(habit, subject))
			return habit->fix;
	return NULL;
}

/* A few errors translate their format before they are raised, so that its English is lost. */
const char *
habit_fix_for_error(const ErrorData *error)
{
	const char *fix = habit_fix(HABIT_ERROR, error->message_id);

	for (const Habit *habit = error_habits; !fix && error->message_id && habit->trigger; habit++)
		if (strcmp(in_language_of(error, habit->trigger), error->message_id) == 0)
			fix = habit->fix;
	return fix;
}
