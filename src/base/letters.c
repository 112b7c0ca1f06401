/*
 * letters.c
 *		Takes the case and the accents off letters.
 *
 * The server's lower() depends on the locale, and leaves all but ASCII alone under "C".
 * Its Unicode decomposition does not, and separates most letters from their accents.
 */
#include "postgres.h"

#include "catalog/pg_conversion.h"
#include "catalog/pg_namespace.h"
#include "common/unicode_norm.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "base/letters.h"

/* The control character SUB, for bytes that mean nothing in the database's encoding. */
#define UNKNOWN_CHARACTER 0x1A

/* Private code points, for MULE_INTERNAL, which has no conversion. */
#define PRIVATE_PLANE 0xF0000

#define MAX_FOLDED_BYTES 16

typedef enum LetterKind
{
	SEPARATOR,
	ACCENT,
	DIGIT,
	SMALL, /* or of a script without capitals */
	CAPITAL
} LetterKind;

/* The characters, once decomposed, that are not SMALL letters which stand for themselves. */
static const struct
{
	pg_wchar first;
	pg_wchar last;
	LetterKind kind;
	int shift;			  /* to the small letter */
	const char *spelling; /* or what to write for it */
} ranges[] = {
	{0x00, '0' - 1, SEPARATOR},		  {'0', '9', DIGIT},
	{'9' + 1, 'A' - 1, SEPARATOR},	  {'A', 'Z', CAPITAL, 'a' - 'A'},
	{'Z' + 1, 'a' - 1, SEPARATOR},	  {'z' + 1, 0xBF, SEPARATOR},
	{0xC6, 0xC6, CAPITAL, 0, "ae"},	  {0xD0, 0xD0, CAPITAL, 0, "d"},
	{0xD8, 0xD8, CAPITAL, 0, "o"},	  {0xDE, 0xDE, CAPITAL, 0, "th"},
	{0xDF, 0xDF, SMALL, 0, "ss"},	  {0xE6, 0xE6, SMALL, 0, "ae"},
	{0xF0, 0xF0, SMALL, 0, "d"},	  {0xF8, 0xF8, SMALL, 0, "o"},
	{0xFE, 0xFE, SMALL, 0, "th"},	  {0x110, 0x110, CAPITAL, 0, "d"},
	{0x111, 0x111, SMALL, 0, "d"},	  {0x131, 0x131, SMALL, 0, "i"},
	{0x141, 0x141, CAPITAL, 0, "l"},  {0x142, 0x142, SMALL, 0, "l"},
	{0x152, 0x152, CAPITAL, 0, "oe"}, {0x153, 0x153, SMALL, 0, "oe"},
	{0x300, 0x36F, ACCENT},			  {0x391, 0x3A9, CAPITAL, 0x20}, /* Greek */
	{0x3C2, 0x3C2, SMALL, 1},										 /* its final sigma */
	{0x400, 0x40F, CAPITAL, 0x50},									 /* Cyrillic */
	{0x410, 0x42F, CAPITAL, 0x20},	  {0x490, 0x490, CAPITAL, 1},
	{0x531, 0x556, CAPITAL, 0x30}, /* Armenian */
	{0x591, 0x5BD, ACCENT},		   /* Hebrew */
	{0x64B, 0x65F, ACCENT},		   /* Arabic */
	{0x2000, 0x2BFF, SEPARATOR},   /* punctuation and symbols */
	{0x3000, 0x3003, SEPARATOR},	  {0x3008, 0x301F, SEPARATOR},
};

/* What is known of one of the database's characters. */
typedef struct Letter
{
	uint32 bytes; /* as the database writes it */
	pg_wchar code;
	LetterKind kind;
	int length;
	char folded[MAX_FOLDED_BYTES];
} Letter;

/* SQL_ASCII does not say what its bytes mean: they are taken for UTF-8 if they can be. */
static int
character_length(const char *text, int available)
{
	int length;

	if (GetDatabaseEncoding() != PG_SQL_ASCII)
		return Min(pg_mblen(text), available);
	length = pg_encoding_verifymbchar(PG_UTF8, text, available);
	return Max(length, 1);
}

static pg_wchar
code_point(const char *character, int length, uint32 bytes)
{
	int encoding = GetDatabaseEncoding();
	unsigned char utf8[MAX_CONVERSION_GROWTH * MAX_MULTIBYTE_CHAR_LEN + 1] = {0};
	Oid conversion;

	if (!IS_HIGHBIT_SET(*character) || (encoding == PG_SQL_ASCII && length == 1))
		return (unsigned char) *character;
	if (encoding == PG_UTF8 || encoding == PG_SQL_ASCII)
		return utf8_to_unicode(memcpy(utf8, character, length));
	conversion = FindDefaultConversion(PG_CATALOG_NAMESPACE, encoding, PG_UTF8);
	if (!OidIsValid(conversion))
		return PRIVATE_PLANE + (bytes & 0xFFFF);
	if (pg_do_encoding_conversion_buf(conversion, encoding, PG_UTF8, (unsigned char *) character,
									  length, utf8, sizeof(utf8), true) < length)
		return UNKNOWN_CHARACTER;
	return utf8_to_unicode(utf8);
}

