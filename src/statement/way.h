/*
 * way.h
 *		A guarded statement's way through the server: one call for each hook.
 *
 * Each judges the statement, raises its refusal if there is one, and otherwise
 * calls "next", the server's own function or the next extension's, within the
 * limits.  "subject" is the role that the connection is guarded as, never NULL.
 */
#ifndef GUARD_WAY_H
#define GUARD_WAY_H

#include "executor/executor.h"
#include "optimizer/planner.h"
#include "tcop/utility.h"

#include "base/compat.h"
#include "base/facts.h"
#include "base/role.h"

/* analysis.c.  Stamps a query that passes. */
extern void guard_analyzed(const Subject *subject, const char *source, Query *statement);

/* planning.c.  Hands the stamp on to the plan. */
extern PlannedStmt *guard_planning(const Subject *subject, planner_hook_type next, Query *query,
								   const char *source, int options, ParamListInfo params);

/* planning.c.  Before the functions of a judged query run, whether or not it was just planned. */
extern void discard_unjudged_plans(const Facts *facts);

/* query.c.  The first two also serve SQL that a function runs; the last takes any query. */
extern void guard_start(const Subject *subject, ExecutorStart_hook_type next, QueryDesc *desc,
						int flags);
extern void guard_run(const Subject *subject, ExecutorRun_hook_type next, EXECUTOR_RUN_PARAMS);
extern void guard_end(ExecutorEnd_hook_type next, QueryDesc *desc);

/* The arguments of ProcessUtility(). */
typedef struct UtilityCall
{
	ProcessUtility_hook_type next;
	PlannedStmt *planned;
	const char *source;
	bool read_only_tree;
	ProcessUtilityContext context;
	ParamListInfo params;
	QueryEnvironment *environment;
	DestReceiver *dest;
	QueryCompletion *completion;
} UtilityCall;

/* utility.c.  The second only calls "next". */
extern void guard_utility(const Subject *subject, UtilityCall *call);
extern void run_utility(const UtilityCall *call);

/* Whether an analyzed utility statement runs or prepares a query. */
extern bool runs_query(const Node *statement);

/* utility.c.  Before a row that comes from a portal's store, and so from no executor. */
extern void guard_stored_row(size_t size);

/* report.c.  May edit the report.  Raises a message's first error anew, in its final form. */
extern void guard_report(const Subject *subject, ErrorData *report);

#endif /* GUARD_WAY_H */
