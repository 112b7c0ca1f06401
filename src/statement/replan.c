/*
 * replan.c
 *		Plans a query that costs too much again, as each repair would leave it.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "optimizer/planner.h"
#include "parser/analyze.h"
#include "parser/parser.h"
#include "rewrite/rewriteHandler.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#include "advice/outline.h"
#include "advice/trial.h"
#include "base/subtransaction.h"
#include "session/nesting.h"
#include "statement/judge.h"
#include "statement/replan.h"

/* No trial of a fix begins after so long. */
#define MAX_TRIALS_MS 1000

typedef struct Replanning
{
	Check check;
	QueryDesc *desc; /* the plan to blame */
	Cost cost;
	const char *circumstance;
	Query *query; /* what that was planned from, once it is known */
	TimestampTz deadline;
} Replanning;

/* Analyzes the query's text once more, since planning has used up its tree.  Can return NULL. */
static Query *
analyze_again(const Subject *subject, QueryDesc *desc)
{
	List *statements = raw_parser(desc->sourceText, RAW_PARSE_DEFAULT);
	ParseState *state = make_parsestate(NULL);
	Check again = {.subject = subject};
	Query *query;
	RawStmt *raw;

	if (list_length(statements) != 1)
		return NULL;
	raw = linitial(statements);
	raw->stmt = innermost_statement(raw->stmt);
	if (!IsA(raw->stmt, SelectStmt))
		return NULL;

	state->p_sourcetext = desc->sourceText;
	if (desc->params && desc->params->parserSetup)
		desc->params->parserSetup(state, desc->params->parserSetupArg);
	query = transformTopLevelStmt(state, raw);

	/* For EXECUTE the text may mean something else by now, and planning runs functions. */
	check_query(&again, query);
	if (again.problems)
		return NULL;
	again.query = query;
	rewrite_judged(&again);
	return query;
}

/* A cursor is planned for its first rows, and without workers. */
static int
cursor_options(void)
{
	if (frame.utility && IsA(frame.utility, DeclareCursorStmt))
		return ((DeclareCursorStmt *) frame.utility)->options;
	return CURSOR_OPT_PARALLEL_OK;
}

/* Uses up the query.  The executor is started so that it prunes partitions. */
static QueryDesc *
start_plan(Query *query, const QueryDesc *original)
{
	PlannedStmt *plan = standard_planner(linitial(QueryRewrite(query)), original->sourceText,
										 cursor_options(), original->params);
	QueryDesc *desc = CreateQueryDesc(plan, original->sourceText, original->snapshot,
									  InvalidSnapshot, None_Receiver, original->params, NULL, 0);

	standard_ExecutorStart(desc, EXEC_FLAG_EXPLAIN_ONLY);
	return desc;
}

static void
end_plan(QueryDesc *desc)
{
	standard_ExecutorEnd(desc);
	FreeQueryDesc(desc);
}

static Outcome
plan_variant(Query *variant, void *arg)
{
	const Replanning *replanning = arg;
	QueryDesc *desc;
	Cost cost;

	if (GetCurrentTimestamp() > replanning->deadline)
		return OUTCOME_UNTRIED;
	desc = start_plan(variant, replanning->desc);
	cost = plan_cost(desc);
	end_plan(desc);
	return cost_is_too_high(&replanning->check, cost) ? OUTCOME_TOO_COSTLY : OUTCOME_FITS;
}

/*
 * Trials must not turn the refusal into a timeout.  One takes no longer than the
 * statement has taken so far, and twice that is kept in hand.
 */
static TimestampTz
trials_deadline(void)
{
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz deadline = TimestampTzPlusMilliseconds(now, MAX_TRIALS_MS);
	TimestampTz last;

	if (!get_timeout_active(STATEMENT_TIMEOUT))
		return deadline;
	last = get_timeout_finish_time(STATEMENT_TIMEOUT) -
		   2 * (now - GetCurrentStatementStartTimestamp());
	return Min(deadline, now + (last - now) / 2);
}

static void
check_cost_with_trials(void *arg)
{
	Replanning *replanning = arg;
	Trials trials = {replanning->query, plan_variant, replanning};

	if (!trials.query)
		trials.query = analyze_again(replanning->check.subject, replanning->desc);
	if (trials.query)
		check_cost(&replanning->check, replanning->desc, replanning->cost, replanning->circumstance,
				   &trials);
}

/* If the trials fail, the query is refused all the same.  In audit mode it is about to run. */
static void
judge_cost(Check *check, Replanning *replanning)
{
	if (!cost_is_too_high(check, replanning->cost))
		return;
	replanning->deadline = trials_deadline();
	if (check->subject->held.refuses && !IsInParallelMode() &&
		GetCurrentTimestamp() < replanning->deadline &&
		try_in_subtransaction(check_cost_with_trials, replanning) == NULL &&
		replanning->check.problems)
		check->problems = merge_problems(check->problems, replanning->check.problems);
	else
		check_cost(check, replanning->desc, replanning->cost, replanning->circumstance, NULL);
}

void
judge_high_cost(Check *check, QueryDesc *desc, Cost cost, bool needs_limit)
{
	int64 rows = check->subject->limits.max_rows == NO_LIMIT ? 1 : check->subject->limits.max_rows;
	Replanning replanning = {{.subject = check->subject, .facts = check->facts}, desc, cost, ""};
	Query *query = needs_limit ? analyze_again(check->subject, desc) : NULL;

	if (!query)
	{
		judge_cost(check, &replanning);
		return;
	}

	/* With a LIMIT the planner may choose quite another plan. */
	query->limitOption = LIMIT_OPTION_COUNT;
	query->limitCount = (Node *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
										   Int64GetDatum(rows), false, FLOAT8PASSBYVAL);
	replanning.query = query;
	replanning.desc = start_plan(copyObject(query), desc);
	replanning.cost = plan_cost(replanning.desc);
	replanning.circumstance = "even with that LIMIT ";
	judge_cost(check, &replanning);
	end_plan(replanning.desc);
}
