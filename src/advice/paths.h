/*
 * paths.h
 *		Finds how the foreign keys join one allowed relation to another.
 *
 * A path uses only relations and columns that a fix may offer.  A view takes part through
 * the columns that it shows unchanged.  offer.h's terms hold here too.
 */
#ifndef GUARD_PATHS_H
#define GUARD_PATHS_H

#include "policy/policy.h"

typedef struct KeyMap KeyMap;

/* A relation on a path. */
typedef struct Stop
{
	Oid relid;
	const char *alias; /* what the query calls it; NULL if the query must add it */
	const char *hint;  /* a column that a path had better use, or NULL */
	bool is_named;	   /* the query asked for this end, and the others are only joined to it */
	bool is_optional;  /* it is on the side of an outer join that may be NULL */

	/* Private to paths.c */
	List *origins;
	List *tables;	/* OIDs of those that it is or shows */
	bool is_parent; /* of another of the starts, or of the goals */
} Stop;

typedef struct Hop
{
	const Stop *from;
	const Stop *to;
	List *from_columns; /* of Column */
	List *to_columns;
	bool is_to_parent;

	/* Private to paths.c */
	const struct ForeignKey *key;
	bool is_blocked; /* the role may not follow the key */
} Hop;

typedef struct JoinPath
{
	List *hops;
	bool fans_out; /* it goes up to a parent and down again, and so pairs many rows with many */
} JoinPath;

/* Scans pg_constraint. */
extern KeyMap *read_key_map(Policy *policy);

extern Stop *make_stop(Oid relid, const char *alias);

/*
 * The best JoinPaths from any of the first Stops to any of the others, neither NIL; several if they
 * are equally good.  NIL if there is none of four hops or fewer, or only several that fan out, or
 * if the policy closes a better one.
 */
extern List *best_paths(KeyMap *map, List *starts, List *goals);

/* Whether the stop's hint is a column at either end of some foreign key. */
extern bool hints_at_key(KeyMap *map, Stop *stop);

/* The one column of "to" that a foreign key pairs with the hint of "from"; else NULL. */
extern const Column *partner_in_key(KeyMap *map, Stop *from, Stop *to);

/*
 * The one best path between two Lists of relations' OIDs as conditions, in the relations' own
 * names, for when the query's aliases are not known.  NULL if there is none, or several.
 */
extern const char *keys_between(Policy *policy, List *left, List *right);

#endif /* GUARD_PATHS_H */
