/*
 * ranking.h
 *		Finds the allowed relations that best match a search's terms.
 */
#ifndef GUARD_RANKING_H
#define GUARD_RANKING_H

#include "agent/terms.h"
#include "policy/policy.h"

/* Matches are counted only until there are more than this. */
#define MAX_COUNTED 100

typedef struct Found
{
	const AllowedRelation *relation;
	List *columns; /* the usable Columns that match, the best first */
} Found;

typedef struct Ranking
{
	List *best; /* of Found, the best first */
	int count;	/* of the relations that match */
} Ranking;

/*
 * Nothing in the result depends on a forbidden relation or a denied column.  Scans
 * pg_attribute and pg_description, and locks none of the user's relations.
 */
extern Ranking rank_relations(Policy *policy, Terms *terms, int max_best);

#endif /* GUARD_RANKING_H */
