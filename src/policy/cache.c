/*
 * cache.c
 *		Loads a role's rules from guard.rule, and knows when they are out of date.
 *
 * A trigger on the table sends a relcache invalidation for it.  That is
 * transactional, and it travels in the commit record, so it reaches the
 * connections of a standby too.
 *
 * Rules are kept by name and resolved on use, so that a large policy costs a
 * new connection little.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/plancache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "policy/rows.h"
#include "policy/rules.h"

typedef struct NameKey
{
	NameData schema;
	NameData name;
} NameKey;

typedef struct NameEntry
{
	NameKey key;
	PolicyRule *rules;
} NameEntry;

/* The policy that was last asked for.  A backend rarely needs more than one. */
static Policy *cached;
static bool cached_is_current;

/* guard.rule as the last load found it, whose invalidations discard the policy. */
static Oid watched_table;

/* What catalog_changes() returns. */
static uint64 changes;

static bool discards_again;

static void
discard_plans_again(void *arg)
{
	discards_again = false;
	ResetPlanCache();
}

/*
 * A statement that is being prepared has been judged, and may be waiting for a lock.  The
 * server will then take it for valid, so the plans go once more when the message ends.
 */
static void
discard_plans(void)
{
	static MemoryContextCallback callback = {discard_plans_again};

	ResetPlanCache();
	if (MessageContext && !discards_again)
	{
		MemoryContextRegisterResetCallback(MessageContext, &callback);
		discards_again = true;
	}
}

/* A cached plan knows of changes to what it reads, but a verdict can rest on other relations. */
static void
note_change(void)
{
	changes++;
	if (cached && (cached->hides_values || cached->is_strict))
		discard_plans();
}

static void
invalidate_rules(void)
{
	cached_is_current = false;
	discard_plans();
}

static void
relation_changed(Datum arg, Oid relid)
{
	note_change();

	/* Without the extension, any new relation could be its table. */
	if (!OidIsValid(relid) || !OidIsValid(watched_table) || relid == watched_table)
		invalidate_rules();
}

static void
catalog_changed(Datum arg, int cache, uint32 hash)
{
	note_change();

	/* Rules hold their role's name, so renaming a role changes which rules it has. */
	if (cache == AUTHOID)
		invalidate_rules();
}

uint64
catalog_changes(void)
{
	static bool listening;

	if (unlikely(!listening))
	{
		CacheRegisterRelcacheCallback(relation_changed, 0);
		CacheRegisterSyscacheCallback(AUTHOID, catalog_changed, 0);
		CacheRegisterSyscacheCallback(NAMESPACEOID, catalog_changed, 0);
		CacheRegisterSyscacheCallback(PROCOID, catalog_changed, 0);
		CacheRegisterSyscacheCallback(OPEROID, catalog_changed, 0);
		CacheRegisterSyscacheCallback(TYPEOID, catalog_changed, 0);
		listening = true;
	}
	return changes;
}

char *
owning_extension(Oid catalog, Oid object)
{
	Oid extension = getExtensionOfObject(catalog, object);

	return OidIsValid(extension) ? get_extension_name(extension) : NULL;
}

bool
belongs_to_guard(Oid catalog, Oid object)
{
	char *extension = OidIsValid(object) ? owning_extension(catalog, object) : NULL;

	return extension && strcmp(extension, "guard") == 0;
}

Oid
find_own_function(const char *name, const Oid *types, int count)
{
	Oid function = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
								   PointerGetDatum(buildoidvector(types, count)),
								   ObjectIdGetDatum(get_namespace_oid(GUARD_SCHEMA, true)));

	return belongs_to_guard(ProcedureRelationId, function) ? function : InvalidOid;
}

/* Without the extension anybody could create a guard.rule, so the name alone is not trusted. */
Oid
find_rule_table(void)
{
	Oid relid = get_relname_relid("rule", get_namespace_oid(GUARD_SCHEMA, true));

	return belongs_to_guard(RelationRelationId, relid) ? relid : InvalidOid;
}

static void
add_rule(Policy *policy, const TupleTableSlot *row, const char *own_role)
{
	const Datum *values = row->tts_values;
	PolicyRule *rule = rule_from_row(values, row->tts_isnull, row->tts_nvalid);
	PolicyRule **chain = &policy->wildcards;

	rule->is_own = namestrcmp(DatumGetName(values[COLUMN_ROLE]), own_role) == 0;
	if (!rule->wildcard)
	{
		NameKey key = {0};
		NameEntry *entry;
		bool found;

		text_to_cstring_buffer(DatumGetTextPP(values[COLUMN_SCHEMA]), key.schema.data, NAMEDATALEN);
		text_to_cstring_buffer(DatumGetTextPP(values[COLUMN_NAME]), key.name.data, NAMEDATALEN);
		entry = hash_search(policy->by_name, &key, HASH_ENTER, &found);
		if (!found)
			entry->rules = NULL;
		chain = &entry->rules;
	}
	rule->next = *chain;
	*chain = rule;

	policy->count++;
	policy->has_functions |= rule->kind == KIND_ALLOW_FUNCTION;
	policy->has_restrictions |= rule->kind != KIND_ALLOW && rule->kind != KIND_ALLOW_FUNCTION;
	policy->hides_values |= rule->column && rule->kind != KIND_REQUIRE_FILTER;
}

/*
 * One fresh catalog snapshot shows a policy whole or not at all.  SPI would
 * take the transaction's snapshot, after which its isolation level is fixed.
 */
