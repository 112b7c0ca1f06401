/*
 * follow.h
 *		Runs the install script's functions that keep the policy in step with DDL.
 */
#ifndef GUARD_FOLLOW_H
#define GUARD_FOLLOW_H

#include "nodes/pg_list.h"

/*
 * What a command did, as far as pg_event_trigger_ddl_commands() cannot tell.  A field
 * that does not apply is zero, so all are for a command that only creates.
 */
typedef struct Change
{
	const char *old_schema; /* of what was moved, or the old name of a renamed schema */
	const char *old_name;	/* of a renamed relation */
	const char *old_column; /* a renamed column's two names */
	const char *new_column;
	bool renames_schema;  /* rather than moving something out of old_schema */
	Oid child;			  /* the relation that gained or lost a parent */
	List *former_parents; /* OIDs of those that it lost */
} Change;

/*
 * These two run SQL as the owner of guard.rule, and do nothing in a database that has no
 * policy.  They write guard's tables, and keep those locks until the transaction ends.
 * A failure is a WARNING and the command goes on, on the terms of run_step().
 */

/*
 * Copies the restrictions to a relation's or column's new name, or to a child that has left
 * its parent, and then brings the grants in step.  If a restriction cannot be copied, guard's
 * grants on the affected relations are taken back.  Call it from ddl_command_end.
 */
extern void follow_change(const Change *change);

/* For sql_drop: deletes the derived rules and the record of grants of what was dropped. */
extern void follow_drop(void);

#endif /* GUARD_FOLLOW_H */
