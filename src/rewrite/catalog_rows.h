/*
 * catalog_rows.h
 *		Hides the rows of a catalog that are about what the policy does not allow.
 */
#ifndef GUARD_CATALOG_ROWS_H
#define GUARD_CATALOG_ROWS_H

#include "nodes/parsenodes.h"

#include "policy/policy.h"

/*
 * Edits in place a query whose views have been expanded.  Beneath a view of the DBA's
 * only columns' values are hidden.  Does nothing if the extension lacks the function that
 * tests a row, so the checks must refuse a catalog that needs it.
 */
extern void filter_catalog_rows(Policy *policy, Query *query);

#endif /* GUARD_CATALOG_ROWS_H */
