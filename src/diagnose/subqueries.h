/*
 * subqueries.h
 *		Advice on names that another part of the query has, out of the reference's sight.
 *
 * The functions that take a Mistake need its policy and outline, read the catalogs and can
 * raise an error.  Each returns a fix, or NULL.
 */
#ifndef GUARD_SUBQUERIES_H
#define GUARD_SUBQUERIES_H

#include "diagnose/visible.h"

/* The query of this name in a WITH that the scope could read; or NULL. */
extern const Source *cte_in_sight(const Scope *scope, const char *name);

/* For a source that needs LATERAL, or another place in FROM. */
extern const char *fix_out_of_sight(Mistake *mistake, const Reference *reference);

/* For a column that one of the Sight's subqueries reads, and does not select under that name. */
extern const char *offer_from_subquery(Mistake *mistake, const Reference *reference,
									   const Sight *sight);

/* For the name of a WITH query that FROM does not read, or of one of its columns. */
extern const char *offer_from_cte(Mistake *mistake, const Reference *reference);

#endif /* GUARD_SUBQUERIES_H */
