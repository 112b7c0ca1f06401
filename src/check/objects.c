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
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "advice/offer.h"
#include "advice/wording.h"
#include "check/check.h"
#include "policy/shown.h"

#define CATALOGS_ARE_OFF \
	"catalog queries are switched off, so call guard.describe() to see the schema"

Policy *
policy_of(Check *check)
{
	if (!check->policy)
		check->policy = policy_for(check->subject);
	return check->policy;
}

static bool
passes(const Check *check, const RelationVerdict *verdict)
{
	return verdict->access == RELATION_ALLOWED ||
		   (verdict->access == RELATION_CATALOG && check->subject->limits.allow_catalog);
}

/* False for a catalog that must be filtered, if this database's SQL objects are too old to. */
static bool
can_be_filtered(const Policy *policy, const RelationVerdict *verdict)
{
	return !(verdict->is_filtered ||
			 (verdict->shows_values && policy_filters(policy, SHOWS_VALUES))) ||
		   OidIsValid(find_row_test());
}

static void
forbid_relation(Check *check, Policy *policy, const RelationVerdict *verdict, int location)
{
	const char *name = verdict->name;
	const char *fix;

	if (!problem_is_new(check->problems, PROBLEM_RELATION_NOT_ALLOWED, name))
		return;
	if (passes(check, verdict))
		fix = "it passes only once the DBA has run ALTER EXTENSION guard UPDATE, so do without it";
	else if (verdict->access == RELATION_CATALOG)
		fix = CATALOGS_ARE_OFF;
	else if (verdict->relid < FirstNormalObjectId && check->subject->limits.allow_catalog)
		fix = "of the catalogs, use only those that describe the schema, such as pg_class, "
			  "pg_attribute and information_schema.columns";
	else
		fix = advise_other_relation(policy, verdict);
	add_problem(&check->problems, PROBLEM_RELATION_NOT_ALLOWED, name, location,
				psprintf("%s %s is not allowed", relation_noun(verdict->relid), name), fix)
		->relid = verdict->relid;
}

RelationAccess
check_relation(Check *check, const RelationVerdict *verdict, int location)
{
	Policy *policy = policy_of(check);
	Oid relid = verdict->relid;

	if (list_length(check->facts.relations) < MAX_PROBLEMS)
		check->facts.relations = list_append_unique_oid(check->facts.relations, relid);
	if (verdict->runs_code)
		check->facts.flags |= FACT_VOUCHED;
	if (verdict->is_filtered || verdict->reads_catalog)
		check->facts.flags |= FACT_FILTERED_CATALOG;
	if (verdict->quotes_values)
		check->facts.flags |= FACT_QUOTES_VALUES;
	if (verdict->hides_rows)
		check->facts.flags |= FACT_HIDDEN_ROWS;

	if (passes(check, verdict) && can_be_filtered(policy, verdict))
		return verdict->access;
	if (check->nested && extension_may_read(relid))
		return RELATION_ALLOWED;

	forbid_relation(check, policy, verdict, location);

	/* The repair is another catalog, which needs no LIMIT. */
	return relid < FirstNormalObjectId ? RELATION_CATALOG : verdict->access;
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

/* pg_get_functiondef() and its kin are the catalogs by another door. */
bool
function_is_closed_catalog(Check *check, Oid function)
{
	return !check->subject->limits.allow_catalog && (function_reach(function) & READS_CATALOGS) &&
		   !function_is_vouched_for(policy_of(check), function);
}

static pg_noinline void
forbid_function(Check *check, Oid function, int location, const char *fix)
{
	char *name = function_display_name(function);

	if (problem_is_new(check->problems, PROBLEM_FUNCTION_NOT_ALLOWED, name))
		add_problem(&check->problems, PROBLEM_FUNCTION_NOT_ALLOWED, name, location,
					psprintf("function %s is not allowed", name), fix);
	else
		pfree(name);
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
		forbid_function(check, function, location, "remove it");
	else if (unlikely(function_is_closed_catalog(check, function)))
	{
		forbid_function(check, function, location, CATALOGS_ARE_OFF);
		return FUNCTION_FORBIDDEN;
	}
	return access;
}

static const char *
first_argument_type(Oid function)
{
	Oid *types;
	int count;

	get_func_signature(function, &types, &count);
	return format_type_be(types[0]);
}

/* The query does not name it, so "remove it" would not help. */
FunctionAccess
check_implied_function(Check *check, Oid function)
{
	if (function_verdict(policy_of(check), function) != FUNCTION_FORBIDDEN)
		return check_function(check, function, -1);
	forbid_function(check, function, -1,
					psprintf("it runs when a value of type %s is turned into JSON, or compared "
							 "within an array, row or range, so cast that value to text first",
							 first_argument_type(function)));
	return FUNCTION_FORBIDDEN;
}
