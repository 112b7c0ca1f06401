/*
 * foresight.h
 *		Judges the rules for which an outline is enough, when parse analysis has failed.
 *
 * Both functions need the mistake's policy and outline, and add to the check's problems.  They
 * read the catalogs and can raise an error.  In a long text they examine only the first names.
 */
#ifndef GUARD_FORESIGHT_H
#define GUARD_FORESIGHT_H

#include "check/check.h"
#include "diagnose/mistake.h"

/*
 * Only the relations, which is all that a sketch is good for.  Fills in mistake->relations.
 * A forbidden source is changed to the relation that its fix offers, if there is just one.
 */
extern void foresee_relations(Mistake *mistake, Check *check);

/* The same, and then the statement's kind, denied columns, filters, functions and the LIMIT. */
extern void foresee_refusals(Mistake *mistake, Check *check);

#endif /* GUARD_FORESIGHT_H */
