/*
 * survey.h
 *		The repairs that one pass over a text's expressions has come to.
 *
 * Expressions nest, and so can their mistakes.  A repair of the outer one takes in
 * those within it, so that all the fixes together can be applied as they are written.
 */
#ifndef GUARD_SURVEY_H
#define GUARD_SURVEY_H

#include "diagnose/excerpt.h"
#include "diagnose/inference.h"

/* New text for a stretch of the old. */
typedef struct Edit
{
	Span span;
	const char *text;
} Edit;

typedef struct Survey
{
	Inference inference;

	/* What is being examined, for the repairs that are added meanwhile. */
	int location;
	bool is_culprit; /* it is what the server complained of */

	List *repairs; /* its items are private to survey.c */
} Survey;

/* Adds the fix "for old write new, remark".  The remark may be NULL. */
extern void add_replacement(Survey *survey, Edit edit, const char *remark);

/* Adds a fix in other words, and returns true; or returns false if they are NULL. */
extern bool add_advice(Survey *survey, const char *words);

/* The span as it reads after a List of Edits, and after the replacements outside those. */
extern char *repaired_text(const Survey *survey, Span span, List *edits);

/* The same without the replacements. */
extern char *edited_text(const char *text, Span span, List *edits);

/* The fixes for the culprit, or else for the rest, as C strings in the text's order. */
extern List *fixes_of(const Survey *survey, bool for_culprit);

#endif /* GUARD_SURVEY_H */
