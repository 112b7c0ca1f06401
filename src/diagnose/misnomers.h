/*
 * misnomers.h
 *		Advice on names that the server took for unknown columns, and that are no slip of the pen.
 *
 * Both functions read the catalogs and can raise an error.
 */
#ifndef GUARD_MISNOMERS_H
#define GUARD_MISNOMERS_H

#include "diagnose/mistake.h"

/*
 * For a name that no column in sight has.  True if it is a unit or a type in a call, a JSON key
 * or an alias of the select list.  Then *fix is set, to NULL if the name may be right or the
 * call's own fix covers it.  "is_culprit" says that the server complained of this reference.
 * Needs the mistake's policy and outline.
 */
extern bool is_no_column(Mistake *mistake, const Reference *reference, bool is_culprit,
						 const char **fix);

/* Whether a raw expression, or a List of them, aggregates the rows of its own SELECT. */
extern bool has_aggregate(Node *expression);

#endif /* GUARD_MISNOMERS_H */
