/*
 * stage.c
 *		What holds while the server plans or runs a guarded statement.
 */
#include "postgres.h"

#include "access/xact.h"

#include "hooks/stage.h"
#include "session/pins.h"

Frame frame;

void
begin_stage(Stage *stage, const Subject *subject, const Facts *facts, bool planning)
{
	stage->subject = subject;
	stage->outer = frame;
	stage->was_read_only = XactReadOnly;
	XactReadOnly = true;

	if (facts)
	{
		/* The planner calls SQL functions where the function hook cannot follow them. */
		frame.has_vouched_code = facts->flags & FACT_VOUCHED;
		frame.judged = !frame.has_vouched_code || (planning && (facts->flags & FACT_WATCHED_SQL));
		frame.planning = planning;
		frame.watched = facts->watched;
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
	if (known_subject())
		apply_pins(known_subject());
}
