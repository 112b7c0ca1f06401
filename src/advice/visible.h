/*
 * visible.h
 *		The columns that are in sight at some place in a text.
 */
#ifndef GUARD_VISIBLE_H
#define GUARD_VISIBLE_H

#include "advice/mistake.h"

typedef struct Visible
{
	const Source *source;
	const char *name;
} Visible;

typedef struct Sight
{
	List *columns; /* of Visible, the innermost scope's first */
	List *sources; /* likewise */
	bool is_whole; /* false if some source's columns cannot be known */
} Sight;

/* Of a scope and all those around it; with a qualifier, only of the source that it names. */
extern Sight sight_from(const Mistake *mistake, const Scope *scope, const char *qualifier);

/* The scope of a subquery's or a CTE's first SELECT. */
extern const Scope *scope_within(const Mistake *mistake, const Source *source);

/* As the query must write it, as in s."Sales Target". */
extern char *visible_spelling(const Visible *column, bool qualified);

/* Its relation's name, or else its alias. */
extern const char *source_name(const Source *source);

#endif /* GUARD_VISIBLE_H */
