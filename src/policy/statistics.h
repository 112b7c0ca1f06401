/*
 * statistics.h
 *		What ANALYZE found in a relation, as far as the role may know it.
 *
 * policy.h's terms hold here too, but privileges are checked.  No user's code is run.
 *
 * Statistics are shown only if the role could read every row that they were drawn from,
 * and could read the column plainly.  They are a sample, as old as the last ANALYZE.
 */
#ifndef GUARD_STATISTICS_H
#define GUARD_STATISTICS_H

#include "catalog/pg_type.h"
#include "utils/date.h"

#include "policy/policy.h"

typedef struct Statistics Statistics;

/*
 * The statistics behind an allowed table, with its partitions or children, or behind a view
 * that shows every row of one.  NULL if there are none, or if any of the rows may be hidden.
 * The functions below take NULL, and then know nothing.
 */
extern const Statistics *visible_statistics(Policy *policy, Oid relid);

/* Negative if it is not known. */
extern double estimated_rows(const Statistics *statistics);

/* The days of the least and the greatest finite value; of a timestamptz, in the session's zone. */
typedef struct DateRange
{
	DateADT first;
	DateADT last;
} DateRange;

/* False if the column is no date or timestamp, or its range is not known or may not be shown. */
extern bool sampled_date_range(const Statistics *statistics, AttrNumber column, DateRange *range);

/* Whether a query writes the type's values without quotes. */
#define is_plain_number(type) \
	((type) == INT2OID || (type) == INT4OID || (type) == INT8OID || (type) == NUMERICOID)

/*
 * The values of a column of texts or of repeated numbers, as sorted C strings without quotes.
 * NIL if it has more than max_values, or they are not known or may not be shown.  Sets
 * *has_others if ANALYZE counted values that it did not keep.
 */
extern List *sampled_values(const Statistics *statistics, AttrNumber column, int max_values,
							bool *has_others);

#endif /* GUARD_STATISTICS_H */
