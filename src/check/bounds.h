/*
 * bounds.h
 *		What a filter says about a column.  For the rule filter_required only.
 */
#ifndef GUARD_BOUNDS_H
#define GUARD_BOUNDS_H

#include "nodes/parsenodes.h"

/*
 * AND unites these bits and OR intersects them, so "a < 1 OR a >= 1" is left
 * with no bound.  A column with either bound is narrowed.
 */
typedef int Bounds;

#define UNBOUNDED 0
#define BOUND_BELOW 0x01
#define BOUND_ABOVE 0x02
#define BOUND_BOTH (BOUND_BELOW | BOUND_ABOVE)
#define BOUND_NOT_NULL 0x04
#define BOUND_ALL (BOUND_BOTH | BOUND_NOT_NULL)

/* comparison.c */

/* The bounds that "column operator value" sets, or with "commuted", "value operator column". */
extern Bounds comparison_bounds(Oid opno, Node *value, bool commuted, bool negated);

/* Without the casts that keep values in their order. */
extern Node *without_casts(Node *node);

/* The elements of an array that is written out; otherwise the expression alone. */
extern List *array_elements(Node *array);

/* bounds.c */

/* A column of one reference to a relation. */
typedef struct RequiredFilter
{
	const RangeTblEntry *entry;
	AttrNumber column;
} RequiredFilter;

/* Gives the attribute numbers of a relation's columns that need a filter. */
typedef List *(*FilterColumns)(Oid relid, void *arg);

/* The RequiredFilters, at any level, that the query lacks. */
extern List *missing_filters(Query *query, FilterColumns filter_columns, void *arg);

#endif /* GUARD_BOUNDS_H */
