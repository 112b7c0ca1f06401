/*
 * follow.c
 *		Runs the functions of 35_ddl.sql so that they cannot fail or stall the DDL.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/rel.h"
#include "utils/resowner.h"
#include "utils/syscache.h"

#include "ddl/follow.h"
#include "policy/policy.h"

/* Below deadlock_timeout's default, so that it is guard that gives way in a deadlock. */
#define LOCK_PATIENCE "100ms"

#define MAX_ARGUMENTS 4

typedef struct Step
{
	const char *sql;
	const char *failure;
	int count;
	Oid types[MAX_ARGUMENTS];
	Datum values[MAX_ARGUMENTS];
	char nulls[MAX_ARGUMENTS];
} Step;

static void
add_argument(Step *step, Oid type, Datum value, bool isnull)
{
	Assert(step->count < MAX_ARGUMENTS);
	step->types[step->count] = type;
	step->values[step->count] = value;
	step->nulls[step->count++] = isnull ? 'n' : ' ';
}

static void
add_name(Step *step, const char *name)
{
	add_argument(step, NAMEOID, DirectFunctionCall1(namein, CStringGetDatum(name ? name : "")),
				 !name);
}

/* Waits for no lock: a table that cannot be looked at may have rules. */
static bool
never_had_rules(Oid table)
{
	Relation rules;
	bool empty;

	if (!ConditionalLockRelationOid(table, AccessShareLock))
		return false;
	rules = try_table_open(table, NoLock);
	empty = !rules || RelationGetNumberOfBlocks(rules) == 0;
	if (rules)
		table_close(rules, NoLock);
	UnlockRelationOid(table, AccessShareLock);
	return empty;
}

/* Invalid if there is no policy to keep in step. */
static Oid
policy_owner(void)
{
	Oid table = find_rule_table();
	HeapTuple tuple;
	Oid owner;

	/* In the middle of guard's own scripts its functions may not fit its tables. */
	if (creating_extension && CurrentExtensionObject == get_extension_oid("guard", true))
		return InvalidOid;
	if (!OidIsValid(table) || never_had_rules(table))
		return InvalidOid;

	tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(table));
	if (!HeapTupleIsValid(tuple))
		return InvalidOid;
	owner = ((Form_pg_class) GETSTRUCT(tuple))->relowner;
	ReleaseSysCache(tuple);
	return owner;
}

static void
set_for_step(const char *name, const char *value)
{
	(void) set_config_option(name, value, PGC_SUSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
							 false);
}

/* On an error, the subtransaction's abort restores the user and the settings. */
static void
execute_as(Oid owner, Step *step)
{
	int level = NewGUCNestLevel();
	Oid user;
	int context;

	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(owner, context | SECURITY_LOCAL_USERID_CHANGE);
	set_for_step("search_path", "pg_catalog, pg_temp");
	set_for_step("lock_timeout", LOCK_PATIENCE);
	set_for_step("jit", "off");
	set_for_step("plan_cache_mode", "force_generic_plan");

	SPI_connect();
	if (SPI_execute_with_args(step->sql, step->count, step->types, step->values, step->nulls, false,
							  0) != SPI_OK_SELECT)
		elog(ERROR, "could not execute \"%s\"", step->sql);
	SPI_finish();

	AtEOXact_GUC(true, level);
	SetUserIdAndSecContext(user, context);
}

static bool
attempt_step(Oid owner, Step *step)
{
	MemoryContext memory = CurrentMemoryContext;
	ResourceOwner resources = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		execute_as(owner, step);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(memory);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(memory);
	CurrentResourceOwner = resources;

	if (!error)
		return true;
	if (error->sqlerrcode == ERRCODE_QUERY_CANCELED)
		ReThrowError(error);
	ereport(WARNING, errmsg("guard: could not %s: %s", step->failure, error->message),
			errhint("Check the policy against this change, and apply it again."));
	return false;
}

static bool
carry_restrictions(Oid owner, const Change *change)
{
	Step step = {.failure = "carry the policy's restrictions over"};
	ListCell *parent;
	bool carried = true;

	foreach(parent, change->former_parents)
	{
		step.sql = "SELECT guard.carry_from_parent($1, $2)";
		step.count = 0;
		add_argument(&step, OIDOID, ObjectIdGetDatum(change->child), false);
		add_argument(&step, OIDOID, ObjectIdGetDatum(lfirst_oid(parent)), false);
		carried &= attempt_step(owner, &step);
	}
	if (change->old_column)
	{
		step.sql = "SELECT guard.carry_from_column($1, $2)";
		add_name(&step, change->old_column);
		add_name(&step, change->new_column);
		return attempt_step(owner, &step);
	}
	if (change->old_schema || change->old_name)
	{
		step.sql = "SELECT guard.carry_from_name($1, $2)";
		add_name(&step, change->old_schema);
		add_name(&step, change->old_name);
		return attempt_step(owner, &step);
	}
	return carried;
}

/* Restrictions go first and apart, so that a grant that fails cannot undo them. */
void
follow_change(const Change *change)
{
	Oid owner = policy_owner();
	Step step = {.sql = "SELECT guard.follow_with_grants($1, $2, $3, $4)",
				 .failure = "bring the grants in step with the policy"};
	bool carried;

	if (!OidIsValid(owner))
		return;
	carried = carry_restrictions(owner, change);
	if (carried && change->old_column)
		return;

	add_name(&step, change->old_schema);
	add_name(&step, change->old_name);
	add_argument(&step, OIDOID, ObjectIdGetDatum(change->child), !OidIsValid(change->child));
	add_argument(&step, BOOLOID, BoolGetDatum(!carried), false);
	(void) attempt_step(owner, &step);
}

void
follow_drop(void)
{
	Oid owner = policy_owner();
	Step step = {.sql = "SELECT guard.forget_dropped()", .failure = "forget what was dropped"};

	if (OidIsValid(owner))
		(void) attempt_step(owner, &step);
}
