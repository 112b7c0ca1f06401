/*
 * pattern.h
 *		The patterns that guard.describe() takes.
 */
#ifndef GUARD_PATTERN_H
#define GUARD_PATTERN_H

#include "nodes/pg_list.h"
#include "utils/array.h"

#include "policy/policy.h"

/*
 * An ObjectName for each item of a list, which is written as in a rule but with the schema
 * optional.  NIL for an empty one.  A bad item raises an error that ends with "other_way".
 */
extern List *parse_patterns(const char *list, const char *other_way);
extern List *parse_pattern_array(ArrayType *array, const char *other_way);

/*
 * The AllowedRelations that any pattern matches, in their order.  Adds to *unmatched each
 * pattern that matches none, as a C string.
 */
extern List *relations_matching(Policy *policy, List *patterns, List **unmatched);

#endif /* GUARD_PATTERN_H */
