/*
 * agent.c
 *		Small pieces that the agent's functions share.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "agent/agent.h"
#include "policy/masks.h"

const Subject *
subject_of_call(const char *role)
{
	const Subject *own = guard_preloaded ? current_subject() : NULL;
	Oid caller = own ? own->role : GetUserId();
	Oid wanted = role ? get_role_oid(role, false) : caller;
	bool is_dba = !own && superuser();
	ListCell *cell;

	if (wanted != caller && !is_dba)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("guard: only a superuser may name another role"));
	if (own)
		return own;

	foreach(cell, !role && is_dba ? split_names(guard_roles) : NIL)
		if (OidIsValid(get_role_oid(lfirst(cell), true)))
			return subject_of_role(get_role_oid(lfirst(cell), false));
	return subject_of_role(wanted);
}

Datum
json_to_jsonb_datum(const char *json)
{
	return DirectFunctionCall1(jsonb_in, CStringGetDatum(json));
}

Oid
sibling_function(FunctionCallInfo fcinfo, const char *name)
{
	Oid argument = TEXTOID;

	return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
						   PointerGetDatum(buildoidvector(&argument, 1)),
						   ObjectIdGetDatum(get_func_namespace(fcinfo->flinfo->fn_oid)));
}

void
require_describe_privilege(FunctionCallInfo fcinfo)
{
	Oid describe = sibling_function(fcinfo, "describe");

	if (!OidIsValid(describe) ||
		!DatumGetBool(DirectFunctionCall2(has_function_privilege_id, ObjectIdGetDatum(describe),
										  CStringGetTextDatum("EXECUTE"))))
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FUNCTION, "describe");
}

List *
shown_columns(Policy *policy, Oid relid)
{
	const RelationVerdict *verdict = relation_verdict(policy, relid);
	ListCell *cell;

	foreach(cell, verdict->masked_columns)
		(void) ready_mask(verdict, (AttrNumber) lfirst_int(cell));
	return usable_columns(policy, relid);
}

SysScanDesc
scan_by_oid(Relation catalog, Oid index, AttrNumber column, Oid value)
{
	ScanKeyData key;

	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value));
	return systable_beginscan(catalog, index, true, NULL, 1, &key);
}
