/*
 * rows.h
 *		The rows of guard.rule as PolicyRules.  For policy/ only.
 */
#ifndef GUARD_ROWS_H
#define GUARD_ROWS_H

#include "utils/relcache.h"

#include "policy/rules.h"

/* The leading columns of guard.rule, which later versions may only add to. */
enum
{
	COLUMN_ROLE,
	COLUMN_KIND,
	COLUMN_SCHEMA,
	COLUMN_NAME,
	COLUMN_WILDCARD,
	COLUMN_COLUMN,
	COLUMN_USE_INSTEAD,
	COLUMN_OBJECT,
	NUM_COLUMNS
};

/* A mask's text.  Version 1.0's table lacks this column, and has no rule that needs it. */
#define COLUMN_MASK 12

/*
 * Opens what find_rule_table() gave, waiting for an AccessShareLock.  NULL, with no
 * lock held, if the OID is invalid, or the table is gone or has other leading columns.
 */
extern Relation open_rule_table(Oid relid);

/* Whether a row, given as its leading columns, is a rule of one of the named roles. */
extern bool row_belongs_to(const Datum *values, List *role_names);

/*
 * A row as a rule, wholly in the current memory context.  Only the leading columns are
 * read, and a mask's own.  Raises an error for a kind that this library does not know.
 */
extern PolicyRule *rule_from_row(const Datum *values, const bool *nulls, int count);

/* Whether both patterns of a wildcard rule match.  The name is all that is looked at. */
extern bool wildcard_matches(const PolicyRule *rule, const char *schema, const char *name);

/*
 * The allow and deny rules of the named roles that match a name, exact ones first, or
 * NIL.  They come from the table's indexes, on the terms of policy/tables.h, so the
 * time grows only with the number of wildcards.  Rules of other kinds are passed over,
 * unknown ones too.  The result is in the current memory context.
 */
extern List *look_up_access_rules(Relation table, List *role_names, const char *schema,
								  const char *name);

#endif /* GUARD_ROWS_H */
