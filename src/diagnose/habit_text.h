/*
 * habit_text.h
 *		Habits that show in the text: what comes wrapped round SQL, stray
 *		characters, and other dialects' syntax.
 *
 * Nothing here needs a transaction.
 */
#ifndef GUARD_HABIT_TEXT_H
#define GUARD_HABIT_TEXT_H

#include "mb/pg_wchar.h"

/*
 * Where a habit's pattern counts.  The server has accepted all that comes before
 * a syntax error, so a pattern that might fit valid SQL must not count there.
 */
typedef enum TextHabitKind
{
	HABIT_WRAPPER, /* at the start of a text that does not begin as SQL */
	HABIT_TRAILER, /* after the SQL, and all from there on is ignored */
	HABIT_MARKUP,  /* anywhere, since it is never valid SQL */
	HABIT_SYNTAX,  /* at a syntax error or after it */
	HABIT_MISREAD, /* likewise, or at another error, as it may parse as something else */
	HABIT_SLIP	   /* only at a syntax error, and if no other habit is there */
} TextHabitKind;

/* As a cue, any character outside ASCII. */
#define NON_ASCII "\x80"

typedef struct TextHabit
{
	TextHabitKind kind;

	/*
	 * Alternatives in lower case, separated by "|".  The pattern is not even compiled
	 * unless the text has one, since the server caches only 32 patterns.
	 */
	const char *cue;

	/*
	 * A regular expression, in which case does not matter unless it begins with (?c).
	 * Only a wrapper's sees inside strings, quoted names and comments.  A wrapper's
	 * first group is the SQL; without one, that is what follows the match.  Another
	 * kind's first group goes into the fix, in lower case, for <word>.
	 */
	const char *pattern;
	const char *fix;
} TextHabit;

/* Ends with an entry whose pattern is NULL. */
extern const TextHabit text_habits[];

/* A text, made ready to be matched with many patterns.  The fields are private. */
typedef struct Haystack
{
	char *folded;	 /* in lower case, with NON_ASCII for each byte outside ASCII */
	pg_wchar *codes; /* each character's, once for each of its bytes, to keep the text's offsets */
	int length;
} Haystack;

/* Offsets into the text.  Each end is exclusive. */
typedef struct HabitMatch
{
	int start;
	int end;
	int group_start; /* -1 if no group took part */
	int group_end;
} HabitMatch;

/* In the current memory context.  The text must be valid in the database's encoding. */
extern Haystack haystack_of(const char *text);

/*
 * Finds the habit's first match that reaches the offset "from", or all but reaches
 * it across white space.  Checks for interrupts, and so can raise an error.
 */
extern bool find_habit(const TextHabit *habit, const Haystack *haystack, int from,
					   HabitMatch *match);

/* The habit's fix for this match. */
extern const char *fix_for_match(const TextHabit *habit, const Haystack *haystack,
								 const HabitMatch *match);

#endif /* GUARD_HABIT_TEXT_H */
