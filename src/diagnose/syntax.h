/*
 * syntax.h
 *		Advice from the text alone, for when there is no tree or it misleads.
 */
#ifndef GUARD_SYNTAX_H
#define GUARD_SYNTAX_H

#include "diagnose/mistake.h"

/*
 * Adds the fixes for wrappers, markup, prose, another dialect's syntax, missing
 * quotes and misplaced clauses that show in the text near the error.  Returns true
 * if the text is so garbled that its parse tree, if it has one, would mislead.
 * Needs no outline, and reads the catalogs only if mistake->relations has any.
 * Can raise an error.
 */
extern bool advise_on_text(Mistake *mistake);

#endif /* GUARD_SYNTAX_H */
