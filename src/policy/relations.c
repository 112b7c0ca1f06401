/*
 * relations.c
 *		What the rules say about a relation.
 *
 * judge_relation() is the one place that decides.  A query is judged by the rules
 * in the backend's cache, and the grants by rules looked up in guard.rule.
 *
 * The relation being judged is never opened, so nothing here waits for a lock
 * that somebody holds on it.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "base/names.h"
#include "policy/protection.h"
#include "policy/rows.h"
#include "policy/rules.h"

char *
relation_display_name(Oid relid)
{
	char *name = get_rel_name(relid);

	if (!name)
		return psprintf("%u", relid);
	return quote_qualified_identifier(get_namespace_name(get_rel_namespace(relid)), name);
}

char *
column_display_name(Oid relid, AttrNumber column)
{
	char *name = get_attname(relid, column, true);

	return psprintf("%s.%s", relation_display_name(relid), quote_identifier(name ? name : "?"));
}

List *
relation_ancestors(Oid relid)
{
	Relation catalog = table_open(InheritsRelationId, AccessShareLock);
	List *family = list_make1_oid(relid);

	for (int next = 0; next < list_length(family); next++)
	{
		ScanKeyData key;
		SysScanDesc scan;
		HeapTuple tuple;

		ScanKeyInit(&key, Anum_pg_inherits_inhrelid, BTEqualStrategyNumber, F_OIDEQ,
					ObjectIdGetDatum(list_nth_oid(family, next)));
		scan = systable_beginscan(catalog, InheritsRelidSeqnoIndexId, true, NULL, 1, &key);
		while (HeapTupleIsValid(tuple = systable_getnext(scan)))
			family =
				list_append_unique_oid(family, ((Form_pg_inherits) GETSTRUCT(tuple))->inhparent);
		systable_endscan(scan);
	}
	table_close(catalog, AccessShareLock);
	return list_delete_first(family);
}

/*
 * Facts that take an index scan for one relation, gathered in one pass over
 * each catalog when every relation is to be judged.
 */
typedef struct Survey
{
	List *children; /* sorted OIDs */
	List *extension_members;
} Survey;

static bool
sorted_list_has(List *oids, Oid oid)
{
	ListCell key = {.oid_value = oid};

	return oids && bsearch(&key, oids->elements, list_length(oids), sizeof(ListCell),
						   (int (*)(const void *, const void *)) list_oid_cmp);
}

