/*
 * filter.h
 *		How a scan's conditions use one column.
 */
#ifndef GUARD_FILTER_H
#define GUARD_FILTER_H

#include "nodes/plannodes.h"

#include "advice/advice.h"

typedef struct Filter
{
	bool bare;	   /* some condition compares the column itself */
	List *wrapped; /* failing that, those that compare a cast or function of it */
} Filter;

extern Filter find_filter(Scan *scan, AttrNumber column);

/* ", as in WHERE ..." with the range that the wrapped conditions mean; may be empty. */
extern const char *filter_as_range(const Filter *filter, const Narrowing *column);

#endif /* GUARD_FILTER_H */
