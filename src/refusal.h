/*
 * refusal.h
 *		Turns problems into the error that the client reads.
 *
 * "source" is the text that the problems' locations refer to, or NULL if the
 * client never saw that text.
 */
#ifndef GUARD_REFUSAL_H
#define GUARD_REFUSAL_H

#include "problem.h"

/* The problems as sentences that stand alone, within about 1,000 bytes. */
extern char *refusal_message(List *problems);

/* Appends the problems as a JSON array. */
extern void append_problems_json(StringInfo json, List *problems, const char *source);

/* Puts the refusal in place of what an error said. */
extern void word_refusal(ErrorData *error, List *problems, const char *source);

extern void refuse(List *problems, const char *source) pg_attribute_cold;

/* At most max_bytes of the text, cut at a character boundary and marked if cut. */
extern const char *shorten(const char *text, int max_bytes);

#endif /* GUARD_REFUSAL_H */
