/*
 * sides.h
 *		What the two sides of a comparison belong to.
 *
 * Everything here needs the mistake's policy and outline, reads the catalogs and can
 * raise an error.
 */
#ifndef GUARD_SIDES_H
#define GUARD_SIDES_H

#include "diagnose/visible.h"

/* A FROM clause with more gets no advice on joins. */
#define MAX_JOINED_SOURCES 64

/* The two groups of Sources that an equality is to join.  NIL if it is not known. */
typedef struct Sides
{
	List *own;
	List *other; /* the same List if something else joins them too */
} Sides;

/* The column that the reference names, or misspells only in case; NULL if there is none. */
extern const Visible *column_named(Mistake *mistake, const Reference *reference);

/* The source that the reference's qualifier names; NULL without either. */
extern const Source *source_named(Mistake *mistake, const Reference *reference);

/* The same, or without a qualifier, the source that has the column. */
extern const Source *source_of(Mistake *mistake, const Reference *reference);

/* For a reference that has a counterpart. */
extern Sides sides_of(Mistake *mistake, const Reference *reference);

/*
 * The part of a Sight from the reference's scope that could take its place.  It leaves out each
 * column that would be compared with itself, or with which a join would no longer join its sides.
 */
extern Sight sight_in_place_of(Mistake *mistake, const Reference *reference, Sight sight);

#endif /* GUARD_SIDES_H */
