/*
 * text.h
 *		Small helpers for the texts that guard writes.
 */
#ifndef GUARD_TEXT_H
#define GUARD_TEXT_H

#include "nodes/pg_list.h"

/* Ends a text that is longer than the trace or an error has room for. */
#define CUT_MARK "... [cut]"

/* At most max_bytes of the text, cut at a character boundary and marked if cut. */
extern const char *shorten(const char *text, int max_bytes);

/* A copy of the same, with CUT_MARK for the mark. */
extern char *cut_with_mark(const char *text, int max_bytes);

/* With \uXXXX as in JSON, or else a question mark, for each other character. */
extern char *escape_non_ascii(const char *text);

/* Appends the word, unless the list has it. */
extern List *with_word(List *words, const char *word);

/* For list_sort(). */
extern int compare_texts(const ListCell *a, const ListCell *b);

#endif /* GUARD_TEXT_H */
