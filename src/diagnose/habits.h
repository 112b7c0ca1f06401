/*
 * habits.h
 *		What models bring along from other dialects, and the PostgreSQL form of
 *		each.
 *
 * Nothing here needs a transaction.  habit_text.h has the habits that show in the
 * text itself.
 */
#ifndef GUARD_HABITS_H
#define GUARD_HABITS_H

#include "nodes/parsenodes.h"

/* What a habit's trigger is, and so what it is matched against. habits.c has the syntax. */
typedef enum HabitKind
{
	HABIT_FUNCTION, /* names of functions that PostgreSQL lacks, and perhaps their arguments */
	HABIT_BUILTIN,	/* likewise of those that it has, with a bare word that is no column */
	HABIT_WORD,		/* keywords that PostgreSQL takes for columns */
	HABIT_RELATION, /* names of other databases' catalogs */
	HABIT_TYPE,		/* names of types that PostgreSQL lacks */
	HABIT_ERROR		/* the server's message or its format, in English */
} HabitKind;

typedef struct Habit
{
	HabitKind kind;
	const char *trigger;
	const char *fix;
} Habit;

/* Each ends with an entry whose trigger is NULL.  The second has the kind HABIT_ERROR alone. */
extern const Habit name_habits[];
extern const Habit error_habits[];

/* Whether the subject, which must not be NULL, triggers the habit.  A function's name is enough. */
extern bool habit_matches(const Habit *habit, const char *subject);

/*
 * The fix of the first habit of this kind that the subject triggers.  NULL if
 * there is none, or if the subject is NULL.  For a function this tells only that
 * it is another dialect's; habit_fix_for_call() has the fix to show.
 */
extern const char *habit_fix(HabitKind kind, const char *subject);

/* The fix of the first HABIT_FUNCTION that fits the raw call's name and arguments; or NULL. */
extern const char *habit_fix_for_call(const FuncCall *call);

/* The same for a HABIT_BUILTIN.  "word" is the argument that names no column. */
extern const char *habit_fix_for_word(const FuncCall *call, const Node *word);

/* Whether the form in a call's fix takes an argument for a date without casting it. */
extern bool needs_typed_date(const char *fix);

/* Whether some dialect's functions take this word, unquoted, for a unit or a part of a date. */
extern bool is_date_unit(const char *word);

/* The fix of the first HABIT_ERROR for the error's format, in any language; or NULL. */
extern const char *habit_fix_for_error(const ErrorData *error);

/* For the matchers: whether the subject fits one of the alternatives, written as a trigger's. */
extern bool is_among_alternatives(const char *subject, const char *alternatives);

/* For the matchers: the fix, or a palloc'd copy with the value for each mark, such as "<unit>". */
extern const char *fill_in_fix(const char *fix, const char *mark, const char *value);

#endif /* GUARD_HABITS_H */
