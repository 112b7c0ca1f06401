/*
 * references.h
 *		Advice on column references that are unknown, ambiguous or ungrouped.
 */
#ifndef GUARD_REFERENCES_H
#define GUARD_REFERENCES_H

#include "diagnose/mistake.h"

/*
 * Adds the fix for the reference that the error points at, if any, and then for each of the
 * first others that is certainly wrong, USING included.  No column that is denied, or shows
 * denied data, is offered in place of an unknown one.  Needs the mistake's policy and outline,
 * reads the catalogs and can raise an error.
 */
extern void advise_on_columns(Mistake *mistake);

#endif /* GUARD_REFERENCES_H */
