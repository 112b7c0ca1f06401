/*
 * elsewhere.h
 *		Finds the allowed relations that have a column which the query's own lack.
 */
#ifndef GUARD_ELSEWHERE_H
#define GUARD_ELSEWHERE_H

#include "diagnose/mistake.h"

/*
 * The OIDs of those that are not in the reference's sight.  Needs the mistake's policy and
 * outline, and can raise an error.  The first call scans all of pg_attribute.
 */
extern List *other_relations_with(Mistake *mistake, const Reference *reference);

/* The fix that names them and says how to join the nearest, or NULL.  As above. */
extern const char *offer_other_relation(Mistake *mistake, const Reference *reference);

#endif /* GUARD_ELSEWHERE_H */
