/*
 * qualifiers.h
 *		Advice on qualifiers that name nothing in FROM.
 *
 * Everything here needs the mistake's policy and outline, reads the catalogs and can
 * raise an error.
 */
#ifndef GUARD_QUALIFIERS_H
#define GUARD_QUALIFIERS_H

#include "diagnose/visible.h"

/*
 * Changes the outline to what the query will be once its qualifiers are mended, so that the
 * mistakes behind them can be found.  A table's name becomes its alias, with a fix added to
 * mistake->table_fixes.  A relation that FROM lacks becomes a Source that "is_missing".
 */
extern void resolve_qualifiers(Mistake *mistake);

/* Adds the fix that joins each of those Sources. */
extern void advise_on_missing_sources(Mistake *mistake);

/* The part of the Sight that a qualifier which is still unknown could be meant for. */
extern Sight sight_for_qualifier(Mistake *mistake, const Reference *reference, Sight sight);

/* The last resort for such a qualifier, or NULL. */
extern const char *fix_qualifier(const Reference *reference, const Sight *all);

#endif /* GUARD_QUALIFIERS_H */
