/*
 * check_lists.h
 *		The values that CHECK constraints confine a column to.
 */
#ifndef GUARD_CHECK_LISTS_H
#define GUARD_CHECK_LISTS_H

#include "policy/policy.h"

/* The conditions of the validated checks that hold for all that a read of the relation gives. */
extern List *relation_checks(Oid relid);

/*
 * The Consts of a list that the column must be in, by those checks or its domain's.  NIL if
 * there is none.  The caller must see to it that the column is not masked.
 */
extern List *listed_values(List *checks, const Column *column);

#endif /* GUARD_CHECK_LISTS_H */
