/*
 * policy.h
 *		A role's rules, cached in each backend, and what they say about an object.
 *
 * Unless its comment says otherwise, a function here:
 *
 *	- reads catalogs, so it needs a transaction that has not failed;
 *	- opens and locks none of the user's relations, and checks no privilege;
 *	- raises only what any read of a catalog can, such as a cancel or out of memory;
 *	- allocates its result in the current memory context.
 *
 * A result that "belongs to the policy" must not be changed or freed.  It is good
 * until the transaction ends, even if the rules or the catalogs change before that.
 */
#ifndef GUARD_POLICY_H
#define GUARD_POLICY_H

#include "access/attnum.h"

#include "base/role.h"

typedef struct Policy Policy;
typedef struct Mask Mask;
typedef struct Protection Protection;

/*
 * The subject's own and inherited rules.  Never NULL: without the extension the policy
 * is empty.  The pointer is good until the transaction ends.
 *
 * A call reads nothing unless the rules or the roles have changed, or the last call was
 * for other roles.  Then it scans guard.rule, which can wait for an AccessShareLock, and
 * raises an error if the subject has a rule of a kind that this library does not know.
 */
extern Policy *policy_for(const Subject *subject);

/*
 * Whether this database has rules for a role of that name, which need not exist.
 * Scans guard.rule at every call, and can wait and fail as policy_for() can.
 */
extern bool role_name_has_rules(const char *name);

/* The names of a list of role OIDs, as C strings.  A role that is gone is left out. */
extern List *names_of_roles(List *roles);

/* The OID of guard.rule, which is not locked; invalid if this database has no guard extension. */
extern Oid find_rule_table(void);

/* False if there was no guard.rule with the expected columns to load from.  Reads nothing. */
extern bool policy_is_installed(const Policy *policy);

/* True if the subject has no rule, of its own or inherited.  Reads nothing. */
extern bool policy_is_empty(const Policy *policy);

typedef enum RelationAccess
{
	RELATION_FORBIDDEN,
	RELATION_ALLOWED,
	RELATION_CATALOG /* describes the schema; guard.allow_catalog decides */
} RelationAccess;

typedef struct RelationVerdict
{
	Oid relid;
	const char *name; /* as relation_display_name() gives it */
	RelationAccess access;
	bool is_allowed;		 /* by a rule that no deny beats, even if it is a RELATION_CATALOG */
	bool is_denied;			 /* by a rule, and not merely left out */
	bool is_filtered;		 /* a RELATION_CATALOG that may show only the allowed relations */
	bool runs_code;			 /* a view, a foreign table, or a table with row security */
	const char *use_instead; /* as the deny rule gave it, or NULL */
	List *denied_columns;	 /* attribute numbers, ascending */
	List *filter_columns;	 /* likewise, of the columns that need a filter */
	List *masked_columns;	 /* likewise; none of them is denied, unless ready_mask() says so */
	Mask **masks;			 /* by attribute number less one, up to num_columns; most are NULL */
	int num_columns;		 /* 0 if none is protected */

	/* These are worked out only where the policy hides values, or under guard.strict. */
	bool reads_catalog; /* it is the server's own, or a view over one that is */
	bool shows_values;	/* it is the server's own, and holds samples of users' columns */
	bool quotes_values; /* an error in its view or policies could show a protected value */
	bool hides_rows;	/* under guard.strict: by row security or a security barrier */
	Oid bypassed;		/* under guard.strict: a table whose row security it leads round */
	List *sources;		/* OIDs of the relations that this view reads */

	/* The rest is for policy/. */
	bool is_named; /* by an allow rule that has no wildcard */
	const struct PolicyRule *allowed_by;
	List *column_rules;
	Protection *protections; /* as "masks" */
} RelationVerdict;

/*
 * What the policy says of a relation.  Never NULL: one that does not exist is forbidden.
 * Reads catalogs only the first time after any DDL.  The result belongs to the policy.
 */
extern const RelationVerdict *relation_verdict(Policy *policy, Oid relid);

/*
 * The same decision by the rules of exactly the named roles, for the code that keeps the
 * grants.  The verdict has no name and no lists of columns.  Without a usable guard.rule,
 * every relation is forbidden.
 *
 * No policy is loaded.  The rules are looked up by name on the terms of policy/tables.h:
 * all that is committed and this transaction's own changes, with no predicate lock.  It
 * works where guard is not preloaded.  Waits for an AccessShareLock on guard.rule, and
 * keeps it.
 */
extern RelationVerdict look_up_verdict(List *role_names, Oid relid);

/*
 * For a view that a query is about to read.  Waits for the locks that the rewriter would
 * take later, so that nothing beneath can be altered once this one's verdict is known.
 */
extern void lock_beneath(Policy *policy, Oid relid);

/* Whether the column is denied or masked.  False for a system column.  Reads nothing. */
extern bool column_is_protected(const RelationVerdict *verdict, AttrNumber column);

/* For the DBA: why a relation is allowed or not, and why a protected column is so. */
extern const char *describe_access(const RelationVerdict *verdict);
extern const char *describe_protection(const RelationVerdict *verdict, AttrNumber column,
									   Oid *origin);

/* An allowed ancestor of a denied relation, unless the rule's use_instead is one; else NULL. */
extern const RelationVerdict *parent_that_opens(Policy *policy, Oid relid);

