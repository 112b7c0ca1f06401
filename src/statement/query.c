/*
 * query.c
 *		Judges a query's plan at each execution, and runs it within the limits.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/plancache.h"

#include "limits/setting_values.h"
#include "session/workers.h"
#include "statement/enforce.h"
#include "statement/execution.h"
#include "statement/judge.h"
#include "statement/message.h"
#include "statement/notes.h"
#include "statement/stage.h"
#include "statement/stamp.h"
#include "statement/way.h"

/* The agent's own query, as against a function's or a parallel worker's share of one. */
#define is_agents_query() (at_top_level() && !IsParallelWorker())

/* False for a plan that nobody judged. */
static pg_attribute_always_inline bool
read_facts(const QueryDesc *desc, Facts *facts)
{
	const Facts *stamped;

	if (unlikely(IsParallelWorker()) && at_top_level())
	{
		leader_facts(facts);
		return true;
	}
	stamped = read_plan_stamp(desc->plannedstmt);
	*facts = stamped ? *stamped : unjudged_facts;
	return stamped != NULL;
}

static void
start_and_judge(Check *check, ExecutorStart_hook_type next, QueryDesc *desc, int flags)
{
	if (!check->nested)
	{
		note_facts(check);
		if (!current_message()->notes.parameters)
			note_parameters(check->subject, desc->params);
	}

	/* The mode may have changed since the plan was fetched from the cache. */
	if (unlikely(check->facts.findings))
		check->problems = list_copy(check->facts.findings);
	check_seal(check);
	enforce(check, NULL);
	check->problems = NIL;

	next(desc, flags);
	if (check->nested)
	{
		judge_nested_plan(check, desc);
		enforce(check, NULL);
		return;
	}

	note_cost(judge_plan(check, desc));
	enforce(check, desc->sourceText);
	(void) begin_execution(check->subject, desc, &check->facts);
}

void
guard_start(const Subject *subject, ExecutorStart_hook_type next, QueryDesc *desc, int flags)
{
	Check check = {.subject = subject,
				   .nested = !is_agents_query(),
				   .is_explained = frame.utility && IsA(frame.utility, ExplainStmt),
				   .explain_only = flags & EXEC_FLAG_EXPLAIN_ONLY};
	Stage stage = {.subject = subject, .facts = &check.facts};

	if (!frame_is_judged())
	{
		next(desc, flags);
		return;
	}
	if (!read_facts(desc, &check.facts) && !check.nested && subject->held.refuses)
	{
		/* The role became guarded after the plan was fetched from the cache. */
		ResetPlanCache();
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("guard: the statement was planned before this role was guarded; send it "
					   "again"));
	}
	discard_unjudged_plans(&check.facts);
	if (!check.nested)
		begin_judging();
	RUN_STAGE(&stage, start_and_judge(&check, next, desc, flags));
}

static void
follow_set_config(Check *check, Execution *execution)
{
	MemoryContext caller = MemoryContextSwitchTo(execution->desc->estate->es_query_cxt);
	int64 size;

	note_settings(&execution->draft, check->subject);
	MemoryContextSwitchTo(caller);
	size = examine_setting_values(check);
	enforce(check, NULL);

	/* The values may be data, and SHOW is free. */
	if (execution->facts.kind == QUERY_DATA)
		pay_for(check->subject, QUOTA_SIZE, size);
}

static void
run_within_limits(const Subject *subject, Execution *execution, ExecutorRun_hook_type next,
				  EXECUTOR_RUN_PARAMS)
{
	Message *message = current_message();
	DestReceiver *dest = desc->dest;
	Check check = {.subject = subject, .facts = execution->facts};

	message->was_judged = true;
	enter_execution(execution);

	/* A cursor may be older than the block, the seal or the last attempt. */
	if (subject->held.refuses)
	{
		check_seal(&check);
		check_availability(&check);
		enforce(&check, NULL);
	}
	admit_execution(subject, execution);

	/* After an error the portal cannot run again, so its receiver need not be put back. */
	if (SENDS_ROWS(dest))
		desc->dest = meter_before(&execution->meter, dest, desc->estate);
	next(EXECUTOR_RUN_ARGS);
	desc->dest = dest;
	message->shared_bytes = execution->meter.bytes;

	/* The record must not say "allowed" of a query that is about to fail. */
	check_allocations();
	CHECK_FOR_INTERRUPTS();
	if (unlikely(execution->facts.flags & FACT_SETS))
		follow_set_config(&check, execution);

	suspend_execution(subject, execution, count != 0);
	if (unlikely(client_min_messages <= DEBUG1))
		summarize_execution(execution);

	/* The triggers of a write may still fail. */
	if (likely(desc->operation == CMD_SELECT && !desc->plannedstmt->hasModifyingCTE) &&
		ScanDirectionIsForward(direction) && (count == 0 || desc->estate->es_processed < count))
		finish_execution(execution);
	if (unlikely(execution->facts.flags & FACT_SETS_ID))
		seal_request(subject);
}

void
guard_run(const Subject *subject, ExecutorRun_hook_type next, EXECUTOR_RUN_PARAMS)
{
	Execution *execution;
	Facts facts;
	Stage stage = {.subject = subject, .facts = &facts};

	if (!frame_is_judged())
	{
		tell_workers_facts(&unjudged_facts);
		next(EXECUTOR_RUN_ARGS);
		return;
	}

	execution = is_agents_query() ? find_execution(desc) : NULL;
	if (execution)
		facts = execution->facts;
	else
		(void) read_facts(desc, &facts);
	if (desc->plannedstmt->parallelModeNeeded)
		tell_workers_facts(&facts);

	if (!is_agents_query())
	{
		RUN_STAGE(&stage, next(EXECUTOR_RUN_ARGS));
		return;
	}

	if (!execution)
		execution = begin_execution(subject, desc, &facts);
	stage.desc = desc;
	RUN_STAGE(&stage, run_within_limits(subject, execution, next, EXECUTOR_RUN_ARGS));
}

void
guard_end(ExecutorEnd_hook_type next, QueryDesc *desc)
{
	Execution *execution = find_execution(desc);

	/* Portals of earlier statements end here too. */
	bool ends_statement = execution && execution == current_message()->execution && !frame.utility;

	if (execution)
		finish_execution(execution);
	next(desc);
	if (ends_statement)
		end_statement();
}
