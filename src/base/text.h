/*
 * text.h
 *		Small helpers for the texts that guard writes.
 */
#ifndef GUARD_TEXT_H
#define GUARD_TEXT_H

/* Ends a text that is longer than the trace or an error has room for. */
#define CUT_MARK "... [cut]"

/* At most max_bytes of the text, cut at a character boundary and marked if cut. */
extern const char *shorten(const char *text, int max_bytes);

/* A copy of the same, with CUT_MARK for the mark. */
extern char *cut_with_mark(const char *text, int max_bytes);

/* With \uXXXX as in JSON, or else a question mark, for each other character. */
extern char *escape_non_ascii(const char *text);

#endif /* GUARD_TEXT_H */
