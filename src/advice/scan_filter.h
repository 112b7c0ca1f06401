/*
 * scan_filter.h
 *		How a scan's conditions use one column.
 */
#ifndef GUARD_SCAN_FILTER_H
#define GUARD_SCAN_FILTER_H

#include "nodes/plannodes.h"

#include "advice/period.h"

/* How the agent's own conditions compare the column with values.  A later one prevails. */
typedef enum ColumnUse
{
	USE_NONE,
	USE_COMPUTED, /* through a column that a view computes from it */
	USE_WRAPPED,  /* inside a cast or function */
	USE_BARE
} ColumnUse;

typedef struct ScanFilter
{
	ColumnUse use;

	/* Unless the use is bare, a filter on the bare column is to take the place of these. */
	List *replaced;	   /* their locations */
	Period equivalent; /* selects the same rows; ALL_TIME if that is not certain */

	Period period;	   /* what all the conditions leave, a view's included, as far as is known */
	bool is_vague;	   /* one of them has bounds that are not known */
	bool is_scattered; /* an OR or a list picks values here and there */
	bool is_pinned;	   /* to one value or to NULL, so that a further filter keeps all or nothing */
} ScanFilter;

/*
 * Looks at the scan's own conditions and its index's.  "column" is an attribute number of
 * the scanned table, and "type" its type.  "written" is as in origin.h.  With "evaluate", a value
 * such as current_date - 7 is worked out, which runs its functions as the planner did.  Reads
 * the catalogs, and can raise an error.
 */
extern ScanFilter find_scan_filter(Scan *scan, AttrNumber column, Oid type, Bitmapset *written,
								   bool evaluate);

#endif /* GUARD_SCAN_FILTER_H */
