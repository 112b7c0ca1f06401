/*
 * terms.h
 *		The words that a search looks for, and how well a name or a comment matches each.
 */
#ifndef GUARD_TERMS_H
#define GUARD_TERMS_H

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"

#define MAX_TERMS 16

typedef struct Term
{
	List *forms; /* C strings: the word, and then what may be its singular or plural */
	char *root;	 /* every match holds this, once the spaces are taken out */
} Term;

typedef struct Terms
{
	int count;
	Term term[MAX_TERMS];
	bool is_cut; /* there were more words */

	/* The text that is being matched, with and without its spaces. */
	StringInfoData words;
	StringInfoData letters;
} Terms;

/* For each term, from 0 for no match to 100. */
typedef struct Match
{
	uint8 quality[MAX_TERMS];
} Match;

/* Each different word of the text, less those like "the" if there are others. */
extern Terms *parse_terms(const char *text, int length);

/* False if no term matches.  A name matches by parts of words too, and best if all of it does. */
extern bool match_name(Terms *terms, const char *name, Match *match);
extern bool match_comment(Terms *terms, const char *comment, int length, Match *match);

#endif /* GUARD_TERMS_H */