static void
take_survey(Survey *survey)
{
	Relation catalog = table_open(InheritsRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	ScanKeyData key;
	HeapTuple tuple;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
		survey->children =
			lappend_oid(survey->children, ((Form_pg_inherits) GETSTRUCT(tuple))->inhrelid);
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	catalog = table_open(DependRelationId, AccessShareLock);
	ScanKeyInit(&key, Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(ExtensionRelationId));
	scan = systable_beginscan(catalog, DependReferenceIndexId, true, NULL, 1, &key);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_depend member = (Form_pg_depend) GETSTRUCT(tuple);

		if (member->classid == RelationRelationId && member->deptype == DEPENDENCY_EXTENSION)
			survey->extension_members = lappend_oid(survey->extension_members, member->objid);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	list_sort(survey->children, list_oid_cmp);
	list_sort(survey->extension_members, list_oid_cmp);
}

/* Whether an allow rule with a wildcard can cover the relation, or only one with its name. */
static bool
wildcard_covers(Form_pg_class class, const char *schema, const Survey *survey)
{
	if (class->relispartition || class->relkind == RELKIND_SEQUENCE ||
		class->relkind == RELKIND_FOREIGN_TABLE || is_system_schema(schema))
		return false;
	if (survey)
		return !sorted_list_has(survey->extension_members, class->oid);
	return !OidIsValid(getExtensionOfObject(RelationRelationId, class->oid));
}

/* Where the rules come from: a loaded policy or, if that is NULL, some roles' rows in the table. */
typedef struct RuleSource
{
	const Policy *policy;
	Relation table;
	List *role_names;
} RuleSource;

static List *
rules_about(const RuleSource *source, const char *schema, const char *name)
{
	if (source->policy)
		return matching_rules(source->policy, schema, name);
	return look_up_access_rules(source->table, source->role_names, schema, name);
}

/* False if it is known without a scan of pg_inherits that no ancestor has a restriction. */
static bool
may_inherit_rules(const RuleSource *source, Oid relid, const Survey *survey)
{
	if (source->policy && !source->policy->has_restrictions)
		return false;
	return !survey || sorted_list_has(survey->children, relid);
}

/* The rules about the relation's ancestors that cover their children too. */
static List *
inherited_rules(const RuleSource *source, Oid relid)
{
	List *rules = NIL;
	ListCell *ancestor;
	ListCell *cell;

	foreach(ancestor, relation_ancestors(relid))
	{
		char *name = get_rel_name(lfirst_oid(ancestor));
		char *schema = get_namespace_name(get_rel_namespace(lfirst_oid(ancestor)));

		if (!name || !schema)
			continue;
		foreach(cell, rules_about(source, schema, name))
			if (((PolicyRule *) lfirst(cell))->kind != KIND_ALLOW)
				rules = lappend(rules, lfirst(cell));
	}
	return rules;
}

static bool
holds_rows(char relkind)
{
	return relkind == RELKIND_RELATION || relkind == RELKIND_PARTITIONED_TABLE ||
		   relkind == RELKIND_VIEW || relkind == RELKIND_MATVIEW ||
		   relkind == RELKIND_FOREIGN_TABLE || relkind == RELKIND_SEQUENCE;
}

/* A rule about a column that the relation lacks has no effect. */
static List *
with_column(List *numbers, Oid relid, const PolicyRule *rule)
{
	AttrNumber number = get_attnum(relid, rule->column);

	if (number == InvalidAttrNumber)
		return numbers;
	numbers = list_append_unique_int(numbers, number);
	list_sort(numbers, list_int_cmp);
	return numbers;
}

/*
 * The verdict, without its name.  A survey means that every relation is being judged
 * for its access alone, so the lists of columns are then left empty.  Of the denied
 * columns it lists only the system ones, and leaves the rest to follow_beneath().
 */
static RelationVerdict
judge_relation(const RuleSource *source, Form_pg_class class, const char *schema,
			   const Survey *survey)
{
	RelationVerdict verdict = {.relid = class->oid, .access = RELATION_FORBIDDEN};
	bool allowed = false;
	bool denied = false;
	bool is_catalog = false;
	List *rules;
	ListCell *cell;

	if (!schema || strcmp(schema, GUARD_SCHEMA) == 0 || !holds_rows(class->relkind))
		return verdict;

	rules = rules_about(source, schema, NameStr(class->relname));
	if (may_inherit_rules(source, class->oid, survey))
		rules = list_concat(rules, inherited_rules(source, class->oid));

	foreach(cell, rules)
	{
		const PolicyRule *rule = lfirst(cell);

		switch (rule->kind)
		{
			case KIND_ALLOW:
				verdict.is_named |= !rule->wildcard;
				if (!allowed && (!rule->wildcard || wildcard_covers(class, schema, survey)))
					verdict.allowed_by = rule;
				allowed = verdict.allowed_by != NULL;
				break;
			case KIND_DENY:
				denied = denied || rule_reaches_schema(rule, schema);
				if (!verdict.use_instead)
					verdict.use_instead = rule->use_instead;
				break;
			case KIND_DENY_COLUMN:
				if (!survey && rule_reaches_schema(rule, schema) &&
					get_attnum(class->oid, rule->column) < 0)
					verdict.denied_columns = with_column(verdict.denied_columns, class->oid, rule);
				/* FALLTHROUGH */
			case KIND_MASK_COLUMN:
			case KIND_ALLOW_COLUMN:
				if (!survey && rule_reaches_schema(rule, schema))
					verdict.column_rules = lappend(verdict.column_rules, lfirst(cell));
				break;
			case KIND_REQUIRE_FILTER:
				if (!survey && rule_reaches_schema(rule, schema))
					verdict.filter_columns = with_column(verdict.filter_columns, class->oid, rule);
				break;
			case KIND_ALLOW_FUNCTION:
				break;
		}
	}

	verdict.is_denied = denied;
	verdict.is_allowed = allowed && !denied;

	/* A rule that names a filtered catalog opens all of it, as it does any other view. */
	if (catalog_is_filtered(schema, NameStr(class->relname)))
		verdict.is_filtered = !allowed && !denied;
	else
		is_catalog = !denied && catalog_is_listed(schema, NameStr(class->relname));
	if (is_catalog || verdict.is_filtered)
		verdict.access = RELATION_CATALOG;
	else if (verdict.is_allowed)
		verdict.access = RELATION_ALLOWED;
	verdict.shows_values = catalog_shows_values(schema, NameStr(class->relname));
	verdict.runs_code = class->relkind == RELKIND_VIEW || class->relkind == RELKIND_FOREIGN_TABLE ||
						class->relrowsecurity;
	return verdict;
}

/* A relation that does not exist is forbidden. */
static RelationVerdict
judge_relid(const RuleSource *source, Oid relid)
{
	RelationVerdict verdict = {.relid = relid, .access = RELATION_FORBIDDEN};
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));

	if (HeapTupleIsValid(tuple))
	{
		Form_pg_class class = (Form_pg_class) GETSTRUCT(tuple);

		verdict = judge_relation(source, class, get_namespace_name(class->relnamespace), NULL);
		ReleaseSysCache(tuple);
	}
	return verdict;
}

