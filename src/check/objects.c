/*
 * objects.c
 *		The rules relation_not_allowed and function_not_allowed.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_class.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "advice/advice.h"
#include "check/check.h"

Policy *
policy_of(Check *check)
{
	if (!check->policy)
		check->policy = policy_for(check->subject);
	return check->policy;
}

static void
forbid_relation(Check *check, Policy *policy, const RelationVerdict *verdict, int location)
{
	const char *name = verdict->name;
	const char *fix;

	if (!problem_is_new(check->problems, RULE_RELATION_NOT_ALLOWED, name))
		return;
	if (verdict->access == RELATION_CATALOG)
		fix = "catalog queries are switched off, so call guard.describe() to see the schema";
	else if (verdict->relid < FirstNormalObjectId && check->subject->limits.allow_catalog)
		fix = "of the catalogs, use only those that describe the schema, such as pg_class, "
			  "pg_attribute and information_schema.columns";
	else
		fix = advise_other_relation(policy, verdict);
	add_problem(&check->problems, RULE_RELATION_NOT_ALLOWED, name, location,
				psprintf("%s %s is not allowed", relation_noun(verdict->relid), name), fix)
		->relid = verdict->relid;
}

RelationAccess
check_relation(Check *check, Oid relid, int location)
{
	Policy *policy = policy_of(check);
	RelationVerdict verdict = *relation_verdict(policy, relid);

	if (list_length(check->facts.relations) < MAX_PROBLEMS)
		check->facts.relations = list_append_unique_oid(check->facts.relations, relid);
	if (verdict.runs_code)
		check->facts.flags |= FACT_VOUCHED;

	if (verdict.access == RELATION_ALLOWED ||
		(verdict.access == RELATION_CATALOG && check->subject->limits.allow_catalog))
		return verdict.access;
	if (check->nested && extension_may_read(relid))
		return RELATION_ALLOWED;

	forbid_relation(check, policy, &verdict, location);

	/* The repair is another catalog, which needs no LIMIT. */
	return relid < FirstNormalObjectId ? RELATION_CATALOG : verdict.access;
}

static void
watch_function(Facts *facts, Oid function)
{
	HeapTuple tuple;

	if (!OidIsValid(function) || list_member_oid(facts->watched, function))
		return;
	facts->watched = lappend_oid(facts->watched, function);

	tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	if (!HeapTupleIsValid(tuple))
		return;
	if (((Form_pg_proc) GETSTRUCT(tuple))->prolang == SQLlanguageId)
		facts->flags |= FACT_WATCHED_SQL;
	ReleaseSysCache(tuple);

	/* An aggregate is never called itself; its support functions are. */
	tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(function));
	if (HeapTupleIsValid(tuple))
	{
		Form_pg_aggregate aggregate = (Form_pg_aggregate) GETSTRUCT(tuple);
		Oid parts[] = {aggregate->aggtransfn,  aggregate->aggfinalfn,	  aggregate->aggcombinefn,
					   aggregate->aggmtransfn, aggregate->aggminvtransfn, aggregate->aggmfinalfn};

		ReleaseSysCache(tuple);
		for (int i = 0; i < lengthof(parts); i++)
			watch_function(facts, parts[i]);
	}
}

FunctionAccess
check_function(Check *check, Oid function, int location)
{
	FunctionAccess access = function_default_access(function);

	if (access == FUNCTION_FORBIDDEN || access == FUNCTION_EXTENSION)
		access = function_verdict(policy_of(check), function);

	if (access == FUNCTION_VOUCHED)
		check->facts.flags |= FACT_VOUCHED;
	else if (access == FUNCTION_EXTENSION)
		watch_function(&check->facts, function);
	else if (access == FUNCTION_FORBIDDEN)
	{
		char *name = function_display_name(function);

		add_problem(&check->problems, RULE_FUNCTION_NOT_ALLOWED, name, location,
					psprintf("function %s is not allowed", name), "remove it");
	}
	return access;
}
