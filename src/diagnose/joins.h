/*
 * joins.h
 *		Advice on what to join on, from the foreign keys.
 *
 * Everything here needs the mistake's policy and outline, reads the catalogs and can
 * raise an error.
 */
#ifndef GUARD_JOINS_H
#define GUARD_JOINS_H

#include "diagnose/visible.h"

/*
 * The columns in sight that could take the reference's place.  If it is one side of
 * "a.x = b.y", that leaves out each with which the equality would no longer join a to b.
 */
extern Sight sight_in_place_of(Mistake *mistake, const Reference *reference);

/*
 * If the reference is one side of all that joins two tables, the foreign keys' way; else NULL.
 * With a fix, both sides are added to mistake->settled.
 */
extern const char *fix_join_condition(Mistake *mistake, const Reference *reference);

/* Adds the same if the server found no "=" for the types of a join's two columns. */
extern void advise_on_mismatched_join(Mistake *mistake);

/* Adds the same for each USING that names a column which one side lacks. */
extern void advise_on_using(Mistake *mistake);

/*
 * How to join the nearest of some relations to the reference's FROM clause, as words to end a
 * fix with; empty if no keys lead there, or the way has been told.  Moves that relation to the
 * front of the List of OIDs.
 */
extern const char *way_to_join(Mistake *mistake, const Reference *reference, List **relations);

#endif /* GUARD_JOINS_H */