RelationVerdict
look_up_verdict(List *role_names, Oid relid)
{
	RuleSource source = {.table = open_rule_table(find_rule_table()), .role_names = role_names};
	RelationVerdict verdict = {.relid = relid, .access = RELATION_FORBIDDEN};

	if (source.table)
	{
		/* The rules are read as they are now, so the relation's name must be too. */
		AcceptInvalidationMessages();
		verdict = judge_relid(&source, relid);
		table_close(source.table, NoLock);
	}
	return verdict;
}

static pg_noinline const RelationVerdict *
find_verdict(const Trail *trail)
{
	Policy *policy = trail->policy;
	Oid relid = trail->relid;
	Resolved *resolved = policy_resolved(policy);
	RuleSource source = {.policy = policy};
	RelationVerdict verdict;
	RelationVerdict *entry;
	MemoryContext scratch;
	MemoryContext caller;

	if (unlikely(!resolved->relations))
	{
		HASHCTL hash = {.keysize = sizeof(Oid),
						.entrysize = sizeof(RelationVerdict),
						.hcxt = resolved->context};

		resolved->relations =
			hash_create("guard relations", 32, &hash, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}
	entry = hash_search(resolved->relations, &relid, HASH_FIND, NULL);
	if (likely(entry))
		return entry;

	/* A view's stored query is large, and one verdict can lead to thousands. */
	check_stack_depth();
	scratch = AllocSetContextCreate(CurrentMemoryContext, "guard verdict", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(scratch);
	verdict = judge_relid(&source, relid);
	verdict.name = MemoryContextStrdup(resolved->context, relation_display_name(relid));
	if ((policy->hides_values || policy->is_strict) && holds_rows(get_rel_relkind(relid)))
		follow_beneath(trail, &verdict, resolved->context);

	MemoryContextSwitchTo(resolved->context);
	verdict.denied_columns = list_copy(verdict.denied_columns);
	verdict.filter_columns = list_copy(verdict.filter_columns);
	verdict.masked_columns = list_copy(verdict.masked_columns);
	verdict.sources = list_copy(verdict.sources);
	verdict.column_rules = NIL;
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);

	/* Entered last, so that an error leaves no half-made entry. */
	entry = hash_search(resolved->relations, &relid, HASH_ENTER, NULL);
	*entry = verdict;
	return entry;
}

inline const RelationVerdict *
relation_verdict(Policy *policy, Oid relid)
{
	const RelationVerdict **recent = &policy_resolved(policy)->recent[relid % NUM_RECENT];

	if (unlikely(!*recent || (*recent)->relid != relid))
		*recent = find_verdict(&(Trail){policy, relid});
	return *recent;
}

const RelationVerdict *
verdict_beneath(const Trail *trail, Oid relid)
{
	Trail longer = {trail->policy, relid, trail};

	for (const Trail *step = trail; step; step = step->outer)
		if (step->relid == relid)
			return NULL;
	return find_verdict(&longer);
}

const char *
describe_access(const RelationVerdict *verdict)
{
	if (verdict->access == RELATION_FORBIDDEN && verdict->is_allowed)
		return psprintf("only a wildcard allows it, and it bypasses the row security of %s",
						relation_display_name(verdict->bypassed));
	if (verdict->is_allowed)
		return describe_rule(verdict->allowed_by);
	return verdict->access == RELATION_CATALOG ? "it is a catalog" : "no rule allows it";
}

const RelationVerdict *
parent_that_opens(Policy *policy, Oid relid)
{
	const RelationVerdict *child = relation_verdict(policy, relid);
	const RelationVerdict *parent = NULL;
	ListCell *cell;

	foreach(cell, child->is_denied ? relation_ancestors(relid) : NIL)
	{
		const RelationVerdict *ancestor = relation_verdict(policy, lfirst_oid(cell));

		if (ancestor->relid == substitute_for(child))
			return NULL;
		if (ancestor->access == RELATION_ALLOWED)
			parent = ancestor;
	}
	return parent;
}

Oid
substitute_for(const RelationVerdict *verdict)
{
	ObjectName other;

	if (!verdict->use_instead || parse_object_name(verdict->use_instead, &other) || !other.schema)
		return InvalidOid;
	return get_relname_relid(other.name, get_namespace_oid(other.schema, true));
}

static int
compare_relations(const ListCell *a, const ListCell *b)
{
	const AllowedRelation *left = lfirst(a);
	const AllowedRelation *right = lfirst(b);
	int order = strcmp(left->schema, right->schema);

	return order ? order : strcmp(NameStr(left->name), NameStr(right->name));
}

List *
relations_by_rules(Policy *policy)
{
	Resolved *resolved = policy_resolved(policy);
	RuleSource source = {.policy = policy};
	Survey survey = {NIL, NIL};
	List *allowed = NIL;
	Oid namespace = InvalidOid;
	char *schema = NULL;
	Relation catalog;
	SysScanDesc scan;
	HeapTuple tuple;

	if (resolved->by_rules_is_known)
		return resolved->by_rules;

	take_survey(&survey);
	catalog = table_open(RelationRelationId, AccessShareLock);
	scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_class class = (Form_pg_class) GETSTRUCT(tuple);
		AllowedRelation *relation;
		MemoryContext caller;

		CHECK_FOR_INTERRUPTS();
		if (class->relnamespace != namespace)
		{
			namespace = class->relnamespace;
			schema = get_namespace_name(namespace);
			if (schema)
				schema = MemoryContextStrdup(resolved->context, schema);
		}
		if (judge_relation(&source, class, schema, &survey).access != RELATION_ALLOWED)
			continue;

		caller = MemoryContextSwitchTo(resolved->context);
		relation = palloc(sizeof(AllowedRelation));
		*relation = (AllowedRelation){class->oid, class->relkind, schema, class->relname};
		allowed = lappend(allowed, relation);
		MemoryContextSwitchTo(caller);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	list_sort(allowed, compare_relations);
	resolved->by_rules = allowed;
	resolved->by_rules_is_known = true;
	return allowed;
}

bool
proves_allowed(Policy *policy, const AllowedRelation *relation)
{
	return !policy->is_strict ||
		   (relation->kind != RELKIND_VIEW && relation->kind != RELKIND_MATVIEW) ||
		   relation_verdict(policy, relation->relid)->access == RELATION_ALLOWED;
}

List *
allowed_relations(Policy *policy)
{
	Resolved *resolved = policy_resolved(policy);
	List *allowed = NIL;
	ListCell *cell;

	if (resolved->allowed_is_known)
		return resolved->allowed;
	foreach(cell, relations_by_rules(policy))
	{
		CHECK_FOR_INTERRUPTS();
		if (proves_allowed(policy, lfirst(cell)))
		{
			MemoryContext caller = MemoryContextSwitchTo(resolved->context);

			allowed = lappend(allowed, lfirst(cell));
			MemoryContextSwitchTo(caller);
		}
	}
	resolved->allowed = allowed;
	resolved->allowed_is_known = true;
	return allowed;
}

List *
columns_denied_by_name(Policy *policy, const AllowedRelation *relation)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, policy->hides_values
					  ? matching_rules(policy, relation->schema, NameStr(relation->name))
					  : NIL)
	{
		const PolicyRule *rule = lfirst(cell);

		if (rule->kind == KIND_DENY_COLUMN && rule_reaches_schema(rule, relation->schema))
			names = lappend(names, rule->column);
	}
	return names;
}

bool
extension_may_read(Oid relid)
{
	char *extension = owning_extension(RelationRelationId, relid);
	char *name = get_rel_name(relid);

	return extension && name && extension_relation_is_listed(extension, name);
}
