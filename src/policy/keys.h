/*
 * keys.h
 *		The foreign keys, and the columns through which a role can follow them.
 *
 * policy.h's terms hold here too.
 */
#ifndef GUARD_KEYS_H
#define GUARD_KEYS_H

#include "policy/policy.h"

typedef struct KeyEnd
{
	Oid table;
	List *columns; /* attribute numbers, in the key's order */
} KeyEnd;

typedef struct ForeignKey
{
	KeyEnd child;
	KeyEnd parent;
} ForeignKey;

/* Every ForeignKey of the database, whatever the policy, but not a partition's copy of one. */
extern List *foreign_keys(void);

/* A relation's column, and the table's column that it is or shows unchanged. */
typedef struct Origin
{
	const Column *column;
	Oid table;
	AttrNumber number;
} Origin;

/* An Origin for each of these Columns of the relation that has one, through any views. */
extern List *column_origins(Oid relid, List *columns);

/* Whether the two compare equal where their real values do, as they need not under a mask. */
extern bool columns_can_join(const Column *a, const Column *b);

#endif /* GUARD_KEYS_H */
