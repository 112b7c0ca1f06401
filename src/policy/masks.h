/*
 * masks.h
 *		A column's mask, made ready for use.  policy.h's terms hold here too.
 */
#ifndef GUARD_MASKS_H
#define GUARD_MASKS_H

#include "nodes/nodes.h"

#include "base/mask.h"
#include "policy/policy.h"

/* One mask on one column.  It belongs to the policy. */
struct Mask
{
	MaskKind kind;
	const char *text;
	Oid type; /* the column's, or that domain's base type */
	int32 typmod;
	Oid collation;
	const char *fault; /* why it cannot be applied, which denies the column; or NULL */

	/* For MASK_EXPRESSION, once ready_mask() has found no fault. */
	Node *expression;
	bool is_parallel_safe;
};

/*
 * The mask of a column that is among the verdict's masked_columns, with any fault
 * found.  An expression is analyzed in a subtransaction, so this must not be called
 * while an error is being handled.  In parallel mode its fault is raised.
 */
extern const Mask *ready_mask(const RelationVerdict *verdict, AttrNumber column);

/* The fault of a column's mask, as far as it has been found; NULL if there is none, or no mask. */
extern const char *mask_fault(const RelationVerdict *verdict, AttrNumber column);

/*
 * Analyzes a mask's expression over VALUE, as a superuser and under "search_path",
 * whatever the session's settings.  Raises an error if it does not parse or fit.
 */
extern Node *analyze_mask(const Mask *mask, const char *search_path);

/* The format of a fault.  It takes the result of types_for_mask(), and the column's type. */
#define MASK_MISFIT "it is for %s, but the column is of type %s"

/* The path that a stored mask is read under. */
#define MASK_SEARCH_PATH "pg_catalog, pg_temp"

/* UTC, by the one name that needs no file. */
#define MASK_TIME_ZONE "GMT"

/* The database's key for MASK_HASH, or NULL if it has none.  It belongs to the policy. */
extern const bytea *mask_key(Policy *policy);

/*
 * The function that applies the mask: guard.hashed(), guard.masked(), or where that is not safe
 * in a parallel worker, guard.masked_serially().  Invalid before version 1.1.
 */
extern Oid find_mask_function(const Mask *mask);
extern Oid find_hash_function(void);
/* Each takes the value, its relation and its column. */
#define MASK_ARGUMENTS 3

#endif /* GUARD_MASKS_H */
