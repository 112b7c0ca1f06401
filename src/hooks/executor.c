/*
 * executor.c
 *		Judges the plan at each execution, and brackets the run.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/plancache.h"

#include "compat.h"
#include "hooks/hooks.h"
#include "hooks/stage.h"
#include "hooks/stamp.h"

static ExecutorStart_hook_type next_start;
static ExecutorRun_hook_type next_run;
static ExecutorEnd_hook_type next_end;

static void
start_and_judge(Check *check, QueryDesc *desc, int flags)
{
	next_start(desc, flags);
	if (check->nested)
		return;
	check_plan(check, desc, plan_cost(desc));
	enforce(check, desc->sourceText);
}

static void
guard_executor_start(QueryDesc *desc, int flags)
{
	const Subject *subject = current_subject();
	Check check;
	Stage stage;

	if (!subject || !frame_is_judged())
	{
		next_start(desc, flags);
		return;
	}

	check = (Check){.subject = subject,
					.nested = !at_top_level(),
					.explain_only = flags & EXEC_FLAG_EXPLAIN_ONLY};
	if (!read_plan_stamp(desc->plannedstmt, &check.facts) && !check.nested)
	{
		/* The role became guarded after the plan was fetched from the cache. */
		ResetPlanCache();
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("guard: the statement was planned before this role was guarded; send it "
					   "again"));
	}

	begin_stage(&stage, subject, &check.facts, false);
	RUN_STAGE(&stage, start_and_judge(&check, desc, flags));
}

static void
guard_executor_run(EXECUTOR_RUN_PARAMS)
{
	const Subject *subject = current_subject();
	Facts facts = {.flags = FACT_VOUCHED};
	Stage stage;

	if (!subject || !frame_is_judged())
	{
		next_run(EXECUTOR_RUN_ARGS);
		return;
	}

	/* A cursor that a vouched function opened has no stamp. */
	(void) read_plan_stamp(desc->plannedstmt, &facts);
	begin_stage(&stage, subject, &facts, false);
	RUN_STAGE(&stage, next_run(EXECUTOR_RUN_ARGS));
}

static void
guard_executor_end(QueryDesc *desc)
{
	next_end(desc);

	/* set_config() may have changed the role, and a cached plan could come next. */
	(void) current_subject();
}

void
install_executor_hooks(void)
{
	next_start = ExecutorStart_hook ? ExecutorStart_hook : standard_ExecutorStart;
	next_run = ExecutorRun_hook ? ExecutorRun_hook : standard_ExecutorRun;
	next_end = ExecutorEnd_hook ? ExecutorEnd_hook : standard_ExecutorEnd;
	ExecutorStart_hook = guard_executor_start;
	ExecutorRun_hook = guard_executor_run;
	ExecutorEnd_hook = guard_executor_end;
}