static void
scan_rules(Policy *policy, Relation table, List *role_names)
{
	Snapshot snapshot = RegisterSnapshot(GetCatalogSnapshot(RelationGetRelid(table)));
	TableScanDesc scan = table_beginscan(table, snapshot, 0, NULL);
	TupleTableSlot *row = table_slot_create(table, NULL);

	while (table_scan_getnextslot(scan, ForwardScanDirection, row))
	{
		slot_getallattrs(row);
		if (row_belongs_to(row->tts_values, role_names))
			add_rule(policy, row, linitial(role_names));
	}

	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
	UnregisterSnapshot(snapshot);
}

static Policy *
load_policy(List *roles, List *role_names)
{
	MemoryContext context;
	MemoryContext caller;
	HASHCTL hash = {.keysize = sizeof(NameKey), .entrysize = sizeof(NameEntry)};
	Policy *policy;
	Relation table;

	/* A child of the transaction until it is complete, so that an error leaks nothing. */
	context = AllocSetContextCreate(CurTransactionContext, "guard policy", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(context);
	policy = palloc0(sizeof(Policy));
	policy->context = hash.hcxt = context;
	policy->roles = list_copy(roles);
	policy->by_name = hash_create("guard rules", 64, &hash, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);

	watched_table = find_rule_table();
	table = open_rule_table(watched_table);
	if (table)
	{
		policy->table = RelationGetRelid(table);
		scan_rules(policy, table, role_names);
		table_close(table, AccessShareLock);
	}
	MemoryContextSwitchTo(caller);
	return policy;
}

List *
names_of_roles(List *roles)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, roles)
	{
		char *name = GetUserNameFromId(lfirst_oid(cell), true);

		if (name)
			names = lappend(names, name);
	}
	return names;
}

bool
role_name_has_rules(const char *name)
{
	return !policy_is_empty(load_policy(NIL, list_make1(pstrdup(name))));
}

static pg_noinline Policy *
current_policy(const Subject *subject)
{
	if (cached && cached_is_current && equal(cached->roles, subject->roles))
		return cached;

	/* A check further up the stack may be using the old policy: free it with the transaction. */
	if (cached)
		MemoryContextSetParent(cached->context, TopTransactionContext);
	cached = NULL;

	(void) catalog_changes(); /* registers the invalidation callbacks */
	for (;;)
	{
		Policy *policy;

		/* An invalidation that arrives during the load clears this, and the load is repeated. */
		cached_is_current = true;
		policy = load_policy(subject->roles, names_of_roles(subject->roles));
		if (cached_is_current)
		{
			MemoryContextSetParent(policy->context, CacheMemoryContext);
			cached = policy;
			return policy;
		}
		MemoryContextDelete(policy->context);
		CHECK_FOR_INTERRUPTS();
	}
}

pg_attribute_always_inline Policy *
policy_for(const Subject *subject)
{
	if (unlikely(!cached || !cached_is_current || cached->subject != subject->serial))
	{
		current_policy(subject)->subject = subject->serial;

		/* No count of changes is this high, so the verdicts are worked out again. */
		if (cached->is_strict != subject->limits.strict)
			cached->resolved_at = PG_UINT64_MAX;
		cached->is_strict = subject->limits.strict;
	}
	return cached;
}

bool
policy_is_installed(const Policy *policy)
{
	return OidIsValid(policy->table);
}

bool
policy_is_empty(const Policy *policy)
{
	return policy->count == 0;
}

List *
matching_rules(const Policy *policy, const char *schema, const char *name)
{
	List *rules = NIL;
	NameKey key;
	NameEntry *entry;

	namestrcpy(&key.schema, schema);
	namestrcpy(&key.name, name);
	entry = hash_search(policy->by_name, &key, HASH_FIND, NULL);
	for (PolicyRule *rule = entry ? entry->rules : NULL; rule; rule = rule->next)
		rules = lappend(rules, rule);

	for (PolicyRule *rule = policy->wildcards; rule; rule = rule->next)
		if (wildcard_matches(rule, schema, name))
			rules = lappend(rules, rule);
	return rules;
}

Resolved *
policy_resolved(Policy *policy)
{
	MemoryContext context;

	if (likely(policy->resolved && policy->resolved_at == changes))
		return policy->resolved;

	/* A caller may still hold one of the old verdicts: free them with the transaction. */
	if (policy->resolved)
		MemoryContextSetParent(policy->resolved->context, TopTransactionContext);
	policy->resolved = NULL;

	context = AllocSetContextCreate(policy->context, "guard verdicts", ALLOCSET_DEFAULT_SIZES);
	policy->resolved = MemoryContextAllocZero(context, sizeof(Resolved));
	policy->resolved->context = context;
	policy->resolved_at = changes;
	return policy->resolved;
}

List *
replaced_relations(const Policy *policy)
{
	HASH_SEQ_STATUS scan;
	const NameEntry *entry;
	List *entries = NIL;
	List *relations = NIL;
	ListCell *cell;

	hash_seq_init(&scan, policy->by_name);
	while ((entry = hash_seq_search(&scan)) != NULL)
		for (const PolicyRule *rule = entry->rules; rule; rule = rule->next)
			if (rule->use_instead)
				entries = lappend(entries, unconstify(NameKey *, &entry->key));
	foreach(cell, entries)
	{
		const NameKey *key = lfirst(cell);
		Oid relid =
			get_relname_relid(NameStr(key->name), get_namespace_oid(NameStr(key->schema), true));

		CHECK_FOR_INTERRUPTS();
		if (OidIsValid(relid))
			relations = lappend_oid(relations, relid);
	}
	return relations;
}
