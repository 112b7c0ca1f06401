/*
 * tables.h
 *		Advice on the names in FROM that do not exist.
 */
#ifndef GUARD_TABLES_H
#define GUARD_TABLES_H

#include "diagnose/mistake.h"

/*
 * Returns the fixes for the outline's first few such names, as C strings.  Where a fix offers
 * just one relation or CTE, the source is changed to be that, so that the mistakes behind it
 * show.  Call it before anything is looked at with sight_from().  Needs the mistake's policy
 * and outline, reads the catalogs and can raise an error.
 */
extern List *resolve_unknown_tables(Mistake *mistake);

#endif /* GUARD_TABLES_H */
