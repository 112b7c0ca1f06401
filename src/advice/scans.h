/*
 * scans.h
 *		Words the filter that would make a plan read less.
 *
 * plan.h's terms hold here too.
 */
#ifndef GUARD_SCANS_H
#define GUARD_SCANS_H

#include "advice/plan.h"

/* The query that is being advised on. */
typedef struct Refused
{
	Policy *policy;
	List *named;
	Trials *trials;		/* may be NULL */
	Bitmapset *written; /* as in origin.h */
} Refused;

/* All the scans of one table, its partitions' included. */
typedef struct TableScans
{
	Oid table;
	List *parts; /* OIDs of the relations that are scanned */
	Cost cost;
	Scan *biggest;
	Oid biggest_relid;
} TableScans;

/*
 * Blames the first of a List of TableScans, which has the costliest first.  The advice is
 * general, and has no object, if that is not notable or the query names nothing over it.
 */
extern PlanAdvice advise_on_scans(const Refused *refused, List *tables, Cost notable);

/* A fix that filters the view on one of the table's columns; NULL if none would help. */
extern const char *filter_for_view(const Refused *refused, const TableScans *scans, Oid view);

#endif /* GUARD_SCANS_H */
