/*
 * errors.c
 *		Sees each of a guarded role's errors just before the client does.
 *
 * This is the most dangerous place in guard.  It runs outside any PG_TRY, with
 * interrupts held, perhaps because memory has run out, and an error that
 * escaped from it could end in a PANIC.  So it lifts the memory limit first and
 * catches its own errors, and the original then goes out unchanged.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "miscadmin.h"
#include "parser/parser.h"
#include "tcop/tcopprot.h"
#include "utils/memutils.h"

#include "hooks/hooks.h"
#include "limits/clock.h"
#include "limits/memory.h"
#include "limits/overrun.h"
#include "refusal.h"
#include "session/mode.h"
#include "session/pins.h"

static emit_log_hook_type previous_hook;

/* Edits a copy of the error, whose strings it may replace but not change. */
static void
amend(const Subject *subject, ErrorData *error)
{
	/* No stage was there to catch it, so it came during parsing or analysis. */
	Progress progress = {.analyzed = false};
	List *problems = overrun_problems(subject, error, &progress);

	if (!problems && is_enforced(subject) && debug_query_string && error->message_id &&
		strcmp(error->message_id, "cannot insert multiple commands into a prepared statement") == 0)
	{
		Check check = {.subject = subject};

		(void) check_raw_statements(&check, raw_parser(debug_query_string, RAW_PARSE_DEFAULT));
		forbid_several_statements(&check);
		problems = check.problems;
	}
	if (problems)
		word_refusal(error, problems, NULL);
}

/*
 * An error in here resets ErrorContext, where the original's strings are, so
 * they are copied out first.  It is left on the error stack, which the main
 * loop is about to flush; flushing it now would pop the original too.
 */
static void
amend_safely(const Subject *subject, ErrorData *error)
{
	static ErrorData fallback;
	MemoryContext caller = CurrentMemoryContext;
	uint32 holdoff = InterruptHoldoffCount;

	fallback = (ErrorData){.elevel = ERROR,
						   .output_to_server = true,
						   .output_to_client = true,
						   .sqlerrcode = error->sqlerrcode,
						   .message = unconstify(char *, error->message_id),
						   .assoc_context = error->assoc_context};
	PG_TRY();
	{
		ErrorData *copy;

		MemoryContextSwitchTo(MessageContext);
		copy = CopyErrorData();
		fallback = *copy;
		amend(subject, copy);
		*error = *copy;
	}
	PG_CATCH();
	{
		InterruptHoldoffCount = holdoff;
		*error = fallback;
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
}

static void
guard_emit_log(ErrorData *error)
{
	const Subject *subject = known_subject();

	if (subject && error->elevel >= ERROR)
		lift_memory_limit();
	if (subject && error->elevel == ERROR && !IsParallelWorker())
	{
		amend_safely(subject, error);
		note_activity();
	}

	/* It may have come here only because log_min_messages is pinned. */
	if (subject && !reaches_log(error->elevel))
		error->output_to_server = false;
	if (previous_hook && error->output_to_server)
		previous_hook(error);
}

void
install_error_hook(void)
{
	previous_hook = emit_log_hook;
	emit_log_hook = guard_emit_log;
}
