/*
 * signatures.h
 *		The functions that allow_function rules cover, for guard.describe().
 */
#ifndef GUARD_SIGNATURES_H
#define GUARD_SIGNATURES_H

#include "lib/stringinfo.h"

#include "policy/policy.h"

/*
 * Appends a section with a line for each that a query can call, or nothing.  Those that
 * match one of the patterns come first, and those past max_bytes are only counted.
 */
extern void append_signatures(StringInfo text, Policy *policy, List *patterns, int max_bytes);

#endif /* GUARD_SIGNATURES_H */
