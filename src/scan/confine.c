/*
 * confine.c
 *		Keeps a sample's query from harming the server, and from telling what it read.
 *
 * Any message may quote a value: a failed cast does, and so may a function's
 * notice or the context of a cancel.  So none of their texts is passed on.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/timeout.h"

#include "base/memory.h"
#include "base/settings.h"
#include "base/subtransaction.h"
#include "scan/confine.h"
#include "session/impersonate.h"

#define TIME_LIMIT_MS 1000
#define MEMORY_LIMIT_KB (1024 * 1024)

/* Thousands of views may read one slow or locked table.  After this many, the rest get less. */
#define PATIENCE 10
#define SHORT_TIME_LIMIT_MS 200

typedef struct Run
{
	const Subject *subject;
	bool is_patient;
	void (*work)(void *arg);
	void *arg;
} Run;

static TimeoutId timer = MAX_TIMEOUTS;
static volatile sig_atomic_t time_is_up;

static CommandDest client;
static emit_log_hook_type outer_log_hook;

/* A signal handler.  It fires again, since a function may catch the cancel. */
static void
cancel_work(void)
{
	if (proc_exit_inprogress)
		return;
	if (!QueryCancelPending)
		time_is_up = QueryCancelPending = InterruptPending = true;
	SetLatch(MyLatch);
	enable_timeout_after(timer, SHORT_TIME_LIMIT_MS);
}

static void
stop_timer(void)
{
	disable_timeout(timer, false);

	/* The work ended before its cancel was seen, which must not hit the scan. */
	if (time_is_up && !get_timeout_indicator(STATEMENT_TIMEOUT, false))
		QueryCancelPending = false;
}

static void
end_silence(void)
{
	whereToSendOutput = client;
	emit_log_hook = outer_log_hook;
}

/* The emit_log_hook that drops every report but one that ends the connection. */
static void
silence(ErrorData *report)
{
	if (report->elevel < FATAL)
	{
		report->output_to_server = false;
		return;
	}
	if (!ClientConnectionLost && report->sqlerrcode != ERRCODE_CONNECTION_FAILURE)
		whereToSendOutput = client;
	report->output_to_client = whereToSendOutput == DestRemote;
	report->context = report->internalquery = NULL;
	if (outer_log_hook)
		outer_log_hook(report);
}

/* No setting keeps INFO from the client, and a function can change client_min_messages. */
static void
begin_silence(void)
{
	client = whereToSendOutput;
	outer_log_hook = emit_log_hook;
	whereToSendOutput = DestNone;
	emit_log_hook = silence;
}

static void
set_locally(const char *name, const char *value)
{
	(void) set_config_option(name, value, PGC_SUSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0,
							 false);
}

static void
run_as_role(void *arg)
{
	const Run *run = arg;

	impersonate(run->subject);
	set_locally("lock_timeout", run->is_patient ? "100ms" : "1ms");
	set_locally("temp_file_limit", "256MB");
	set_locally("exit_on_error", "off");

	/* A worker would write to the log itself, and compiling cannot be cancelled. */
	set_locally("max_parallel_workers_per_gather", "0");
	set_locally("jit", "off");

	/* The next scan should see the same rows. */
	set_locally("synchronize_seqscans", "off");

	enable_timeout_after(timer, run->is_patient ? TIME_LIMIT_MS : SHORT_TIME_LIMIT_MS);
	begin_silence();
	PG_TRY();
	{
		run->work(run->arg);
	}
	PG_FINALLY();
	{
		stop_timer();
		end_silence();
	}
	PG_END_TRY();
}

/* A function can raise any SQLSTATE, so only the place in the source tells. */
static bool
is_servers_interruption(const ErrorData *error)
{
	return is_interruption(error->sqlerrcode) && error->filename &&
		   strcmp(error->filename, "postgres.c") == 0;
}

static const char *
reason_for(Confinement *confinement, ErrorData *error)
{
	if (is_servers_interruption(error))
	{
		if (!time_is_up || !error->message_id || !strstr(error->message_id, "user request"))
			ereport(ERROR, errcode(error->sqlerrcode), errmsg_internal("%s", error->message));
		confinement->overruns++;
		return "it takes too long";
	}
	switch (error->sqlerrcode)
	{
		case ERRCODE_LOCK_NOT_AVAILABLE:
			confinement->overruns++;
			return "it is locked, or reads a relation that is";
		case ERRCODE_INSUFFICIENT_PRIVILEGE:
			return "the role lacks a privilege";
		case ERRCODE_READ_ONLY_SQL_TRANSACTION:
			return "reading it would write";
		case ERRCODE_OUT_OF_MEMORY:
		case ERRCODE_CONFIGURATION_LIMIT_EXCEEDED:
			return "it takes too much memory or disk";
		default:
			return psprintf("reading it fails with SQLSTATE %s",
							unpack_sql_state(error->sqlerrcode));
	}
}

const char *
run_confined(Confinement *confinement, void (*work)(void *arg), void *arg)
{
	Run run = {confinement->subject, confinement->overruns < PATIENCE, work, arg};
	ErrorData *volatile error = NULL;

	if (superuser_arg(confinement->subject->role))
		return "the role is a superuser, and no view is run with such rights";
	if (timer == MAX_TIMEOUTS)
		timer = RegisterTimeout(USER_TIMEOUT, cancel_work);
	time_is_up = false;

	limit_memory(MEMORY_LIMIT_KB);
	PG_TRY();
	{
		error = try_catching_interruptions(run_as_role, &run);
	}
	PG_FINALLY();
	{
		limit_memory(NO_LIMIT);
	}
	PG_END_TRY();
	return error ? reason_for(confinement, error) : NULL;
}
