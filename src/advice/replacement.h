/*
 * replacement.h
 *		What else must change when a query reads one relation in place of another.
 *
 * offer.h's terms hold here too.
 */
#ifndef GUARD_REPLACEMENT_H
#define GUARD_REPLACEMENT_H

#include "advice/outline.h"
#include "base/problem.h"
#include "policy/policy.h"

/* Whether the reference is surely to the source, if that has such a column. */
extern bool is_directed_at(const Reference *reference, const Source *source);

/* The item of the select list, other than its own, whose alias the reference has; or NULL. */
extern const ResTarget *output_named_by(const Reference *reference);

/*
 * For a source that is to read what has this name, which may be NULL.  If columns are qualified by
 * the old one, returns the words to end a fix with.  Otherwise it changes the source's alias, if
 * that was only its name, and the result is empty.
 */
extern const char *rename_source(const Outline *outline, Source *source, const char *name);

typedef struct Replacement
{
	Oid relid;	   /* invalid unless the fix offers just one relation */
	List *lacking; /* the References to columns that it does not have */
} Replacement;

/* If the problem is a forbidden relation, adds to its fix what the query must change with it. */
extern Replacement explain_replacement(Policy *policy, const Outline *outline, Problem *problem);

#endif /* GUARD_REPLACEMENT_H */
