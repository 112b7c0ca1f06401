/*
 * agent.c
 *		Small pieces that guard.describe() and guard.search() share.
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

int
compare_lines(const ListCell *a, const ListCell *b)
{
	return strcmp(lfirst(a), lfirst(b));
}
