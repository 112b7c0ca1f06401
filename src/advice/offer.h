/*
 * offer.h
 *		Chooses the relations and columns that a fix may offer.
 *
 * A fix must not lead the agent round the policy.  So it never offers what is
 * forbidden, and avoids what is allowed but shows data that is denied elsewhere.
 *
 * A function that takes a Policy reads the catalogs, so it needs a live
 * transaction and can raise an error.  Results are constants or are in the current
 * memory context.
 */
#ifndef GUARD_OFFER_H
#define GUARD_OFFER_H

#include "policy/policy.h"

/* The relation's name as a query must write it, quoted where necessary. */
extern char *allowed_name(const AllowedRelation *relation);

/* Whether the exposure lists this column's name, whatever its case and punctuation. */
extern bool column_is_exposed(const Exposure *exposure, const char *name);

/* The Columns of usable_columns(), less those that show a denied one; NIL if none is left. */
extern List *columns_to_offer(Policy *policy, Oid relid);

/* False for InvalidOid, and for a catalog. */
extern bool is_allowed(Policy *policy, Oid relid);

/* For a name that does not exist: the OIDs of the allowed relations spelled most like it. */
extern List *relations_named_like(Policy *policy, const char *name);

/* The nearest denied one that has an allowed use_instead; invalid if none is within "worst". */
extern Oid replaced_named_like(Policy *policy, const char *name, int worst);

/* The policy's substitute, or else an allowed parent, or else those named like it; or NIL. */
extern List *relations_in_place_of(Policy *policy, const RelationVerdict *forbidden);

/* The fix that names the first few of those, or for NIL, what is allowed at all.  Never NULL. */
extern const char *offer_relations(Policy *policy, List *relations);

/* The fix for a forbidden relation, from relations_in_place_of().  Never NULL. */
extern const char *advise_other_relation(Policy *policy, const RelationVerdict *forbidden);

#endif /* GUARD_OFFER_H */
