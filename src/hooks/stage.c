/*
 * stage.c
 *		What holds while the server plans or runs a guarded statement.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "utils/builtins.h"

#include "hooks/stage.h"
#include "limits/clock.h"
#include "limits/memory.h"
#include "limits/overrun.h"
#include "limits/slots.h"
#include "refusal.h"
#include "session/mode.h"
#include "session/pins.h"
#include "session/seal.h"

Frame frame;

/* The start of the last message whose query failed while it was planned or run. */
static TimestampTz failed_message;

bool
in_trigger(void)
{
	const Subject *subject = known_subject();

	return subject && !is_enforced(subject) &&
		   DatumGetInt32(DirectFunctionCall1(pg_trigger_depth, 0)) > 0;
}

bool
query_stage_failed(void)
{
	return failed_message == GetCurrentStatementStartTimestamp();
}

void
begin_stage(Stage *stage)
{
	const Facts *facts = stage->facts;

	stage->outer = frame;
	stage->was_read_only = XactReadOnly;
	stage->context = CurrentMemoryContext;

	if (at_top_level())
	{
		if (stage->utility || (facts->flags & FACT_SETS))
			recheck_after_transaction();
		/* A reload may have moved a pin, or switched the mode. */
		apply_pins(stage->subject);
		restore_sealed_settings();
		errno = 0; /* for allocation_failed() */
	}
	if (is_enforced(stage->subject))
		XactReadOnly = true;

	frame.utility = stage->utility;
	if (facts)
	{
		/* The planner calls SQL functions where the function hook cannot follow them. */
		frame.has_vouched_code = facts->flags & FACT_VOUCHED;
		frame.judged =
			!frame.has_vouched_code || (stage->planning && (facts->flags & FACT_WATCHED_SQL));
		frame.planning = stage->planning;
		frame.watched = facts->watched;
		/* Audit mode records only the agent's own statements. */
		if (unlikely(!is_enforced(stage->subject)))
			frame = (Frame){.depth = frame.depth, .has_vouched_code = true};
		frame.depth++;
	}
}

void
end_stage(const Stage *stage)
{
	frame = stage->outer;

	/* After RESET ROLE the transaction may write again. */
	if (!stage->subject->is_login)
		XactReadOnly = stage->was_read_only;

	/* The statement may have been SET or set_config(). */
	if (known_subject())
		apply_pins(known_subject());
	if (at_top_level() && !IsParallelWorker())
	{
		release_slot();
		note_activity();
	}
}

/* Within PG_CATCH.  Returns if the error should go on as it is. */
void
fail_stage(const Stage *stage)
{
	int code = geterrcode();
	Progress progress = {true, stage->desc, stage->facts ? stage->facts->relations : NIL,
						 allocation_failed()};
	MemoryContext error_context;
	List *problems = NIL;

	/* A function further up may catch the error, and must stay limited if it does. */
	if (stage->outer.depth == 0)
		lift_memory_limit();
	if (stage->facts)
		failed_message = GetCurrentStatementStartTimestamp();
	end_stage(stage);

	/* A worker's error is rethrown in the leader, and dealt with there. */
	if (!at_top_level() || IsParallelWorker())
		return;

	error_context = MemoryContextSwitchTo(stage->context);
	if (code == ERRCODE_QUERY_CANCELED || progress.allocation_failed ||
		ERRCODE_TO_CATEGORY(code) == ERRCODE_INSUFFICIENT_RESOURCES)
		problems = overrun_problems(stage->subject, CopyErrorData(), &progress);
	else if (code == ERRCODE_INSUFFICIENT_PRIVILEGE && stage->facts && !stage->desc)
	{
		Check check = {.subject = stage->subject, .facts = *stage->facts};

		check_grants(&check);
		problems = check.problems;
	}
	if (problems)
	{
		FlushErrorState();
		refuse(problems, NULL);
	}
	MemoryContextSwitchTo(error_context);
}
