/*
 * check.h
 *		The checks.  Each reads a tree and the policy, and adds to the check's
 *		problems and facts.  None raises a refusal, edits a tree or knows of a hook.
 *
 * Unless it says otherwise, a check reads catalogs, so it needs a transaction that
 * has not failed, and it allocates in the current memory context.  A "location"
 * is a byte offset in the statement's text, or -1.  statement/judge.h has the order.
 */
#ifndef GUARD_CHECK_H
#define GUARD_CHECK_H

#include "executor/execdesc.h"
#include "nodes/params.h"
#include "nodes/parsenodes.h"

#include "base/facts.h"
#include "base/from_entry.h"
#include "base/problem.h"
#include "policy/policy.h"

typedef struct Check
{
	const Subject *subject;
	bool nested;		  /* SQL that a function runs: its size is not judged */
	bool is_explained;	  /* under EXPLAIN */
	bool explain_only;	  /* EXPLAIN without ANALYZE */
	ParamListInfo params; /* parameter values, once they are known */
	Policy *policy;		  /* use policy_of() */
	List *problems;
	Facts facts;
	Query *query; /* the SELECT that the facts are about, if there is one */
	List *masked; /* the FromEntries in it whose masked columns are read */
} Check;

/* statement.c */

/* Any analyzed statement, with every check that needs no plan.  Sets check->query for a query. */
extern void check_statement(Check *check, Query *statement);

/* A utility statement, analyzed or not, less any query inside it.  Reads no catalog. */
extern void check_utility(Check *check, Node *statement);

/* Adds statement_not_allowed.  "what" names the command. */
extern void forbid_statement(Check *check, const char *what, int location);

/* message.c.  None of these reads a catalog.  "statements" is a list of RawStmt. */

/* Whether anything but semicolons and comments follows the statement in its text. */
extern bool more_statements_follow(const char *source, const Query *statement);

/* False if the text is too long for any other check to be worth its time.  It may be NULL. */
extern bool check_text_size(Check *check, const char *source);

/* Adds the problems that the raw trees show.  True if each of them may share a message. */
extern bool check_raw_statements(Check *check, List *statements);

/* The same, but also minds the seal, and adds multiple_statements if it returns false. */
extern bool check_message(Check *check, List *statements);

/* Puts multiple_statements first among the problems. */
extern void forbid_several_statements(Check *check);

/* query.c */

/* An analyzed SELECT: its relations, columns, filters and functions.  Sets the facts' kind. */
extern void check_query(Check *check, Query *query);

/* No hook sees these, so they are analyzed here as EXECUTE is about to.  Returns them. */
extern List *check_execute_arguments(Check *check, ExecuteStmt *statement, const char *source);

/* objects.c.  Each check of an object returns the policy's verdict on it. */

/* One check sees one version of the policy, whatever commits meanwhile. */
extern Policy *policy_of(Check *check);
extern RelationAccess check_relation(Check *check, const RelationVerdict *verdict, int location);
extern FunctionAccess check_function(Check *check, Oid function, int location);

/* A function that the query does not name, but that the server will find from a type. */
extern FunctionAccess check_implied_function(Check *check, Oid function);

/* Whether the function shows the catalogs, and guard.allow_catalog is off. */
extern bool function_is_closed_catalog(Check *check, Oid function);

/* columns.c */

/* By the parser, as a set like selectedCols.  It belongs to the query. */
extern const Bitmapset *columns_noted_as_read(FromEntry item);

/* Whether such a set has the column, by itself or in a whole row. */
extern bool column_is_among(const Bitmapset *read, AttrNumber column);

/* Judges the relation's denied and masked columns that are among "read". */
extern void check_columns(Check *check, FromEntry item, const Bitmapset *read);
extern void forbid_column(Check *check, Oid relid, AttrNumber column, int location);

/* problem_is_new() for a column, without leaving its name in memory. */
extern bool column_problem_is_new(Check *check, ProblemCode code, Oid relid, AttrNumber column);

/* masks.c */

/* For check_columns().  Notes the columns in the facts, and the relation in check->masked. */
extern void check_masked_columns(Check *check, FromEntry item, const Bitmapset *read);

/* For a query whose views have been expanded, which is too late to mask it. */
extern void forbid_masked_reads(Check *check);

/* The comparisons of masked columns with constants; then, once they are known, with parameters. */
extern void check_mask_comparisons(Check *check, Node *tree);
extern void check_mask_parameters(Check *check);

