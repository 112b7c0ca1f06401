/*
 * narrowing.h
 *		Finds the columns that would narrow a scan, as the agent can name them.
 *
 * These functions read the catalogs and the definitions of views, so they need a
 * live transaction and can raise an error.  They take AccessShareLock on each view
 * while they read it.
 */
#ifndef GUARD_NARROWING_H
#define GUARD_NARROWING_H

#include "nodes/parsenodes.h"

#include "policy/policy.h"

/* A column on which a filter would spare most of a scan. */
typedef struct Narrowing
{
	Oid relid;			 /* the relation that the query names */
	const char *column;	 /* its column, unquoted */
	const char *stored;	 /* the name of that column in the table beneath */
	const char *purpose; /* "indexed" or "partitioning"; NULL for any other */
	const char *leader;	 /* if it is not first in its index, the stored name of the one that is */
	Oid type;
	bool is_fenced; /* a LIMIT or the like in a view may keep a filter from reaching the table */
	bool is_merged; /* a UNION in a view adds the values of other tables */
} Narrowing;

/*
 * The Narrowings of a table that the query reads through the relation "through",
 * which may be the table itself: its partition keys and the columns of each valid
 * index that is not partial, the likeliest first.  A column is left out if it is
 * denied, shows denied data, or does not appear unchanged in "through".  NIL if
 * there is none, or if the table cannot be locked at once.  The result is in the
 * current memory context.
 */
extern List *narrowing_columns(Policy *policy, Oid table, Oid through);

/* The same followed by some of the other columns, which spare only the work above the scan. */
extern List *filterable_columns(Policy *policy, Oid table, Oid through);

/*
 * Which of "named", a List of OIDs, the query reads the table through: the table
 * itself if it is listed, or else the first view over it at any depth.  InvalidOid
 * if there is none.
 */
extern Oid named_relation_over(Oid table, List *named);

/* A copy of the view's definition, or NULL if the relation is no view. */
extern Query *view_query(Oid relid);

#endif /* GUARD_NARROWING_H */
