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
 * If the reference is one side of all that joins two tables, the foreign keys' way; else NULL.
 * With a fix, both sides are added to mistake->settled.
 */
extern const char *fix_join_condition(Mistake *mistake, const Reference *reference);

/*
 * For one side of an equality: the column of its source that a foreign key pairs with the other
 * side; else NULL.
 */
extern const Visible *key_opposite(Mistake *mistake, const Reference *reference);

/* Adds the foreign keys' way if the server found no "=" for the types of a join's two columns. */
extern void advise_on_mismatched_join(Mistake *mistake);

/* Adds the foreign keys' way for each USING that names a column which one side lacks. */
extern void advise_on_using(Mistake *mistake);

/* The name under which an earlier fix has added the relation to the scope's FROM; or NULL. */
extern const char *alias_of_added(const Mistake *mistake, const Scope *scope, Oid relid);

/*
 * How to join the nearest of some relations to the reference's FROM clause, as words to end a
 * fix with; empty if no keys lead there.  Moves that relation to the front of the List of OIDs.
 */
extern const char *way_to_join(Mistake *mistake, const Reference *reference, List **relations);

#endif /* GUARD_JOINS_H */
