/*
 * rules.h
 *		The inside of a Policy.  For policy/ only.
 *
 * What policy.h says of catalogs, locks, errors and memory holds here too.
 */
#ifndef GUARD_RULES_H
#define GUARD_RULES_H

#include "utils/hsearch.h"

#include "policy/policy.h"

#define GUARD_SCHEMA "guard"

typedef enum RuleKind
{
	KIND_ALLOW,
	KIND_DENY,
	KIND_ALLOW_FUNCTION,
	KIND_DENY_COLUMN,
	KIND_REQUIRE_FILTER,
	KIND_MASK_COLUMN,
	KIND_ALLOW_COLUMN /* one of a list; the rule whose column is empty stands for the list */
} RuleKind;

/* One row of guard.rule. */
typedef struct PolicyRule
{
	RuleKind kind;
	bool wildcard;
	bool any_schema;	  /* the schema's part of the name has a wildcard */
	text *schema_pattern; /* LIKE patterns, for a wildcard only */
	text *name_pattern;
	char *use_instead;		 /* of a deny, or NULL */
	char *column;			 /* of a column rule; otherwise NULL */
	const char *mask;		 /* of a mask_column; otherwise NULL */
	const char *object;		 /* the name as a person would type it */
	bool is_own;			 /* the role does not merely inherit it */
	struct PolicyRule *next; /* in a Policy: the next about this name, or the next wildcard */
} PolicyRule;

/*
 * A hash probe costs 150 instructions, so an array of this size, indexed by the
 * OID's remainder, holds the latest verdicts in front of each hash table.
 */
#define NUM_RECENT 64

/* What has been worked out from the rules and the catalogs.  Any DDL discards it. */
typedef struct Resolved
{
	MemoryContext context;
	HTAB *relations; /* of RelationVerdict */
	const RelationVerdict *recent[NUM_RECENT];
	List *allowed; /* what allowed_relations() returns, once allowed_is_known */
	bool allowed_is_known;
	List *by_rules; /* likewise for relations_by_rules() */
	bool by_rules_is_known;
	const bytea *key; /* for "hash", once it has been read */
} Resolved;

struct Policy
{
	MemoryContext context; /* holds the Policy and all that it points to */
	List *roles;		   /* OIDs of the roles whose rules these are */
	uint64 subject;		   /* serial of the last Subject that was found to have those roles */
	Oid table;			   /* guard.rule, or invalid without the extension */
	int count;			   /* of rules */
	bool has_restrictions; /* any rule but an allow or allow_function */
	bool hides_values;	   /* any deny_column, mask_column or column list */
	bool is_strict;		   /* guard.strict, as the last Subject had it */
	bool has_functions;	   /* any allow_function */
	HTAB *by_name;		   /* the chains of rules without a wildcard, by schema and name */
	PolicyRule *wildcards;
	Resolved *resolved; /* use policy_resolved() */
	uint64 resolved_at; /* catalog_changes() when that was started */
};

/*
 * The PolicyRules of every kind that match a name, exact ones first, or NIL.  The list
 * is new, but the rules belong to the policy.  Reads no catalog.
 */
extern List *matching_rules(const Policy *policy, const char *schema, const char *name);

/* A rule covers one of the server's own schemas only if it spells out the name. */
#define rule_reaches_schema(rule, schema) (!(rule)->any_schema || !is_system_schema(schema))

/*
 * The policy's cache of verdicts, which is empty again after any catalog change.  Never
 * NULL, and belongs to the policy.  Reads no catalog.
 */
extern Resolved *policy_resolved(Policy *policy);

/*
 * A number that grows whenever this backend hears of a change to a relation, schema,
 * function, operator, type or role.  Counting starts at the first call.  Reads no catalog.
 */
extern uint64 catalog_changes(void);

/* The name of the extension that an object belongs to, or NULL.  Scans pg_depend. */
extern char *owning_extension(Oid catalog, Oid object);

/* Whether the object is a member of the extension guard.  False for an invalid OID. */
extern bool belongs_to_guard(Oid catalog, Oid object);

/* A function of the extension guard; invalid if this database's version lacks it. */
extern Oid find_own_function(const char *name, const Oid *types, int count);

/* The rule as a phrase for the DBA, such as "deny_column shop.staff (phone)". */
extern char *describe_rule(const PolicyRule *rule);

/* The rest are in policy/defaults.c.  They go by name alone, read nothing and cannot fail. */

/* True of pg_* and information_schema.  Unlike SQL's guard.is_system_schema(), not of guard. */
extern bool is_system_schema(const char *schema);

/* Whether a listed catalog is a view that may show only the allowed relations. */
extern bool catalog_is_filtered(const char *schema, const char *name);

/* Whether it holds samples of users' columns.  None of these is listed. */
extern bool catalog_shows_values(const char *schema, const char *name);

/* What is said without any rule of an extension's function that has this provolatile. */
extern FunctionAccess extension_function_access(const char *extension, const char *name,
												char volatility);

/* What a built-in function of this name reaches; zero if nothing. */
extern FunctionReach reach_of_function_named(const char *name);

/* Whether the extension's default-allowed functions are known to read this relation of its own. */
extern bool extension_relation_is_listed(const char *extension, const char *name);

#endif /* GUARD_RULES_H */
