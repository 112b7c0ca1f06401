/*
 * syntax.h
 *		Advice from the text alone, for when there is no tree or it misleads.
 */
#ifndef GUARD_SYNTAX_H
#define GUARD_SYNTAX_H

#include "diagnose/mistake.h"

/*
 * Adds the fixes for wrappers, markup, prose, another dialect's syntax, missing
 * quotes and misplaced clauses that show in the text near the error.  If the text
 * is so garbled that an outline of it would mislead, returns what to sketch instead:
 * the text, or a copy with what surrounds the SQL blanked out.  Otherwise NULL.
 * Needs no outline, and reads the catalogs only if mistake->relations has any.
 * Can raise an error.
 */
extern const char *advise_on_text(Mistake *mistake);

#endif /* GUARD_SYNTAX_H */
