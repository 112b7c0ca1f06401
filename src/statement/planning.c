/*
 * planning.c
 *		Judges what depends on parameter values, and hands the facts on to the plan.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "jit/jit.h"
#include "tcop/tcopprot.h"
#include "utils/float.h"
#include "utils/plancache.h"

#include "rewrite/catalog_rows.h"
#include "rewrite/pinned.h"
#include "statement/enforce.h"
#include "statement/judge.h"
#include "statement/message.h"
#include "statement/notes.h"
#include "statement/stage.h"
#include "statement/stamp.h"
#include "statement/way.h"

/* A function that the DBA vouches for has cached a plan that nobody judged. */
static bool unjudged_plans_exist;

void
discard_unjudged_plans(const Facts *facts)
{
	/* The function that the agent calls now may be the one that cached them. */
	if (unlikely(facts->watched && unjudged_plans_exist))
	{
		unjudged_plans_exist = false;
		ResetPlanCache();
	}
}

/* Whether the plan cache is trying a plan for all values, to weigh it against those for each. */
static bool
is_generic_trial(const Check *check, const char *source)
{
	if (likely(!(check->facts.flags & FACT_PARAMETERS) || check->params) || check->nested ||
		!check->subject->held.read_only)
		return false;
	return frame.utility ? execute_statement_in(frame.utility) != NULL
						 : source == debug_query_string;
}

/*
 * Its cost makes the plan cache plan for the values, now and ever after.  Should it
 * run all the same, its condition fails, since no parameter has the number 0.
 */
static pg_noinline PlannedStmt *
losing_plan(void)
{
	PlannedStmt *statement = makeNode(PlannedStmt);
	Result *result = makeNode(Result);
	Param *missing = makeNode(Param);

	missing->paramkind = PARAM_EXTERN;
	missing->paramtype = BOOLOID;
	result->resconstantqual = (Node *) list_make1(missing);
	result->plan.total_cost = get_float8_infinity();
	statement->commandType = CMD_SELECT;
	statement->canSetTag = true;
	statement->planTree = &result->plan;
	return statement;
}

static PlannedStmt *
judge_and_plan(Check *check, planner_hook_type next, Query *query, const char *source, int options)
{
	const Restraints *held = &check->subject->held;
	PlannedStmt *plan;

	if (!check->nested)
		note_parameters(check->subject, check->params);
	judge_parameters(check, query);
	enforce(check, source);
	if (unlikely(check->facts.flags & FACT_BOUND_SETTING) && held->read_only)
		pin_settings_in_query(query, check->params);
	if (unlikely(check->facts.flags & FACT_FILTERED_CATALOG) && held->hides)
		filter_catalog_rows(policy_of(check), query);

	plan = next(query, source, options, check->params);
	if (held->read_only)
		plan->jitFlags = PGJIT_NONE;
	stamp_plan(plan, &check->facts);
	return plan;
}

PlannedStmt *
guard_planning(const Subject *subject, planner_hook_type next, Query *query, const char *source,
			   int options, ParamListInfo params)
{
	Check check = {.subject = subject, .nested = !at_top_level(), .params = params};
	Stage stage = {.subject = subject, .facts = &check.facts, .planning = true};
	PlannedStmt *volatile plan;
	const Facts *facts;
	bool is_trial;

	if (!frame_is_judged())
	{
		unjudged_plans_exist = true;
		return next(query, source, options, params);
	}

	if (likely((facts = take_query_stamp(query)) != NULL))
		check.facts = *facts;
	else
	{
		/* The body of a SQL-standard function is stored analyzed, so no hook has seen it. */
		check.facts.limit = NO_LIMIT;
		check_statement(&check, query);
		forbid_masked_reads(&check);
		enforce(&check, NULL);
		rewrite_judged(&check);
	}

	discard_unjudged_plans(&check.facts);

	/* A generic plan is costed without the values, so only a lookup may have one. */
	is_trial = is_generic_trial(&check, source);
	if (unlikely(is_trial) && !may_be_lookup(&check.facts, query))
		return losing_plan();

	if (!check.nested)
		begin_judging();
	/* The statement may have been analyzed in an earlier message, and planning can fail. */
	if (unlikely(check.facts.findings) && !check.nested)
		note_facts(&check);

	RUN_STAGE(&stage, plan = judge_and_plan(&check, next, query, source, options));
	return unlikely(is_trial) && !is_lookup(&check, plan) ? losing_plan() : plan;
}
