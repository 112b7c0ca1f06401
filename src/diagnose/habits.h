/*
 * habits.h
 *		What models bring along from other dialects, and the PostgreSQL form of
 *		each.
 *
 * The fixes are constants.  Nothing here needs a transaction.
 */
#ifndef GUARD_HABITS_H
#define GUARD_HABITS_H

#include "nodes/parsenodes.h"

/* What a habit's trigger is, and so what it is matched against. habits.c has the syntax. */
typedef enum HabitKind
{
	HABIT_MARKUP,	 /* a regular expression for the text, whose tree then means nothing */
	HABIT_SYNTAX,	 /* a regular expression for a text that has a syntax error */
	HABIT_FUNCTION,	 /* names of functions that PostgreSQL lacks */
	HABIT_ARGUMENTS, /* a pattern for the error's "name(types)" */
	HABIT_OPERANDS,	 /* a pattern for the error's "type operator type" */
	HABIT_WORD,		 /* keywords that PostgreSQL takes for columns */
	HABIT_TYPE,		 /* names of types that PostgreSQL lacks */
	HABIT_ERROR		 /* the format of the server's message, in English */
} HabitKind;

typedef struct Habit
{
	HabitKind kind;
	const char *trigger;
	const char *fix;
} Habit;

/* Each table ends with an entry whose trigger is NULL. */
extern const Habit text_habits[];
extern const Habit name_habits[];
extern const Habit error_habits[];

/* The table that has the habits of this kind, among others. */
extern const Habit *habits_of(HabitKind kind);

/*
 * Whether the subject, which must not be NULL, triggers the habit.  Matching a
 * regular expression checks for interrupts, and so can raise an error.
 */
extern bool habit_matches(const Habit *habit, const char *subject);

/*
 * The fix of the first habit of this kind that the subject triggers.  NULL if
 * there is none, or if the subject is NULL.
 */
extern const char *habit_fix(HabitKind kind, const char *subject);

/* The fix of the first HABIT_FUNCTION that fits the raw call's name and arguments; or NULL. */
extern const char *habit_fix_for_call(const FuncCall *call);

/* The fix of the first HABIT_ERROR for the error's format, in any language; or NULL. */
extern const char *habit_fix_for_error(const ErrorData *error);

#endif /* GUARD_HABITS_H */