/* Adds one character of the letter's decomposition. */
static void
add_part(Letter *letter, pg_wchar code)
{
	unsigned char utf8[MAX_MULTIBYTE_CHAR_LEN + 1] = {0};
	const char *spelling = NULL;
	LetterKind kind = SMALL;

	for (int i = 0; i < lengthof(ranges); i++)
		if (code >= ranges[i].first && code <= ranges[i].last)
		{
			kind = ranges[i].kind;
			spelling = ranges[i].spelling;
			code += ranges[i].shift;
			break;
		}
	if (letter->kind == ACCENT || (letter->kind == SEPARATOR && kind != ACCENT))
		letter->kind = kind;
	if (kind == SEPARATOR || kind == ACCENT)
		return;
	if (!spelling)
		spelling = (char *) unicode_to_utf8(code, utf8);
	if (letter->length + strlen(spelling) < sizeof(letter->folded))
		letter->length = (int) strlcat(letter->folded, spelling, sizeof(letter->folded));
}

static pg_noinline Letter
study_letter(const char *character, int length, uint32 bytes)
{
	Letter letter = {bytes, code_point(character, length, bytes), ACCENT};
	pg_wchar *parts = unicode_normalize(UNICODE_NFKD, (pg_wchar[]){letter.code, 0});

	for (const pg_wchar *part = parts; *part; part++)
		add_part(&letter, *part);
	pfree(parts);
	return letter;
}

/* Moves the cursor past a character.  The result is good until the next call. */
static inline const Letter *
next_letter(const char **cursor, const char *end)
{
	/* A search reads millions of characters, but few different ones. */
	static Letter known[2039];
	const char *character = *cursor;
	uint32 bytes = (unsigned char) *character;
	int length = 1;
	Letter *letter = &known[bytes];

	if (IS_HIGHBIT_SET(bytes))
	{
		length = character_length(character, (int) (end - character));
		for (int i = 1; i < length; i++)
			bytes = bytes << 8 | (unsigned char) character[i];
		letter = &known[bytes % lengthof(known)];
	}
	if (unlikely(letter->bytes != bytes))
		*letter = study_letter(character, length, bytes);
	*cursor += length;
	return letter;
}

/* Two small letters, so that "IPAddress" has two words and "IPs" one. */
static bool
continues_small(const char *text, const char *end)
{
	int count = 0;

	while (text < end && count < 2)
	{
		LetterKind kind = next_letter(&text, end)->kind;

		if (kind != SMALL && kind != ACCENT)
			return false;
		count += kind == SMALL;
	}
	return count == 2;
}

static inline bool
begins_word(LetterKind last, LetterKind kind, const char *rest, const char *end)
{
	if (last == CAPITAL)
		return kind == CAPITAL ? continues_small(rest, end) : kind != SMALL;
	return last != kind && last != SEPARATOR;
}

void
fold_words(const char *text, int length, StringInfo words)
{
	const char *end = text + length;
	LetterKind last = SEPARATOR;
	char *out;

	resetStringInfo(words);
	enlargeStringInfo(words, (length + 1) * MAX_FOLDED_BYTES);
	out = words->data;
	while (text < end)
	{
		const char *start = text;
		const Letter *letter;

		/* Most characters only carry on a word. */
		if (last == SMALL && *text >= 'a' && *text <= 'z')
		{
			*out++ = *text++;
			continue;
		}
		letter = next_letter(&text, end);
		if (letter->kind == ACCENT)
			continue;
		if (begins_word(last, letter->kind, text, end))
			*out++ = ' ';

		/* Looking ahead may have put another letter in its place. */
		if (last == CAPITAL)
			letter = next_letter(&start, end);
		memcpy(out, letter->folded, MAX_FOLDED_BYTES);
		out += letter->length;
		last = letter->kind;
	}
	if (last != SEPARATOR)
		*out++ = ' ';
	*out = '\0';
	words->len = (int) (out - words->data);
}

char *
on_one_line(const char *text)
{
	const char *end = text + strlen(text);
	StringInfoData line;

	initStringInfo(&line);
	while (text < end)
	{
		const char *start = text;
		pg_wchar code = next_letter(&text, end)->code;

		CHECK_FOR_INTERRUPTS();
		if (code < ' ' || (code >= 0x7F && code <= 0x9F) || code == 0x2028 || code == 0x2029)
			appendStringInfoChar(&line, ' ');
		else
			appendBinaryStringInfo(&line, start, (int) (text - start));
	}
	return line.data;
}
