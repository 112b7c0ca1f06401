/*
 * follow.c
 *		The steps by which the policy follows a command: sql/current/35_ddl.sql has them.
 *
 * A database that is still on 1.0 has the same functions, with the same arguments.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "ddl/follow.h"
#include "ddl/step.h"
#include "policy/policy.h"
#include "policy/tables.h"

/*
 * The rename of a schema does not lock the relations in it, so others may be changing
 * them, and its steps always need a subtransaction.
 */
static ErrorData *
run_for(const Change *change, Step *step)
{
	return change->renames_schema ? run_step_sheltered(step) : run_step(step);
}

/* False, after a warning, if any restriction could not be copied. */
static bool
carry_restrictions(Oid owner, const Change *change)
{
	const char *task = "carry the policy's restrictions over";
	Step step = {.owner = owner};
	ListCell *parent;
	bool carried = true;

	foreach(parent, change->former_parents)
	{
		step.sql = "SELECT guard.carry_from_parent($1, $2)";
		step.count = 0;
		add_argument(&step, OIDOID, ObjectIdGetDatum(change->child), false);
		add_argument(&step, OIDOID, ObjectIdGetDatum(lfirst_oid(parent)), false);
		carried &= report_step(run_for(change, &step), task);
	}
	if (change->old_column)
	{
		step.sql = "SELECT guard.carry_from_column($1, $2)";
		add_name(&step, change->old_column);
		add_name(&step, change->new_column);
		return report_step(run_for(change, &step), task);
	}
	if (change->old_schema || change->old_name)
	{
		step.sql = "SELECT guard.carry_from_name($1, $2)";
		add_name(&step, change->old_schema);
		add_name(&step, change->old_name);
		return report_step(run_for(change, &step), task);
	}
	return carried;
}

/* The restrictions go first, in a step of their own, so that a failed GRANT cannot undo them. */
void
follow_change(const Change *change)
{
	Step step = {.sql = "SELECT guard.follow_with_grants($1, $2, $3, $4)",
				 .safety = "SELECT guard.can_grant_at_once($3)",
				 .owner = policy_owner()};
	bool carried;

	if (!OidIsValid(step.owner))
		return;

	/*
	 * This rename may lock rows of guard's tables that another session's DDL needs.  Holding
	 * the policy's lock makes that DDL use a subtransaction, where it gives up waiting.  If
	 * the lock is not free, go on without it rather than delay the rename.
	 */
	if (change->renames_schema)
		(void) try_lock_policy(find_rule_table(), RowExclusiveLock);

	carried = carry_restrictions(step.owner, change);
	if (carried && change->old_column)
		return;

	add_name(&step, change->old_schema);
	add_name(&step, change->old_name);
	add_argument(&step, OIDOID, ObjectIdGetDatum(change->child), !OidIsValid(change->child));
	add_argument(&step, BOOLOID, BoolGetDatum(!carried), false);
	(void) report_step(carried ? run_for(change, &step) : run_step_sheltered(&step),
					   "bring the grants in step with the policy");
}

void
follow_drop(void)
{
	Step step = {.sql = "SELECT guard.forget_dropped()", .owner = policy_owner()};

	if (OidIsValid(step.owner))
		(void) report_step(run_step(&step), "forget what was dropped");
}
