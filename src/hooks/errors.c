/*
 * errors.c
 *		Sees each of a guarded role's errors just before the client does, to
 *		add advice, count the attempt and write its record.
 *
 * This is the most dangerous place in guard.  It runs outside any PG_TRY, with
 * interrupts held, perhaps because memory has run out, and an error that
 * escaped from it could end in a PANIC.  So it lifts the memory limit first, and
 * works in shielded steps, each of which takes effect whole or not at all.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "parser/parser.h"
#include "tcop/tcopprot.h"
#include "utils/memutils.h"
#include "utils/timeout.h"
#include "mb/pg_wchar.h"
#include "utils/timestamp.h"

#include "advice/mistake.h"
#include "hooks/hooks.h"
#include "hooks/stage.h"
#include "limits/clock.h"
#include "limits/memory.h"
#include "limits/overrun.h"
#include "refusal.h"
#include "session/budget.h"
#include "session/mode.h"
#include "session/pins.h"
#include "names.h"
#include "hooks/execution.h"

/* Advice that takes longer than this is given up. */
#define ADVICE_TIMEOUT_MS 1000

/* Each stays on the server's error stack, which has five places. */
#define MAX_FAILED_STEPS 2

typedef struct Failure
{
	const Subject *subject;
	ErrorData own; /* as it was raised */
	ErrorData error;
	List *problems;
	const char *source; /* what their locations refer to */
	bool from_parser;
	int failed_steps;
} Failure;

static emit_log_hook_type previous_hook;

/*
 * An error in the step is left on the error stack, which the main loop is about
 * to flush.  Flushing it here would pop the one that is being reported too.
 */
static bool
shielded(void (*step)(Failure *), Failure *failure)
{
	MemoryContext caller = CurrentMemoryContext;
	uint32 holdoff = InterruptHoldoffCount;
	Failure draft = *failure;
	volatile bool done = false;

	if (failure->failed_steps == MAX_FAILED_STEPS)
		return false;

	PG_TRY();
	{
		/* Not ErrorContext, which an error in the step resets. */
		MemoryContextSwitchTo(MessageContext);
		step(&draft);
		*failure = draft;
		done = true;
	}
	PG_CATCH();
	{
	}
	PG_END_TRY();

	failure->failed_steps += !done;
	InterruptHoldoffCount = holdoff;
	MemoryContextSwitchTo(caller);
	return done;
}

static void
copy_error(Failure *failure)
{
	failure->own = failure->error = *CopyErrorData();
}

/* The extended protocol refuses these itself, before any other hook. */
static List *
several_statements(const Failure *failure)
{
	const char *id = failure->error.message_id;
	Check check = {.subject = failure->subject};

	if (!id || !failure->source ||
		strcmp(id, "cannot insert multiple commands into a prepared statement") != 0)
		return NIL;
	(void) check_raw_statements(&check, raw_parser(failure->source, RAW_PARSE_DEFAULT));
	forbid_several_statements(&check);
	return check.problems;
}

/* As against a cancel, a conflict, a lack of resources or a damaged server. */
static bool
is_fault_of_sql(const ErrorData *error)
{
	static const char *const missing_parameters[] = {"bind message supplies*", NULL};
	static const char *const changed_schema[] = {"cached plan must not change result type", NULL};
	const char *id = error->message_id ? error->message_id : "";
	int code = error->sqlerrcode;

	switch (ERRCODE_TO_CATEGORY(code))
	{
		case ERRCODE_CONNECTION_EXCEPTION:
			return name_is_listed(id, missing_parameters);
		case ERRCODE_TRANSACTION_ROLLBACK:
		case ERRCODE_INSUFFICIENT_RESOURCES:
		case ERRCODE_OPERATOR_INTERVENTION:
		case ERRCODE_SYSTEM_ERROR:
		case ERRCODE_FDW_ERROR:
			return false;
		case ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE:
		case ERRCODE_INTERNAL_ERROR:
			/* Their particular codes are for locks and for corruption. */
			return ERRCODE_IS_CATEGORY(code);
		default:
			return code != ERRCODE_IN_FAILED_SQL_TRANSACTION && !name_is_listed(id, changed_schema);
	}
}

static void
identify(Failure *failure)
{
	/* Had a stage been running, it would have turned an overrun into a refusal. */
	Progress progress = {.analyzed = false};
	ErrorData *error = &failure->error;

	if ((failure->problems = problems_of_refusal(error, failure->source)) != NIL)
		return;
	failure->problems = overrun_problems(failure->subject, error, &progress);
	if (!failure->problems)
		failure->problems = several_statements(failure);
	if (!failure->problems && is_fault_of_sql(error))
		failure->problems = list_make1(invalid_sql_problem(error, failure->source));
}

/*
 * The catalogs may be locked, and the text may be long.  The parser holds
 * nothing that needs interrupts held, so they are let in, with a timer set.
 */