/* The relation that a deny rule's use_instead names, allowed or not; invalid if there is none. */
extern Oid substitute_for(const RelationVerdict *verdict);

/* The OIDs of the relations that a deny rule with use_instead names without a wildcard. */
extern List *replaced_relations(const Policy *policy);

/* The denied data that a relation shows, as a view or a parent can. */
typedef struct Exposure
{
	bool is_indirect; /* it shows a denied relation or column that lies beneath it */
	List *columns;	  /* as Strings, the names of those columns and of any generated from one */
} Exposure;

/*
 * Follows views and children to any depth; all zeros if it finds nothing.  A denied
 * relation does not count beneath the view that its rule gives as use_instead, since
 * the DBA chose that view.  Raises an error if views nest too deeply for the stack.
 */
extern Exposure exposure_of(Policy *policy, Oid relid);

typedef struct AllowedRelation
{
	Oid relid;
	char kind; /* relkind */
	const char *schema;
	NameData name;
} AllowedRelation;

/*
 * An AllowedRelation for each relation whose access is RELATION_ALLOWED, sorted by schema
 * and name, or NIL.  Scans pg_class the first time after any DDL.  The result belongs to
 * the policy.
 */
extern List *allowed_relations(Policy *policy);

/*
 * The same in two steps, for a caller that wants few of many.  The first leaves in the views
 * that guard.strict forbids, since each one's query must be read to tell.
 */
extern List *relations_by_rules(Policy *policy);
extern bool proves_allowed(Policy *policy, const AllowedRelation *relation);

/* The names in the deny_column rules about the relation itself.  Reads nothing. */
extern List *columns_denied_by_name(Policy *policy, const AllowedRelation *relation);

/* The OIDs of a relation's parents, and theirs, nearest first and each once; NIL if it has none. */
extern List *relation_ancestors(Oid relid);

typedef struct Column
{
	char *name;
	AttrNumber number;
	Oid type;
	int32 typmod;
	const Mask *mask; /* NULL for a plain one */
} Column;

/*
 * A Column for each one that the role may use, in the relation's order and without the
 * system columns.  NIL for a relation that is forbidden or gone.
 */
extern List *usable_columns(Policy *policy, Oid relid);

/*
 * The enum that a type is, or is a domain or an array of; invalid if there is none.
 * Raises an error if the type does not exist.
 */
extern Oid enum_type_within(Oid type);

/* An enum's values in their order, as C strings that are quoted literals; NIL for another type. */
extern List *enum_literals(Oid type);

typedef enum FunctionAccess
{
	FUNCTION_FORBIDDEN,
	FUNCTION_BUILTIN,	 /* the server's, and passes by default */
	FUNCTION_CONNECTION, /* one that drivers call about their connection, or guard.status */
	FUNCTION_EXTENSION,	 /* an extension's, and passes by default */
	FUNCTION_AGENT,		 /* guard.validate, guard.describe or guard.search */
	FUNCTION_VOUCHED	 /* named by allow_function */
} FunctionAccess;

/*
 * What the defaults and the rules say of a function; one that does not exist is forbidden.
 * A rule turns FUNCTION_FORBIDDEN or FUNCTION_EXTENSION into FUNCTION_VOUCHED.
 */
extern FunctionAccess function_verdict(Policy *policy, Oid function);

/* Whether an allow_function rule covers the function, even if it would pass without one. */
extern bool function_is_vouched_for(Policy *policy, Oid function);

/* What a function that passes by default reaches besides its arguments: a set of these bits. */
typedef int FunctionReach;

#define FINDS_JSON_CAST 0x01	 /* calls the casts of its arguments' types to json */
#define FINDS_EQUALITY 0x02		 /* calls "=" of the types within an array, a row or a range */
#define FINDS_ORDER 0x04		 /* likewise their btree comparison */
#define FINDS_HASH 0x08			 /* likewise their hash function */
#define FINDS_EXTENDED_HASH 0x10 /* likewise their 64-bit hash function */
#define READS_CATALOGS 0x20		 /* shows definitions or comments */

/* Zero if it reaches nothing, or does not exist.  Cached until the next DDL. */
extern FunctionReach function_reach(Oid function);

/* The OIDs of those that allow_function rules cover.  Scans pg_proc if there is such a rule. */
extern List *vouched_functions(Policy *policy);

/* Their display names, as C strings: sorted, and one for all overloads. */
extern List *vouched_function_names(Policy *policy);

/* function_verdict() without any rule, so never FUNCTION_VOUCHED.  Cached until the next DDL. */
extern FunctionAccess function_default_access(Oid function);

/*
 * The defaults by name alone: whether a catalog is one that describes the schema, and what
 * is said of a built-in function with this provolatile.  These two read nothing, allocate
 * nothing and cannot fail, so they serve in a failed transaction too.
 */
extern bool catalog_is_listed(const char *schema, const char *name);
extern FunctionAccess builtin_function_access(const char *name, char volatility);

/* Whether an extension's default-allowed functions may read this relation of its own. */
extern bool extension_may_read(Oid relid);

/* The schema-qualified name, quoted as it must be typed; the OID's digits if it is gone. */
extern char *relation_display_name(Oid relid);

/* schema.relation.column, quoted as it must be typed. */
extern char *column_display_name(Oid relid, AttrNumber column);

/* As relation_display_name(), and without arguments.  One in pg_catalog gets its bare name. */
extern char *function_display_name(Oid function);

#endif /* GUARD_POLICY_H */
