/*
 * spelling.h
 *		Measures how alike two names are.
 *
 * Nothing here reads a catalog or returns memory.
 */
#ifndef GUARD_SPELLING_H
#define GUARD_SPELLING_H

/* Values of unlikeness().  A slip is a wrong, missing or extra letter, a swap, or a plural. */
#define UNLIKE_NOT_AT_ALL 0 /* the same bytes */
#define UNLIKE_IN_CASE 1	/* they differ only in case or punctuation */
#define UNLIKE_BY_ONE_SLIP 2
#define UNLIKE_BY_SLIPS 4  /* by three at most */
#define MAX_UNLIKENESS 100 /* up to here, one name is a part of the other */

/*
 * How unlike two names are: the lower, the more alike, and above MAX_UNLIKENESS if
 * they are unrelated.  Short names are allowed fewer slips than long ones.  Only
 * as much of each is compared as an identifier can hold.
 */
extern int unlikeness(const char *typed, const char *real);

/*
 * Whether the names are equal apart from punctuation and the case of ASCII
 * letters.  Much cheaper than unlikeness(), for a search of many names.
 */
extern bool same_letters(const char *a, const char *b);

/* Whether the name means something else in each table that has it. */
extern bool is_bare_id(const char *name);

#endif /* GUARD_SPELLING_H */
