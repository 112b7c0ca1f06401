/*
 * excerpt.h
 *		Finds a raw expression in the text that it was parsed from.
 *
 * Nothing here reads a catalog.  Everything checks for interrupts.
 */
#ifndef GUARD_EXCERPT_H
#define GUARD_EXCERPT_H

#include "nodes/nodes.h"

/* Byte offsets into a text.  The end is exclusive, and both are -1 if the place is not known. */
typedef struct Span
{
	int start;
	int end;
} Span;

#define NO_SPAN ((Span){-1, -1})

/* Where the expression stands, without any parentheses round the whole of it. */
extern Span span_of(const char *text, Node *expression);

/* From an offset to the parenthesis that closes the first one after it, as in "f(x)". */
extern Span span_to_closer(const char *text, int start);

/* A palloc'd copy of the span, with one blank for each run of white space and comments. */
extern char *excerpt(const char *text, Span span);

/* Whether an operator or a cast can be written beside the expression with no parentheses. */
extern bool binds_tightly(const Node *expression);

#endif /* GUARD_EXCERPT_H */
