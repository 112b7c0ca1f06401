/*
 * failure.c
 *		Words, counts and records the failure of a guarded statement.
 *
 * The server's error stack has five places, and a sixth error is a PANIC.  So
 * the work here starts with that stack empty, and is done in steps whose own
 * errors are flushed at once.  A step takes effect whole or not at all, and the
 * statement fails in the same way whichever steps do.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "tcop/tcopprot.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "base/fault.h"
#include "base/memory.h"
#include "base/refusal.h"
#include "base/subtransaction.h"
#include "base/text.h"
#include "diagnose/identify.h"
#include "session/budget.h"
#include "session/mode.h"
#include "session/workers.h"
#include "statement/delivery.h"
#include "statement/execution.h"
#include "statement/failure.h"
#include "statement/message.h"
#include "statement/notes.h"
#include "trace/redact.h"

/* However low guard.max_query_size is, the DBA should see this much of a text that passes it. */
#define MIN_TRACED_BYTES 8192

typedef struct Failure
{
	const Subject *subject;
	const Progress *progress;
	ErrorData own;	  /* as it was raised */
	ErrorData worded; /* as the client will get it */
	List *problems;
	const char *source; /* what their locations refer to, or NULL */
	int attempts_left;
	ErrorData *interruption;	/* a cancel or a conflict that ended a step */
	bool began_as_interruption; /* as against a mistake whose advice was interrupted */
} Failure;

typedef void (*Step)(Failure *failure);

