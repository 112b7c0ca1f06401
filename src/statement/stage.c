/*
 * stage.c
 *		What holds while the server plans or runs a guarded statement.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"

#include "base/memory.h"
#include "limits/clock.h"
#include "limits/pins.h"
#include "limits/slots.h"
#include "session/seal.h"
#include "session/subject.h"
#include "statement/failure.h"
#include "statement/message.h"
#include "statement/stage.h"

pg_attribute_always_inline void
begin_stage(Stage *stage)
{
	const Facts *facts = stage->facts;

	stage->outer = frame;
	stage->was_read_only = XactReadOnly;
	stage->nest_level = GetCurrentTransactionNestLevel();

	if (at_top_level())
	{
		if (stage->utility || (facts->flags & FACT_SETS))
			recheck_after_transaction();
		if (unlikely(facts && facts->watched))
			pin_for_judged_functions(true);
		/* A reload may have moved a pin, or switched the mode. */
		apply_pins(stage->subject);
		restore_sealed_settings();
		errno = 0; /* for allocation_failed() */
	}
	if (stage->subject->held.read_only)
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
		if (unlikely(!stage->subject->held.refuses))
			frame = (Frame){.depth = frame.depth, .has_vouched_code = true};
		frame.depth++;
	}
}

pg_attribute_always_inline void
end_stage(const Stage *stage)
{
	frame = stage->outer;

	/* After RESET ROLE the transaction may write again. */
	if (!stage->subject->is_login)
		XactReadOnly = stage->was_read_only;

	if (unlikely(stage->facts && stage->facts->watched) && at_top_level())
		pin_for_judged_functions(false);

	/* The statement may have been SET or set_config(). */
	if (known_subject())
		apply_pins(known_subject());

	/* Planning holds no slot, and the executor's start or an error follows it. */
	if (at_top_level() && !IsParallelWorker() && !stage->planning)
	{
		release_slot();
		note_activity();
	}
}

/* Within PG_CATCH.  Returns if something further up may still catch the error. */
void
fail_stage(const Stage *stage)
{
	Progress progress = {.analyzed = true,
						 .facts = stage->facts,
						 .desc = stage->desc,
						 .allocation_failed = allocation_failed(),
						 .message_timed_out = message_timer_fired()};

	/* A function further up may catch the error, and must stay limited if it does. */
	if (stage->outer.depth == 0)
	{
		(void) lift_memory_limit();
		close_tab_after_error(&current_message()->tab);
	}
	end_stage(stage);
	if (!is_agents_statement())
		return;

	/*
	 * Code that catches errors can fail at that, mostly for lack of memory.  The
	 * server would abort only the subtransaction that it left, and stay inside it.
	 */
	while (GetCurrentTransactionNestLevel() > stage->nest_level && IsTransactionState())
		RollbackAndReleaseCurrentSubTransaction();
	raise_settled_error(settle_error(stage->subject, &progress));
}
