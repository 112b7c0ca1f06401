/*
 * habit_text.c
 *		Matches a text with the patterns of text_habits.c.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "miscadmin.h"
#include "regex/regex.h"
#include "utils/builtins.h"

#include "diagnose/habit_text.h"
#include "diagnose/habits.h"

/* How far before an offset a match may start and still be found to reach it. */
#define MAX_REACH 200

/*
 * The Unicode code point of a character outside ASCII.  Converting other encodings
 * takes the catalogs, so their characters pass for part of a name.
 */
static pg_wchar
code_point_at(const char *character)
{
	if (GetDatabaseEncoding() == PG_UTF8)
		return utf8_to_unicode((const unsigned char *) character);
	if (GetDatabaseEncoding() == PG_LATIN1)
		return (unsigned char) *character;
	return '_';
}

Haystack
haystack_of(const char *text)
{
	int length = (int) strlen(text);
	Haystack haystack = {palloc0(length + 1), palloc0((length + 1) * sizeof(pg_wchar)), length};

	for (int i = 0; i < length;)
	{
		bool is_ascii = !IS_HIGHBIT_SET(text[i]);
		int end =
			is_ascii ? i + 1 : Min(i + pg_encoding_mblen(GetDatabaseEncoding(), text + i), length);
		pg_wchar code = is_ascii ? (pg_wchar) text[i] : code_point_at(text + i);

		for (; i < end; i++)
		{
			haystack.codes[i] = code;
			haystack.folded[i] = (char) (is_ascii ? pg_ascii_tolower(text[i]) : NON_ASCII[0]);
		}
	}
	return haystack;
}

static bool
has_cue(const TextHabit *habit, const char *folded)
{
	char *cues = pstrdup(habit->cue);
	char *position = NULL;
	char *cue = strtok_r(cues, "|", &position);
	bool is_found;

	while (cue && !strstr(folded, cue))
		cue = strtok_r(NULL, "|", &position);
	is_found = cue != NULL;
	pfree(cues);
	return is_found;
}

bool
find_habit(const TextHabit *habit, const Haystack *haystack, int from, HabitMatch *match)
{
	int start = Max(0, from - MAX_REACH);
	regex_t *pattern;

	if (!has_cue(habit, haystack->folded + start))
		return false;
	pattern = RE_compile_and_cache(cstring_to_text(habit->pattern), REG_ADVANCED | REG_ICASE,
								   C_COLLATION_OID);
	while (start < haystack->length)
	{
		regmatch_t found[2];
		int status = pg_regexec(pattern, haystack->codes, haystack->length, start, NULL,
								lengthof(found), found, 0);

		/* Before 16 an interrupt only makes the search fail. */
		CHECK_FOR_INTERRUPTS();
		if (status != REG_OKAY)
			return false;
		*match = (HabitMatch){(int) found[0].rm_so, (int) found[0].rm_eo, (int) found[1].rm_so,
							  (int) found[1].rm_eo};
		if (match->end + (int) strspn(haystack->folded + match->end, " \t\r\n") >= from)
			return true;
		start = match->start + 1;
	}
	return false;
}

const char *
fix_for_match(const TextHabit *habit, const Haystack *haystack, const HabitMatch *match)
{
	if (match->group_start < 0)
		return habit->fix;
	return fill_in_fix(
		habit->fix, "<word>",
		pnstrdup(haystack->folded + match->group_start, match->group_end - match->group_start));
}
