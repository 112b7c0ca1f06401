/*
 * text.c
 *		Small helpers for the texts that guard writes.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"

#include "base/text.h"

const char *
shorten(const char *text, int max_bytes)
{
	int length = strnlen(text, max_bytes + MAX_MULTIBYTE_CHAR_LEN);

	if (length <= max_bytes)
		return text;
	return psprintf("%.*s...", pg_mbcliplen(text, length, max_bytes - 3), text);
}

char *
cut_with_mark(const char *text, int max_bytes)
{
	if (strnlen(text, max_bytes + 1) <= max_bytes)
		return pstrdup(text);
	return psprintf("%.*s" CUT_MARK,
					pg_mbcliplen(text, max_bytes, max_bytes - (int) strlen(CUT_MARK)), text);
}

char *
escape_non_ascii(const char *text)
{
	StringInfoData ascii;

	initStringInfo(&ascii);
	for (const char *end = text + strlen(text); text < end; text += pg_mblen(text))
		if (!IS_HIGHBIT_SET(*text))
			appendStringInfoChar(&ascii, *text);
		else if (GetDatabaseEncoding() == PG_UTF8 && pg_mblen(text) <= Min(3, end - text))
			appendStringInfo(&ascii, "\\u%04x", utf8_to_unicode((const unsigned char *) text));
		else
			appendStringInfoChar(&ascii, '?');
	return ascii.data;
}

List *
with_word(List *words, const char *word)
{
	ListCell *cell;

	foreach(cell, words)
		if (strcmp(lfirst(cell), word) == 0)
			return words;
	return lappend(words, unconstify(char *, word));
}

int
compare_texts(const ListCell *a, const ListCell *b)
{
	return strcmp(lfirst(a), lfirst(b));
}
