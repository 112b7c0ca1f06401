/*
 * terms.c
 *		Matches a search's words with those of names and comments.
 */
#include "postgres.h"

#include "common/string.h"
#include "mb/pg_wchar.h"

#include "agent/terms.h"
#include "base/letters.h"
#include "base/names.h"

/* Only this much of a search's text, or of a comment, is read. */
#define MAX_TEXT_BYTES 4096

/* How well a term matches. */
#define WHOLE_WORD 100
#define START_OF_WORD 60
#define PART_OF_WORD 40 /* or the word is short for the term, as "cust" is */

/* The fewest letters that count as a word's start, and as a part. */
#define MIN_START 3
#define MIN_PART 4

/* The share of a name's quality that depends on how much of it the terms cover. */
#define COVERAGE_PERCENT 30

static const char *const fillers[] = {
	"all",	 "an",	"and",	"any",	"are",	"as",	 "be",	  "been",  "by",	 "da",	 "das",
	"de",	 "del", "did",	"do",	"does", "dos",	 "each",  "el",	   "em",	 "en",	 "for",
	"from",	 "had", "has",	"have", "how",	"in",	 "is",	  "its",   "la",	 "las",	 "los",
	"many",	 "me",	"much", "of",	"on",	"or",	 "para",  "per",   "please", "por",	 "quais",
	"qual",	 "que", "than", "that", "the",	"their", "them",  "there", "these",	 "they", "this",
	"those", "to",	"was",	"we",	"were", "what",	 "which", "who",   "whose",	 "with", NULL};

/* Of English, Portuguese and Spanish, without accents. */
static const struct
{
	const char *singular;
	const char *plural;
} endings[] = {{"", "s"},	  {"y", "ies"}, {"s", "ses"},  {"x", "xes"},  {"h", "hes"},
			   {"o", "oes"},  {"r", "res"}, {"l", "les"},  {"n", "nes"},  {"d", "des"},
			   {"z", "zes"},  {"z", "ces"}, {"ao", "oes"}, {"ao", "aes"}, {"al", "ais"},
			   {"el", "eis"}, {"em", "ens"}};

static bool
is_filler(const char *word)
{
	return name_is_listed(word, fillers) || (word[1] == '\0' && word[0] >= 'a');
}

static void
add_form(Term *term, const char *ending, const char *other)
{
	const char *word = linitial(term->forms);
	int stem = (int) (strlen(word) - strlen(ending));
	char *form;

	/* A stem may be as short as two letters, so that "ids" finds "id". */
	if (stem < 2 || !pg_str_endswith(word, ending))
		return;
	form = psprintf("%.*s%s", stem, word, other);
	term->forms = lappend(term->forms, form);
	while (strncmp(form, term->root, strlen(term->root)) != 0)
		term->root[strlen(term->root) - 1] = '\0';
}

static void
add_term(Terms *terms, char *word)
{
	Term *term;

	for (int i = 0; i < terms->count; i++)
		if (strcmp(linitial(terms->term[i].forms), word) == 0)
			return;
	if (terms->count == MAX_TERMS)
	{
		terms->is_cut = true;
		return;
	}
	term = &terms->term[terms->count++];
	*term = (Term){list_make1(word), pnstrdup(word, MIN_PART)};
	for (int i = 0; i < lengthof(endings); i++)
	{
		add_form(term, endings[i].singular, endings[i].plural);
		add_form(term, endings[i].plural, endings[i].singular);
	}
}

static void
read_text(Terms *terms, const char *text, int length)
{
	char *letter;

	if (length > MAX_TEXT_BYTES)
		length = pg_mbcliplen(text, length, MAX_TEXT_BYTES);
	fold_words(text, length, &terms->words);
	enlargeStringInfo(&terms->letters, terms->words.len);
	letter = terms->letters.data;
	for (const char *at = terms->words.data; *at; at++)
	{
		*letter = *at;
		letter += *at != ' ';
	}
	*letter = '\0';
}

Terms *
parse_terms(const char *text, int length)
{
	Terms *terms = palloc0(sizeof(Terms));

	initStringInfo(&terms->words);
	initStringInfo(&terms->letters);
	read_text(terms, text, length);
	terms->is_cut = length > MAX_TEXT_BYTES;
	for (int pass = 0; pass < 2 && terms->count == 0; pass++)
		for (const char *at = terms->words.data; *at; at = strchr(at, ' ') + 1)
		{
			char *word = pnstrdup(at, strcspn(at, " "));

			if (pass > 0 || !is_filler(word))
				add_term(terms, word);
		}
	return terms;
}

/* Whether the form is the word at "at", or that and the next ones run together. */
static bool
spells(const char *at, const char *form)
{
	for (; *form; form++, at++)
	{
		at += *at == ' ';
		if (*at != *form)
			return false;
	}
	return *at == ' ';
}

/* Sets *covered to the number of bytes that matched. */
static int
quality_of(const Terms *terms, const Term *term, bool is_name, int *covered)
{
	const char *word = linitial(term->forms);
	int length = (int) strlen(word);
	int best = 0;
	ListCell *cell;

	*covered = 0;
	if (!strstr(terms->letters.data, term->root))
		return 0;
	for (const char *at = terms->words.data; *at; at = strchr(at, ' ') + 1)
	{
		int size;

		if (*at != *word)
			continue;
		size = (int) (strchr(at, ' ') - at);
		foreach(cell, term->forms)
		{
			const char *form = lfirst(cell);
			int form_length = (int) strlen(form);
			int quality = 0;

			if (spells(at, form))
			{
				*covered = form_length;
				return WHOLE_WORD;
			}
			if (form_length >= (form == word ? MIN_START : MIN_PART) &&
				strncmp(at, form, form_length) == 0)
				quality = START_OF_WORD;
			else if (is_name && size >= MIN_PART && strncmp(at, word, size) == 0)
				quality = PART_OF_WORD;
			if (quality > best)
			{
				best = quality;
				*covered = Min(size, form_length);
			}
		}
	}

	/* Names are often run together, and Chinese and Japanese have no spaces at all. */
	foreach(cell, best == 0 && (is_name || IS_HIGHBIT_SET(*word)) ? term->forms : NIL)
		if (strlen(lfirst(cell)) >= (IS_HIGHBIT_SET(*word) ? MIN_START : MIN_PART) &&
			strstr(terms->words.data, lfirst(cell)))
		{
			*covered = length;
			return PART_OF_WORD;
		}
	return best;
}

/* Returns the number of bytes that matched. */
static int
match_text(Terms *terms, const char *text, int length, bool is_name, Match *match)
{
	int total = 0;

	read_text(terms, text, length);
	for (int i = 0; i < terms->count; i++)
	{
		int covered;

		match->quality[i] = quality_of(terms, &terms->term[i], is_name, &covered);
		total += covered;
	}
	return total;
}

bool
match_name(Terms *terms, const char *name, Match *match)
{
	int covered = match_text(terms, name, (int) strlen(name), true, match);
	int letters;
	int percent;

	if (covered == 0)
		return false;
	letters = (int) strlen(terms->letters.data);
	percent = 100 - COVERAGE_PERCENT + COVERAGE_PERCENT * Min(covered, letters) / letters;
	for (int i = 0; i < terms->count; i++)
		match->quality[i] = match->quality[i] * percent / 100;
	return true;
}

bool
match_comment(Terms *terms, const char *comment, int length, Match *match)
{
	return match_text(terms, comment, length, false, match) > 0;
}
