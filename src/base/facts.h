/*
 * facts.h
 *		What the checks learn of a query, for the stages that follow them.
 */
#ifndef GUARD_FACTS_H
#define GUARD_FACTS_H

#include "access/attnum.h"

#include "base/settings.h"

typedef enum QueryKind
{
	QUERY_HOUSEKEEPING, /* only connection functions */
	QUERY_PING,			/* SELECT 1, or one of guard's agent functions */
	QUERY_CATALOG,
	QUERY_DATA
} QueryKind;

/* What the later stages need to know of a query as it was written. */
typedef struct Facts
{
	QueryKind kind;
	int flags;
	int64 limit;	 /* the outermost LIMIT, or NO_LIMIT */
	List *relations; /* OIDs, as named, before views are expanded */
	List *watched;	 /* OIDs of extension functions that passed by default */
	List *findings;	 /* the Problems that audit mode let pass */
	List *masked;	 /* the MaskedReads, three numbers for each */
} Facts;

/* A masked column that the query reads, and a parameter that it is compared with, or 0. */
typedef struct MaskedRead
{
	Oid relid;
	AttrNumber column;
	int parameter;
} MaskedRead;

#define num_masked_reads(facts) (list_length((facts)->masked) / 3)

static inline MaskedRead
masked_read_at(const Facts *facts, int i)
{
	const ListCell *cells = list_nth_cell(facts->masked, 3 * i);

	return (MaskedRead){cells[0].oid_value, (AttrNumber) cells[1].oid_value,
						(int) cells[2].oid_value};
}

static inline void
add_masked_read(Facts *facts, MaskedRead read)
{
	facts->masked =
		list_concat(facts->masked, list_make3_oid(read.relid, read.column, read.parameter));
}

#define FACT_BOUNDED 0x01		 /* at most guard.max_rows, by its LIMIT or its shape */
#define FACT_COMPUTED_LIMIT 0x02 /* a LIMIT that only planning can work out */
#define FACT_BOUND_SETTING 0x04	 /* set_config() with a parameter for the name */
#define FACT_VOUCHED 0x08		 /* runs code that the DBA vouches for */
#define FACT_WATCHED_SQL 0x10	 /* a watched function is written in SQL */
#define FACT_SETS 0x20			 /* changes a setting */
#define FACT_HIGHEST_LIMIT 0x40	 /* bounded by a LIMIT of guard.max_rows, perhaps an inner one */
#define FACT_SETS_SEALED 0x80	 /* changes a setting that a request id seals */
#define FACT_SETS_ID 0x100		 /* sets guard.request_id */
#define FACT_SETS_BRIEFLY 0x200	 /* SET LOCAL or RESET, which leave no value behind */
#define FACT_HOLDS_CURSOR 0x400
#define FACT_FILTERED_CATALOG 0x800
#define FACT_HIDDEN_ROWS 0x1000	  /* under guard.strict: row security or a barrier hides rows */
#define FACT_TABLE_COPY 0x2000	  /* COPY relation TO, which has no place for a LIMIT */
#define FACT_QUOTES_VALUES 0x4000 /* an error as it runs could show a protected value */
#define FACT_PARAMETERS 0x8000	  /* it has some, such as $1 */

/* What stands for the facts of work that nobody judged, such as a vouched function's cursor. */
static const Facts unjudged_facts = {QUERY_DATA, FACT_VOUCHED, NO_LIMIT};

#endif /* GUARD_FACTS_H */