static void
add_advice(Failure *failure)
{
	bool read_catalogs = failure->from_parser && IsTransactionState();

	if (read_catalogs)
	{
		enable_timeout_after(STATEMENT_TIMEOUT, ADVICE_TIMEOUT_MS);
		InterruptHoldoffCount = 0;
	}
	failure->problems = diagnose(failure->subject, &failure->error, failure->source, read_catalogs);
	HOLD_INTERRUPTS();
}

static void
count_and_word(Failure *failure)
{
	int attempts_left = NOT_COUNTED;

	if (budget_applies(failure->subject) && !IsAbortedTransactionBlockState() &&
		mode_of(failure->subject) != MODE_BLOCK &&
		problems_sqlstate(failure->problems) != ERRCODE_GUARD_UNAVAILABLE)
	{
		attempts_left = charge_attempt(failure->subject);
		if (attempts_left == 0)
			add_repairs_exhausted(&failure->problems);
	}
	word_refusal(&failure->error, failure->problems, failure->source, attempts_left);
}

/* Fails as sending it would. */
static void
try_client_encoding(Failure *failure)
{
	const char *words = psprintf("%s%s", failure->error.message,
								 failure->error.detail ? failure->error.detail : "");

	(void) pg_server_to_client(words, (int) strlen(words));
}

static void
reduce_to_ascii(Failure *failure)
{
	failure->error.message = escape_non_ascii(failure->error.message);
	if (failure->error.detail)
		failure->error.detail = escape_non_ascii(failure->error.detail);
}

static void
note_broken_rules(Failure *failure)
{
	bool is_invalid = ((Problem *) linitial(failure->problems))->rule == RULE_INVALID_SQL;
	List *broken = list_copy_tail(failure->problems, is_invalid);

	if (broken)
		(void) note_findings(broken);
}

static void
trace(Failure *failure)
{
	ErrorData *error = &failure->error;
	Draft *draft = interrupted_draft();
	Draft early;

	if (!draft)
	{
		draft = &early;
		start_draft(draft, failure->subject, failure->source);
		if (failure->source)
			draft->figures.duration_us = Max(0, GetCurrentTimestamp() - draft->figures.at);
	}

	/* The server's own entry would put the constants back in the log. */
	if (trace_failure(draft, &failure->own, error, failure->problems) && !draft->log_literals &&
		error->elevel == ERROR && ERRCODE_TO_CATEGORY(error->sqlerrcode) != ERRCODE_INTERNAL_ERROR)
		error->output_to_server = false;
}

/* Only a statement that is cut short, or an idle transaction, is worth a record. */
static void
trace_fatal(const Subject *subject, const ErrorData *error)
{
	static bool tried;
	Failure failure = {
		.subject = subject, .source = debug_query_string, .own = *error, .error = *error};

	if (tried ||
		(!debug_query_string && error->sqlerrcode != ERRCODE_IDLE_IN_TRANSACTION_SESSION_TIMEOUT))
		return;
	tried = true;
	HOLD_INTERRUPTS();
	(void) shielded(trace, &failure);
	RESUME_INTERRUPTS();
}

static void
amend(const Subject *subject, ErrorData *error)
{
	int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);
	Failure failure = {.subject = subject, .source = debug_query_string};

	failure.from_parser =
		!query_stage_failed() &&
		(category == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION ||
		 category == ERRCODE_DATA_EXCEPTION || category == ERRCODE_INVALID_SCHEMA_NAME);

	/* If even the copy fails, its error has freed the original's strings. */
	failure.error = (ErrorData){.elevel = ERROR,
								.output_to_server = true,
								.output_to_client = true,
								.sqlerrcode = error->sqlerrcode,
								.message = unconstify(char *, error->message_id),
								.assoc_context = error->assoc_context};

	failure.own = failure.error;
	if (shielded(copy_error, &failure) && shielded(identify, &failure) && failure.problems)
	{
		/* Audit mode gives no advice, but must learn which relation the server denied. */
		if (has_problem(failure.problems, RULE_INVALID_SQL) &&
			(is_enforced(subject) || failure.error.sqlerrcode == ERRCODE_INSUFFICIENT_PRIVILEGE))
		{
			(void) shielded(add_advice, &failure);
			disable_timeout(STATEMENT_TIMEOUT, false);
			QueryCancelPending = false;
		}
		if (!is_enforced(subject))
			(void) shielded(note_broken_rules, &failure);
		else if (shielded(count_and_word, &failure) && !shielded(try_client_encoding, &failure))
			(void) shielded(reduce_to_ascii, &failure);
	}
	(void) shielded(trace, &failure);
	*error = failure.error;
}

static void
guard_emit_log(ErrorData *error)
{
	const Subject *subject = known_subject();

	if (subject && error->elevel >= ERROR)
		lift_memory_limit();
	if (subject && error->elevel == ERROR && !IsParallelWorker())
	{
		amend(subject, error);
		note_activity();
	}

	else if (subject && error->elevel == FATAL && !IsParallelWorker())
		trace_fatal(subject, error);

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