static bool
try_step(Step step, Failure *failure)
{
	MemoryContext caller = CurrentMemoryContext;
	uint32 holdoff = InterruptHoldoffCount;
	Failure draft = *failure;
	volatile bool done = false;

	PG_TRY();
	{
		MemoryContextSwitchTo(MessageContext);
		step(&draft);
		*failure = draft;
		done = true;
	}
	PG_CATCH();
	{
		(void) lift_memory_limit();
		MemoryContextSwitchTo(MessageContext);
		if (is_interruption(geterrcode()))
			failure->interruption = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();

	/* Raising an error sets this to zero. */
	InterruptHoldoffCount = holdoff;
	MemoryContextSwitchTo(caller);
	return done;
}

static void
identify(Failure *failure)
{
	fault_point("identify");
	failure->problems = problems_of_nested_refusal(&failure->own);
	if (!failure->problems && failure->own.sqlerrcode == ERRCODE_QUERY_CANCELED)
		failure->problems = time_quota_problems(&current_message()->tab, failure->subject);
	if (!failure->problems)
		failure->problems =
			identify_error(failure->subject, &failure->own, failure->source, failure->progress);
}

/* The parser holds nothing that needs interrupts held, and neither does a failed executor. */
static void
advise(Failure *failure)
{
	start_advice_timer(failure->subject);
	restore_memory_limit();
	InterruptHoldoffCount = 0;

	fault_point("advice");
	failure->problems = advise_on_error(failure->subject, &failure->own, failure->source,
										failure->progress, failure->problems);
	CHECK_FOR_INTERRUPTS();
	HOLD_INTERRUPTS();
}

/* Advice reads catalogs and the whole text, so it alone runs within the limits. */
static void
try_advice(Failure *failure)
{
	bool ran_out_of_time;

	(void) try_step(advise, failure);
	ran_out_of_time = stop_advice_timer();
	(void) lift_memory_limit();

	/* Somebody has asked for the statement to end, and must see that it ended for that reason. */
	if (failure->interruption && !ran_out_of_time)
	{
		failure->own = failure->worded = *failure->interruption;
		failure->problems = NIL;
	}
}

/* Cannot fail. */
static void
count_attempt(Failure *failure)
{
	const Subject *subject = failure->subject;

	if (budget_applies(subject) && !IsAbortedTransactionBlockState() &&
		mode_of(subject) != MODE_BLOCK &&
		problems_sqlstate(failure->problems) != ERRCODE_GUARD_UNAVAILABLE)
		failure->attempts_left = charge_attempt(subject);
}

static void
word(Failure *failure)
{
	fault_point("word");
	if (failure->attempts_left == 0)
		add_repairs_exhausted(&failure->problems);
	word_refusal(&failure->worded, failure->problems, failure->source, failure->attempts_left);
}

static void
note_broken_rules(Failure *failure)
{
	bool is_invalid = ((Problem *) linitial(failure->problems))->code == PROBLEM_INVALID_SQL;
	List *broken = list_copy_tail(failure->problems, is_invalid);

	if (broken)
		(void) note_findings(broken);
}

/* Past guard.max_query_size, only guard.max_memory would bound the log line. */
static const char *
within_size_limit(const Subject *subject, const char *text)
{
	int limit = Max(subject->held.max_query_bytes, MIN_TRACED_BYTES);

	if (!text || subject->held.max_query_bytes == NO_LIMIT || strlen(text) <= limit)
		return text;
	current_message()->hides_statement = true;
	return psprintf("%.*s" CUT_MARK, pg_mbcliplen(text, limit + 1, limit), text);
}

static void
record(Failure *failure)
{
	Message *message = current_message();
	bool is_interrupted = failure->began_as_interruption;
	Draft *draft = failed_draft(is_interrupted);
	Draft early;

	fault_point("record");

	/* A cancel that arrives between statements has ended none. */
	if (message->is_recorded || (!draft && !debug_query_string && is_interrupted))
		return;
	if (!draft)
	{
		draft = &early;
		start_final_draft(draft, failure->subject, debug_query_string,
						  within_size_limit(failure->subject, statement_text(debug_query_string)));
	}

	message->hides_error =
		trace_failure(draft, &failure->own, &failure->worded, failure->problems) &&
		!draft->log_literals &&
		ERRCODE_TO_CATEGORY(failure->worded.sqlerrcode) != ERRCODE_INTERNAL_ERROR;
	message->is_recorded = true;
}

/* An execution pays for itself.  Being told to wait is free, or waiting would never end. */
static void
pay_for_failure(const Failure *failure)
{
	Message *message = current_message();

	close_tab_after_error(&message->tab);
	if (has_problem(failure->problems, PROBLEM_INVALID_SQL))
		pay_for_report(failure->subject, &failure->own);
	if (failure->subject->quotas.any && !message->execution && debug_query_string &&
		failure->worded.sqlerrcode != ERRCODE_GUARD_UNAVAILABLE)
		pay_for(failure->subject, QUOTA_TIME,
				take_untimed(&message->tab, failure->subject, GetCurrentTimestamp()));
}

/* Interrupts must be held, so that the count and the record agree with the error. */
static void
settle(Failure *failure)
{
	Message *message = current_message();
	const Subject *subject = failure->subject;

	message->is_settled = true;
	if (failure->problems && !subject->held.refuses)
		(void) try_step(note_broken_rules, failure);
	else if (failure->problems)
	{
		count_attempt(failure);
		if (subject->limits.advice || !has_problem(failure->problems, PROBLEM_INVALID_SQL))
			(void) try_step(word, failure);
		message->has_json_detail = failure->worded.detail != failure->own.detail;
	}
	pay_for_failure(failure);
	(void) try_step(record, failure);
}

static void
raise_error(const ErrorData *words)
{
	ereport(ERROR, errcode(words->sqlerrcode), errmsg_internal("%s", words->message),
			words->detail ? errdetail_internal("%s", words->detail) : 0);
}

void
refuse(const Subject *subject, List *problems, const char *source)
{
	/* These words stand if there is no memory for better ones. */
	ErrorData bare = {.sqlerrcode = problems_sqlstate(problems),
					  .message = "guard: the statement was refused."};
	Failure failure = {subject, NULL, bare, bare, problems, source, NOT_COUNTED};

	(void) lift_memory_limit();
	HOLD_INTERRUPTS();
	settle(&failure);
	raise_error(&failure.worded);
}

void
refuse_nested(List *problems)
{
	Message *message = current_message();
	ErrorData words = {0};

	word_refusal(&words, problems, NULL, NOT_COUNTED);
	if (IsParallelWorker())
		tell_leader_refusal(problems);
	else
	{
		MemoryContext caller;

		/* A function can catch any number of refusals, so only the last is kept. */
		message->nested_words = NULL;
		if (message->nested_context)
			MemoryContextReset(message->nested_context);
		else
			message->nested_context =
				AllocSetContextCreate(MessageContext, "guard refusal", ALLOCSET_SMALL_SIZES);
		caller = MemoryContextSwitchTo(message->nested_context);
		message->nested_problems = copy_problems_without_locations(problems);
		message->nested_words = pstrdup(words.message);
		MemoryContextSwitchTo(caller);
	}
	raise_error(&words);
}

List *
problems_of_nested_refusal(const ErrorData *error)
{
	const Message *message = current_message();

	if (error->sqlerrcode != ERRCODE_GUARD_REPAIR && error->sqlerrcode != ERRCODE_GUARD_FINAL &&
		error->sqlerrcode != ERRCODE_GUARD_UNAVAILABLE)
		return NIL;

	/* A function can raise guard's codes too. */
	if (message->nested_words && error->message &&
		strcmp(message->nested_words, error->message) == 0)
		return copy_problems_without_locations(message->nested_problems);
	return take_workers_refusal();
}

/* Views and policies work on real values, and nothing tells their errors from the query's own. */
static void
withhold_values(ErrorData *error)
{
	int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);
	char *words;

	error->context = error->internalquery = NULL;
	error->internalpos = 0;
	if (is_interruption(error->sqlerrcode) || category == ERRCODE_INSUFFICIENT_RESOURCES ||
		error->sqlerrcode == ERRCODE_INSUFFICIENT_PRIVILEGE ||
		error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE || is_guards_message(error->message))
		return;

	error->cursorpos = 0;
	words = error_without_values(error, "");
	error->message =
		psprintf("%s (its values are left out, as a view or a policy reads protected columns)",
				 *words ? words : "the query failed");
	error->message_id = error->message;
	error->detail = error->hint = NULL;
}

