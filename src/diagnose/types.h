/*
 * types.h
 *		Advice on operators, calls and values whose types do not fit.
 */
#ifndef GUARD_TYPES_H
#define GUARD_TYPES_H

#include "diagnose/mistake.h"

/*
 * Adds the fix for the error, if it is about types or is known by its message.  Returns the
 * fixes for other places whose types certainly do not fit, as C strings, for the caller to add
 * in their turn.  With an outline it reads the catalogs.  Can raise an error.
 */
extern List *advise_on_types(Mistake *mistake);

#endif /* GUARD_TYPES_H */
