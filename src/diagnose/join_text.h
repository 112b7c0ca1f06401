/*
 * join_text.h
 *		Puts paths along the foreign keys into words.
 */
#ifndef GUARD_JOIN_TEXT_H
#define GUARD_JOIN_TEXT_H

#include "advice/paths.h"
#include "diagnose/mistake.h"

/* Where a path's words are to go, and in what form. */
typedef struct Place
{
	Mistake *mistake;
	const Scope *scope;
	bool as_joins; /* or else as conditions */
	JoinType type; /* with which the path's last relation is joined */
} Place;

/* What the query calls the stop, or is to call it. */
extern const char *alias_at_place(const Place *place, const Stop *stop);

/* The source that reads a stop which the path would add; NULL if FROM has none. */
extern const Source *reader_of(const Place *place, const Stop *stop);

/*
 * A List of JoinPaths, not NIL, as SQL followed by any remarks.  Needs the mistake's policy and
 * outline, reads the catalogs and can raise an error.
 */
extern char *paths_in_words(const Place *place, List *paths);

#endif /* GUARD_JOIN_TEXT_H */
