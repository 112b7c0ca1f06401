/*
 * visible.h
 *		The columns that are in sight at some place in a text.
 */
#ifndef GUARD_VISIBLE_H
#define GUARD_VISIBLE_H

#include "diagnose/mistake.h"

/* A column that a reference could mean.  A denied column is never one. */
typedef struct Visible
{
	const Source *source;
	const char *name; /* unquoted, after any column alias */
	Oid type;		  /* invalid if it is not known */
	bool is_exposed;  /* it shows a denied column, so it is not to be offered */
} Visible;

typedef struct Sight
{
	List *columns; /* of Visible, the innermost scope's first */
	List *sources; /* of Source, in the same order */
	bool is_whole; /* false if some source's columns cannot be known */
	bool is_cut;   /* there was too much to follow, and both lists are NIL */
} Sight;

/*
 * What is in sight from a scope, the scopes around it included.  With a qualifier,
 * it is only the innermost source of that name, and both lists are NIL if there is
 * none.  The lists are kept in the mistake for later calls, and must not be
 * changed.  Needs the mistake's policy and outline, reads the catalogs and can
 * raise an error.
 */
extern Sight sight_from(Mistake *mistake, const Scope *scope, const char *qualifier);

/* Only this source's columns, wherever it stands.  As above. */
extern Sight sight_of(Mistake *mistake, const Source *source);

/* For when the outline's sources have changed. */
extern void forget_sights(Mistake *mistake);

/* The innermost column of just this name in what sight_from() gives; or NULL. */
extern const Visible *column_in_sight(Mistake *mistake, const Scope *scope, const char *qualifier,
									  const char *name);

/* The Visibles that are spelled most like the name; NIL if their unlikeness() exceeds "worst". */
extern List *nearest_columns(const Sight *sight, const char *name, int worst);

/*
 * The column as the query must write it, palloc'd.  With "qualified" it has its
 * source's alias, if there is one, as in s."Sales Target".
 */
extern char *visible_spelling(const Visible *column, bool qualified);

/*
 * What a fix calls the source: its relation's name from the catalogs, or else its
 * alias, or else "the subquery".  The result must not be changed or freed.
 */
extern const char *source_name(const Source *source);

#endif /* GUARD_VISIBLE_H */