ErrorData *
settle_error(const Subject *subject, const Progress *progress)
{
	Message *message = current_message();
	Failure failure = {subject, progress, .attempts_left = NOT_COUNTED};
	ErrorData *error;

	if (!debug_query_string)
		debug_query_string = message->text;
	failure.source = debug_query_string;

	(void) lift_memory_limit();
	MemoryContextSwitchTo(MessageContext);
	fault_point("copy");
	error = CopyErrorData();
	FlushErrorState();
	HOLD_INTERRUPTS();

	if (subject->held.bounds_texts)
		bound_report(error, message->has_json_detail);
	if (message->is_settled)
		return error;
	if (progress->desc && (progress->facts->flags & FACT_QUOTES_VALUES) && subject->held.hides)
		withhold_values(error);

	failure.own = failure.worded = *error;
	failure.began_as_interruption = is_interruption(error->sqlerrcode);
	if (try_step(identify, &failure) &&
		wants_advice(subject, &failure.own, progress, failure.problems))
		try_advice(&failure);
	settle(&failure);
	*error = failure.worded;
	return error;
}

void
raise_settled_error(ErrorData *error)
{
	/* Every handler counts on this, which ereport() does and ReThrowError() does not. */
	InterruptHoldoffCount = 0;
	ReThrowError(error);
}

static void
try_sending(Failure *failure)
{
	fault_point("convert");
	require_sendable(&failure->worded);
}

static void
escape(Failure *failure)
{
	fault_point("escape");
	reduce_to_ascii(&failure->worded);
}

void
prepare_to_send(const Subject *subject, ErrorData *error)
{
	Failure failure = {.subject = subject, .worded = *error};

	if (subject->held.bounds_texts && !try_step(try_sending, &failure) &&
		try_step(escape, &failure))
		*error = failure.worded;
}

/*
 * No step is shielded here, since the server is in the middle of this error and
 * makes any further one fatal too.  That one finds the work done.
 */
void
record_fatal_error(const Subject *subject, const ErrorData *error)
{
	static bool tried;
	Failure failure = {.subject = subject, .own = *error, .worded = *error};

	if (tried ||
		(!debug_query_string && error->sqlerrcode != ERRCODE_IDLE_IN_TRANSACTION_SESSION_TIMEOUT &&
		 error->sqlerrcode != ERRCODE_TRANSACTION_TIMEOUT))
		return;
	tried = true;
	failure.began_as_interruption = is_interruption(error->sqlerrcode);
	HOLD_INTERRUPTS();
	pay_for_failure(&failure);
	record(&failure);
	RESUME_INTERRUPTS();
}
