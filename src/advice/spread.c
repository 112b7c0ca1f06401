/*
 * spread.c
 *		How a column's values are spread, going by the planner's statistics.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "catalog/pg_statistic.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "advice/spread.h"

/* About so many common values, and as many buckets, are taken from all the tables together. */
#define MAX_STRETCHES 10000

typedef struct ColumnStatistics
{
	double rows;
	double null_share;
	AttStatsSlot common;
	AttStatsSlot histogram;
} ColumnStatistics;

/* All zeros if there are none. */
static ColumnStatistics
read_statistics(Oid table, const Narrowing *column)
{
	ColumnStatistics statistics = {0};
	HeapTuple class = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(table));
	HeapTuple tuple;

	CHECK_FOR_INTERRUPTS();

	/* TRUNCATE resets this number, but leaves the columns' statistics. */
	if (!class || ((Form_pg_class) GETSTRUCT(class))->reltuples <= 0)
		return statistics;
	tuple = SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(table),
							Int16GetDatum(get_attnum(table, column->stored)), BoolGetDatum(false));
	if (!tuple)
		return statistics;
	statistics.rows = ((Form_pg_class) GETSTRUCT(class))->reltuples;
	statistics.null_share = ((Form_pg_statistic) GETSTRUCT(tuple))->stanullfrac;
	(void) get_attstatsslot(&statistics.common, tuple, STATISTIC_KIND_MCV, InvalidOid,
							ATTSTATSSLOT_VALUES | ATTSTATSSLOT_NUMBERS);
	(void) get_attstatsslot(&statistics.histogram, tuple, STATISTIC_KIND_HISTOGRAM, InvalidOid,
							ATTSTATSSLOT_VALUES);
	ReleaseSysCache(tuple);
	return statistics;
}

Const *
typical_value(List *tables, const Narrowing *column)
{
	Oid type = getBaseType(column->type);
	ListCell *cell;

	foreach(cell, tables)
	{
		ColumnStatistics statistics = read_statistics(lfirst_oid(cell), column);
		const AttStatsSlot *slot =
			statistics.histogram.nvalues > 0 ? &statistics.histogram : &statistics.common;

		if (slot->nvalues > 0)
			return makeConst(type, -1, get_typcollation(type), get_typlen(type),
							 slot->values[slot->nvalues / 2], false, get_typbyval(type));
	}
	return NULL;
}

typedef struct Collection
{
	Oid type;
	Period period;
	int max_per_table;
	List *stretches;
} Collection;

static void
add_stretch(Collection *collection, Datum first, Datum last, double rows)
{
	Stretch stretch = {.rows = rows};

	if (moment_of(first, collection->type, &stretch.first) &&
		moment_of(last, collection->type, &stretch.last) &&
		stretch.first < collection->period.end && stretch.last >= collection->period.start)
		collection->stretches = lappend(collection->stretches,
										memcpy(palloc(sizeof(stretch)), &stretch, sizeof(stretch)));
}

static void
add_stretches(Collection *collection, const ColumnStatistics *statistics)
{
	const AttStatsSlot *common = &statistics->common;
	const Datum *bounds = statistics->histogram.values;
	int buckets = statistics->histogram.nvalues - 1;
	int step = buckets / collection->max_per_table + 1;
	double share_left = 1 - statistics->null_share;

	for (int i = 0; i < Min(common->nvalues, collection->max_per_table); i++)
	{
		add_stretch(collection, common->values[i], common->values[i],
					common->numbers[i] * statistics->rows);
		share_left -= common->numbers[i];
	}
	for (int from = 0; from < buckets; from += step)
	{
		int to = Min(from + step, buckets);

		add_stretch(collection, bounds[from], bounds[to],
					share_left * statistics->rows * (to - from) / buckets);
	}
}

static double
duration_of(const Stretch *stretch)
{
	return (double) (stretch->last - stretch->first + 1);
}

static int
compare_densities(const ListCell *a, const ListCell *b)
{
	const Stretch *left = lfirst(a);
	const Stretch *right = lfirst(b);
	double difference = right->rows / duration_of(right) - left->rows / duration_of(left);

	return (difference > 0) - (difference < 0);
}

List *
stretches_within(List *tables, const Narrowing *column, Period period)
{
	Collection collection = {getBaseType(column->type), period,
							 MAX_STRETCHES / Max(list_length(tables), 1) + 1};
	ListCell *cell;

	foreach(cell, tables)
	{
		ColumnStatistics statistics = read_statistics(lfirst_oid(cell), column);

		add_stretches(&collection, &statistics);
		free_attstatsslot(&statistics.common);
		free_attstatsslot(&statistics.histogram);
	}
	list_sort(collection.stretches, compare_densities);
	return collection.stretches;
}

double
rows_within(List *stretches, Period period)
{
	double rows = 0;
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	foreach(cell, stretches)
	{
		const Stretch *stretch = lfirst(cell);
		Period shared = overlap_of(period, (Period){stretch->first, stretch->last + 1});

		if (shared.start < shared.end)
			rows += stretch->rows * (double) (shared.end - shared.start) / duration_of(stretch);
	}
	return rows;
}
