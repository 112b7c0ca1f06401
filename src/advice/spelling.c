/*
 * spelling.c
 *		Measures how alike two names are.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/varlena.h"

#include "advice/spelling.h"

/* These two are inline because a search calls them for every column in the database. */
static inline char
lower(char c)
{
	return (char) (c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static inline bool
is_letter(char c)
{
	return (lower(c) >= 'a' && lower(c) <= 'z') || (c >= '0' && c <= '9') || IS_HIGHBIT_SET(c);
}

/* Leaves out case and punctuation, which is where most wrong names differ. */
static int
bare_letters(const char *name, char *letters)
{
	int length = 0;

	for (const char *end = name + pg_mbcliplen(name, strlen(name), NAMEDATALEN - 1); name < end;
		 name++)
		if (is_letter(*name))
			letters[length++] = lower(*name);
	letters[length] = '\0';
	return length;
}

bool
same_letters(const char *a, const char *b)
{
	for (;; a++, b++)
	{
		while (*a && !is_letter(*a))
			a++;
		while (*b && !is_letter(*b))
			b++;
		if (!*a || lower(*a) != lower(*b))
			return !*a && !*b;
	}
}

bool
is_bare_id(const char *name)
{
	return same_letters(name, "id");
}

static bool
differ_by_swap(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a && *b && a[0] == b[1] && a[1] == b[0] && strcmp(a + 2, b + 2) == 0;
}

/* As "categories" is of "category". */
static bool
is_plural_in_ies(const char *plural, const char *singular)
{
	while (*plural && *plural == *singular)
		plural++, singular++;
	return strcmp(plural, "ies") == 0 && strcmp(singular, "y") == 0;
}

int
unlikeness(const char *typed, const char *real)
{
	char a[NAMEDATALEN];
	char b[NAMEDATALEN];
	int a_length;
	int b_length;
	int shorter;
	int tolerated;

	if (strcmp(typed, real) == 0)
		return UNLIKE_NOT_AT_ALL;
	a_length = bare_letters(typed, a);
	b_length = bare_letters(real, b);
	shorter = Min(a_length, b_length);
	if (shorter > 0 && strcmp(a, b) == 0)
		return UNLIKE_IN_CASE;
	if (shorter >= 3 && (differ_by_swap(a, b) || is_plural_in_ies(a, b) || is_plural_in_ies(b, a)))
		return UNLIKE_BY_ONE_SLIP;

	/* A slip of the pen: one edit in four letters, three at most. */
	tolerated = Min(Max(a_length, b_length) / 4, 3);
	if (tolerated > 0 && abs(a_length - b_length) <= tolerated)
	{
		int edits =
			varstr_levenshtein_less_equal(a, a_length, b, b_length, 1, 1, 1, tolerated, true);

		if (edits <= tolerated)
			return UNLIKE_IN_CASE + edits;
	}

	/* One name holds the other, as "customer_name" does "name".  That ranks below any slip. */
	if (shorter >= 3 && (a_length < b_length ? strstr(b, a) : strstr(a, b)))
		return 10 + abs(a_length - b_length);
	return MAX_UNLIKENESS + 1;
}
