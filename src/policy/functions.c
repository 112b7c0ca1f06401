/*
 * functions.c
 *		What the defaults and the rules say about a function.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "base/text.h"
#include "policy/rules.h"

typedef struct DefaultEntry
{
	Oid function;
	FunctionAccess access;
	FunctionReach reach;
} DefaultEntry;

char *
function_display_name(Oid function)
{
	char *name = get_func_name(function);
	char *schema = get_namespace_name(get_func_namespace(function));

	if (!name || !schema)
		return psprintf("%u", function);
	return strcmp(schema, "pg_catalog") == 0 ? name : quote_qualified_identifier(schema, name);
}

/* CREATE TYPE ... AS RANGE makes these for each new type; the code is the server's. */
static bool
is_range_constructor(HeapTuple tuple)
{
	bool isnull;
	Datum source;

	if (((Form_pg_proc) GETSTRUCT(tuple))->prolang != INTERNALlanguageId)
		return false;
	source = SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosrc, &isnull);
	return !isnull && strstr(TextDatumGetCString(source), "range_constructor") != NULL;
}

static DefaultEntry
judge_function(Oid function)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	DefaultEntry entry = {function, FUNCTION_FORBIDDEN};
	Form_pg_proc proc;
	const char *name;
	char *extension;

	if (!HeapTupleIsValid(tuple))
		return entry;
	proc = (Form_pg_proc) GETSTRUCT(tuple);
	name = NameStr(proc->proname);

	/* A built-in is known by its OID, since a superuser can create anything in pg_catalog. */
	if (function < FirstNormalObjectId)
		entry = (DefaultEntry){function, builtin_function_access(name, proc->provolatile),
							   reach_of_function_named(name)};
	else if (is_range_constructor(tuple))
		entry = (DefaultEntry){function, FUNCTION_BUILTIN, FINDS_ORDER};
	else if ((extension = owning_extension(ProcedureRelationId, function)) != NULL)
		entry =
			(DefaultEntry){function, extension_function_access(extension, name, proc->provolatile),
						   reach_of_function_named(name) & FINDS_JSON_CAST};

	ReleaseSysCache(tuple);
	return entry;
}

/* The DefaultEntries worked out so far, which hold while catalog_changes() equals known_at. */
static HTAB *known;
static DefaultEntry recent[NUM_RECENT];
static uint64 known_at;

static pg_noinline const DefaultEntry *
find_default(Oid function)
{
	DefaultEntry *entry;

	if (!known || known_at != catalog_changes())
	{
		HASHCTL hash = {.keysize = sizeof(Oid), .entrysize = sizeof(DefaultEntry)};

		hash_destroy(known);
		known = NULL;
		memset(recent, 0, sizeof(recent));
		known = hash_create("guard functions", 64, &hash, HASH_ELEM | HASH_BLOBS);
		known_at = catalog_changes();
	}

	entry = hash_search(known, &function, HASH_FIND, NULL);
	if (!entry)
	{
		DefaultEntry judged = judge_function(function);

		entry = hash_search(known, &function, HASH_ENTER, NULL);
		*entry = judged;
	}
	recent[function % NUM_RECENT] = *entry;
	return entry;
}

static const DefaultEntry *
default_for(Oid function)
{
	const DefaultEntry *entry = &recent[function % NUM_RECENT];

	return likely(entry->function == function && known_at == catalog_changes())
			   ? entry
			   : find_default(function);
}

FunctionAccess
function_default_access(Oid function)
{
	return default_for(function)->access;
}

FunctionReach
function_reach(Oid function)
{
	return default_for(function)->reach;
}

static bool
is_vouched_for(const Policy *policy, Oid namespace, const char *name)
{
	char *schema = get_namespace_name(namespace);
	ListCell *cell;

	if (!name || !schema || strcmp(schema, GUARD_SCHEMA) == 0)
		return false;
	foreach(cell, matching_rules(policy, schema, name))
	{
		const PolicyRule *rule = lfirst(cell);

		if (rule->kind == KIND_ALLOW_FUNCTION && rule_reaches_schema(rule, schema))
			return true;
	}
	return false;
}

bool
function_is_vouched_for(Policy *policy, Oid function)
{
	return policy->has_functions &&
		   is_vouched_for(policy, get_func_namespace(function), get_func_name(function));
}

FunctionAccess
function_verdict(Policy *policy, Oid function)
{
	FunctionAccess access = function_default_access(function);

	/* A rule about an extension's function also vouches for the SQL that it runs. */
	if ((access == FUNCTION_FORBIDDEN || access == FUNCTION_EXTENSION) &&
		function_is_vouched_for(policy, function))
		return FUNCTION_VOUCHED;
	return access;
}

List *
vouched_functions(Policy *policy)
{
	List *functions = NIL;
	Relation catalog;
	SysScanDesc scan;
	HeapTuple tuple;

	if (!policy->has_functions)
		return NIL;

	catalog = table_open(ProcedureRelationId, AccessShareLock);
	scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_proc proc = (Form_pg_proc) GETSTRUCT(tuple);

		CHECK_FOR_INTERRUPTS();
		if (is_vouched_for(policy, proc->pronamespace, NameStr(proc->proname)))
			functions = lappend_oid(functions, proc->oid);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return functions;
}

List *
vouched_function_names(Policy *policy)
{
	List *names = NIL;
	List *distinct = NIL;
	ListCell *cell;

	foreach(cell, vouched_functions(policy))
		names = lappend(names, function_display_name(lfirst_oid(cell)));
	list_sort(names, compare_texts);
	foreach(cell, names)
		if (!distinct || strcmp(llast(distinct), lfirst(cell)) != 0)
			distinct = lappend(distinct, lfirst(cell));
	return distinct;
}