/* exists.c: check_columns() for a List of the FromEntries in "tree" that lie right under EXISTS. */
extern void check_columns_under_exists(Check *check, Node *tree, List *items);

/* filter.c */

/* The required filters of the whole query, with its subqueries. */
extern void check_filters(Check *check, Query *query);

/* Adds filter_required.  The query calls the column "name", and "alias" may be NULL. */
extern void forbid_unfiltered(Check *check, Oid relid, AttrNumber column, const Alias *alias,
							  const char *name);

/*
 * locate.c: gives each problem about a relation the place where "source" first names it, and
 * tells in a forbidden one's fix what the text must change with it.
 */
extern void locate_relations(Check *check, const char *source);

/* availability.c */

/*
 * Refusals that are not the query's fault, which replace its lesser problems.
 * In a failed transaction it judges only what needs no catalog.
 */
extern void check_availability(Check *check);

/*
 * The same for what passes with time: quotas and a replica's lag.  It must not go
 * into a stamp, so in audit mode it is judged only as the executor starts.  Without
 * "with_quotas" those are skipped for a query that is about to run, and meets them in its slot.
 */
extern void check_standing(Check *check, bool with_quotas);

/* Its part for a role with guard.max_lag. */
extern void check_lag(const Check *check, List **problems);

/* Adds not_granted.  Only for once the server has denied permission: column grants may suffice. */
extern void check_grants(Check *check);

/* quotas.c.  For a subject that has quotas.  None of these reads a catalog. */

/* "wanted" is how much of the quota the query needs, as far as that is known. */
extern void add_quota_problem(List **problems, const Subject *subject, Quota quota, int64 wanted);

/* A problem for each quota, from "first" on, of which less is left than is wanted. */
extern List *quota_problems(const Subject *subject, const Amounts *left, Quota first, int64 wanted);

/* A problem for each quota of which nothing is left. */
extern List *spent_quotas(const Subject *subject);

/* The same for each that has been passed, which only audit mode lets a query do. */
extern List *overdrawn_quotas(const Subject *subject);

/* setting.c.  None of these reads a catalog. */

/* A change of one setting, by any command.  "resets" is for RESET and DEFAULT. */
extern void check_setting(Check *check, const char *name, bool resets, int location);

/* A call of set_config().  If its name is a parameter, only sets FACT_BOUND_SETTING. */
extern void check_set_config(Check *check, FuncExpr *call);

/* Those calls, once check->params has the values. */
extern void check_bound_settings(Check *check, Query *query);

/* The facts against the seal.  For when a statement runs, as it may be older than the seal. */
extern void check_seal(Check *check);

/* Adds setting_not_allowed for a value past MAX_SETTING_BYTES. */
extern void forbid_long_setting(Check *check, const char *name, size_t length);

/* limit.c */

/*
 * Fills in the facts that check_limit() judges.  With "compute", a LIMIT that is
 * an expression or a parameter is worked out, which runs its functions.
 */
extern void measure_rows(Check *check, Query *query, bool compute);

/* Without "desc", whatever depends on the plan or on a parameter's value is left open. */
extern void check_limit(Check *check, QueryDesc *desc);

/* estimate.c.  Here and below, the query's executor must have started. */

/* Whether the planner expects more rows than this, counting only what statistics tell it. */
extern bool rows_surely_exceed(QueryDesc *desc, double limit);

/* The table that a node of the plan scans, or NULL. */
extern Relation scanned_table(PlanState *node);

/* lookup.c */

/* Whether it is worth planning the query, whose views are expanded, without its parameters. */
extern bool may_be_lookup(const Facts *facts, const Query *query);

/* Whether the plan reads one row at most and is within the limits, whatever its parameters are. */
extern bool is_lookup(const Check *check, const PlannedStmt *statement);

/* strict.c: for a plan that is to run under guard.strict. */
extern void check_strict_plan(Check *check, QueryDesc *desc);

/* cost.c */

struct Trials;

/* The planner's estimate, less the share of the partitions that the executor has pruned. */
extern Cost plan_cost(QueryDesc *desc);
extern bool cost_is_too_high(const Check *check, Cost cost);

/* "circumstance" is put before the problem's message, and may be empty.  "trials" may be NULL. */
extern void check_cost(Check *check, QueryDesc *desc, Cost cost, const char *circumstance,
					   struct Trials *trials);

#endif /* GUARD_CHECK_H */
