/*
 * shown.h
 *		Which objects a filtered catalog shows.  policy.h's terms hold here too.
 */
#ifndef GUARD_SHOWN_H
#define GUARD_SHOWN_H

#include "catalog/objectaddress.h"

#include "policy/policy.h"

/* What a catalog's row would tell of its object. */
typedef enum RowTest
{
	SHOWS_USAGE,	  /* how a relation is used: it must be allowed */
	SHOWS_PART_USAGE, /* the same, or it is an index or TOAST table of one that is */
	SHOWS_NAME,		  /* that it exists: it must name nothing that the role may not use */
	SHOWS_VALUES	  /* values of a column, or of the columns of a statistics object */
} RowTest;

/* An object of a class that the test knows nothing of is shown. */
extern bool object_is_shown(Policy *policy, RowTest test, ObjectAddress object);

/* Whether the policy has any row fail that test, other than for usage. */
extern bool policy_filters(const Policy *policy, RowTest test);

/* guard.is_shown(), which is object_is_shown() for the guarded role; invalid before version 1.1. */
extern Oid find_row_test(void);

#endif /* GUARD_SHOWN_H */
