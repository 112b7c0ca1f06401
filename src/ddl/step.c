/*
 * step.c
 *		Runs guard's SQL functions so that they cannot fail or stall the DDL.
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
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/resowner.h"
#include "utils/syscache.h"

#include "ddl/step.h"
#include "policy/extension.h"
#include "policy/policy.h"
#include "policy/tables.h"

/* Below deadlock_timeout's default, so that it is guard that gives way in a deadlock. */
#define LOCK_PATIENCE "100ms"

void
add_argument(Step *step, Oid type, Datum value, bool isnull)
{
	Assert(step->count < MAX_STEP_ARGUMENTS);
	step->types[step->count] = type;
	step->values[step->count] = value;
	step->nulls[step->count++] = isnull ? 'n' : ' ';
}

void
add_name(Step *step, const char *name)
{
	add_argument(step, NAMEOID, DirectFunctionCall1(namein, CStringGetDatum(name ? name : "")),
				 !name);
}

/* True if guard.rule has no pages.  False, rather than a wait, if somebody has it locked. */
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

Oid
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

/*
 * Runs SQL as the step's owner, with the step's arguments, and returns whether it gave
 * true.  After an error it is the abort that restores the user and the settings.
 */
static bool
execute(Step *step, const char *sql, const char *lock_timeout)
{
	int level = NewGUCNestLevel();
	bool answer = false;
	bool isnull;
	Oid user;
	int context;

	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(step->owner, context | SECURITY_LOCAL_USERID_CHANGE);
	set_for_step("search_path", "pg_catalog, pg_temp");
	set_for_step("jit", "off");
	set_for_step("plan_cache_mode", "force_generic_plan");
	if (lock_timeout)
		set_for_step("lock_timeout", lock_timeout);

	SPI_connect();
	if (SPI_execute_with_args(sql, step->count, step->types, step->values, step->nulls, false, 0) !=
			SPI_OK_SELECT ||
		SPI_processed != 1)
		elog(ERROR, "could not execute \"%s\"", sql);
	if (SPI_gettypeid(SPI_tuptable->tupdesc, 1) == BOOLOID)
		answer =
			DatumGetBool(SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &isnull));
	SPI_finish();

	AtEOXact_GUC(true, level);
	SetUserIdAndSecContext(user, context);
	return answer;
}

static ErrorData *
execute_sheltered(Step *step, const char *sql, bool *answer)
{
	MemoryContext memory = CurrentMemoryContext;
	ResourceOwner resources = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		*answer = execute(step, sql, LOCK_PATIENCE);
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

	if (error && error->sqlerrcode == ERRCODE_QUERY_CANCELED)
		ReThrowError(error);
	return error;
}

ErrorData *
run_step_sheltered(Step *step)
{
	bool answer;

	return execute_sheltered(step, step->sql, &answer);
}

/* Whether a write to one of guard's tables would run code that the DBA has added, and can fail. */
static bool
has_additions(Oid relid)
{
	Relation table = table_open(relid, NoLock);
	const TupleConstr *constraints = RelationGetDescr(table)->constr;
	bool found = table->rd_rules || (constraints && constraints->num_check > 0);

	for (int i = 0; table->trigdesc && i < table->trigdesc->numtriggers; i++)
		found |=
			get_func_namespace(table->trigdesc->triggers[i].tgfoid) != RelationGetNamespace(table);
	table_close(table, NoLock);
	return found;
}

/*
 * Whether the step can neither wait nor fail, and so needs no subtransaction.  The locks
 * that this takes on guard's tables are kept, as the step's writes would keep them.
 */
static bool
way_is_clear(Step *step, Oid rules)
{
	Oid grants = get_relname_relid("granted", get_rel_namespace(rules));
	bool safe = true;

	/* 1.0's functions read guard's tables by plain SQL, which can fail to serialize. */
	return installed_version_reaches("1.1") && superuser_arg(step->owner) &&
		   !InSecurityRestrictedOperation() && OidIsValid(grants) &&
		   ConditionalLockRelationOid(rules, RowExclusiveLock) &&
		   ConditionalLockRelationOid(grants, RowExclusiveLock) && !has_additions(rules) &&
		   !has_additions(grants) &&
		   (!step->safety || !execute_sheltered(step, step->safety, &safe)) && safe;
}

/*
 * A step writes rows about the relations that the DDL has locked.  Only a policy
 * call or the rename of a schema writes the same rows without those locks, and
 * the policy's lock keeps both away.
 */
ErrorData *
run_step(Step *step)
{
	Oid rules = find_rule_table();
	bool direct = false;

	if (try_lock_policy(rules, ShareLock))
	{
		direct = way_is_clear(step, rules);
		if (direct)
			(void) execute(step, step->sql, NULL);
		unlock_policy(rules, ShareLock);
	}
	return direct ? NULL : run_step_sheltered(step);
}

bool
report_step(const ErrorData *error, const char *task)
{
	if (error)
		ereport(WARNING, errmsg("guard: could not %s: %s", task, error->message),
				errhint("Check the policy against this change, and apply it again."));
	return !error;
}
