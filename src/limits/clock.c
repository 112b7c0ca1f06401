/*
 * clock.c
 *		Keeps the server's statement timer honest, and watches for stalled clients.
 *
 * A statement is timed by the server's own timer: pins.c caps statement_timeout.
 * But that timer starts afresh for each fetch and for each statement of a
 * message, keeps running while a client is idle before Sync, and is off at
 * COMMIT, where a held cursor runs.
 *
 * Likewise the server's idle timeout starts only after a Sync.  It misses a
 * client that never sends one, and a client that stops reading its result, and
 * both hold locks and a snapshot meanwhile.  The watchdog covers those.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/proc.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "limits/clock.h"
#include "session/client.h"
#include "session/subject.h"

/* Resetting the timer for less than this is not worth a system call. */
#define SLACK_USECS 5000

/* The most that advice may take, and that a caught timeout may take to be reported. */
#define ADVICE_TIMEOUT_MS 1000
#define GRACE_MS 1000

volatile uint32 rows_sent;

static TimeoutId watchdog = MAX_TIMEOUTS;
static volatile TimestampTz last_activity;
static volatile int idle_limit_ms;

static TimeoutId reprieve = MAX_TIMEOUTS;

static TimeoutId message_timer = MAX_TIMEOUTS;
static volatile sig_atomic_t message_time_is_up;

#define reprieve_due() (get_timeout_finish_time(STATEMENT_TIMEOUT) - 1)

/* A signal handler.  The client's next message starts the timer again. */
static void
reprieve_fired(void)
{
	if (is_exiting() || !get_timeout_active(STATEMENT_TIMEOUT))
		return;
	if (GetCurrentTimestamp() < reprieve_due())
		enable_timeout_at(reprieve, reprieve_due());
	else if (*(volatile uint32 *) &MyProc->wait_event_info == WAIT_EVENT_CLIENT_READ &&
			 known_subject() && known_subject()->held.refuses)
		disable_timeout(STATEMENT_TIMEOUT, true);
}

/*
 * No hook marks the end of a Parse or a Bind, and the timer runs on after them.
 * So look, just before it fires, whether it is only the client that is slow.
 * One that is set for an earlier statement is left, and moves itself on.
 */
static void
schedule_reprieve(void)
{
	if (unlikely(reprieve == MAX_TIMEOUTS))
		reprieve = RegisterTimeout(USER_TIMEOUT, reprieve_fired);
	if (!get_timeout_active(reprieve) || get_timeout_finish_time(reprieve) > reprieve_due())
		enable_timeout_at(reprieve, reprieve_due());
}

/* Setting or stopping a timer that has fired would make its cancel look like the user's. */
static void
set_timer(TimestampTz deadline)
{
	if (get_timeout_indicator(STATEMENT_TIMEOUT, false))
		return;
	if (deadline)
		enable_timeout_at(STATEMENT_TIMEOUT, deadline);
	else
		disable_timeout(STATEMENT_TIMEOUT, true);
}

static TimestampTz
deadline_from(TimestampTz start)
{
	return StatementTimeout > 0 ? TimestampTzPlusMilliseconds(start, StatementTimeout) : 0;
}

void
restart_statement_timer(void)
{
	set_timer(deadline_from(GetCurrentTimestamp()));
}

void
refresh_statement_timer(MessageClock *message)
{
	TimestampTz message_start = GetCurrentStatementStartTimestamp();

	if (message->is_refreshed || !get_timeout_active(STATEMENT_TIMEOUT))
		return;
	message->is_refreshed = true;
	if (get_timeout_start_time(STATEMENT_TIMEOUT) < message_start - SLACK_USECS)
		set_timer(deadline_from(message_start));
	if (get_timeout_active(STATEMENT_TIMEOUT))
		schedule_reprieve();
}

/* A signal handler. */
static void
cancel_message(void)
{
	if (is_exiting())
		return;
	message_time_is_up = QueryCancelPending = InterruptPending = true;
	SetLatch(MyLatch);
}

void
start_message_timer(MessageClock *message, int timeout_ms)
{
	if (timeout_ms <= 0)
		return;
	if (message_timer == MAX_TIMEOUTS)
		message_timer = RegisterTimeout(USER_TIMEOUT, cancel_message);
	message->deadline =
		TimestampTzPlusMilliseconds(GetCurrentStatementStartTimestamp(), timeout_ms);
	enable_timeout_at(message_timer, message->deadline);
}

void
stop_message_timer(MessageClock *message)
{
	const Subject *subject = known_subject();

	if (unlikely(message->deadline))
		disable_timeout(message_timer, false);

	/* The message ended before its cancel was seen, which must not hit the next one. */
	if (unlikely(QueryCancelPending) && subject && subject->held.refuses &&
		get_timeout_indicator(STATEMENT_TIMEOUT, true))
		QueryCancelPending = false;
	if (unlikely(message_time_is_up))
		message_time_is_up = QueryCancelPending = false;
}

bool
message_timer_fired(void)
{
	return message_time_is_up;
}

TimestampTz
begin_wait(MessageClock *message)
{
	set_timer(0);
	if (message->deadline)
		disable_timeout(message_timer, false);
	return GetCurrentTimestamp();
}

void
end_wait(MessageClock *message, TimestampTz began)
{
	int64 waited_us = GetCurrentTimestamp() - began;

	message->waited_ms += (int) Min(waited_us / 1000, PG_INT32_MAX - message->waited_ms);
	if (message->deadline)
	{
		message->deadline += waited_us;
		enable_timeout_at(message_timer, message->deadline);
	}
}

bool
grant_grace(MessageClock *message)
{
	if (message->had_grace)
		return false;
	message->had_grace = true;
	enable_timeout_after(STATEMENT_TIMEOUT, GRACE_MS);
	if (message_time_is_up)
	{
		message_time_is_up = false;
		message->deadline = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), GRACE_MS);
		enable_timeout_at(message_timer, message->deadline);
	}
	return true;
}

void
start_advice_timer(const Subject *subject)
{
	int timeout_ms = subject->limits.timeout_ms;

	if (message_timer != MAX_TIMEOUTS)
		disable_timeout(message_timer, false);

	/* A timer that fired too late to end the statement has nothing left to cancel. */
	if (get_timeout_indicator(STATEMENT_TIMEOUT, true) || message_time_is_up)
		QueryCancelPending = false;
	enable_timeout_after(STATEMENT_TIMEOUT,
						 timeout_ms > 0 ? Min(timeout_ms, ADVICE_TIMEOUT_MS) : ADVICE_TIMEOUT_MS);
}

bool
stop_advice_timer(void)
{
	bool fired = !get_timeout_active(STATEMENT_TIMEOUT);

	disable_timeout(STATEMENT_TIMEOUT, false);
	return fired;
}

void
start_clock(Clock *clock, TimestampTz now)
{
	clock->paused_at = now;
	clock->deadline = get_timeout_active(STATEMENT_TIMEOUT)
						  ? get_timeout_finish_time(STATEMENT_TIMEOUT)
						  : deadline_from(clock->paused_at);
}

void
resume_clock(Clock *clock, TimestampTz cutoff)
{
	bool active = get_timeout_active(STATEMENT_TIMEOUT);
	bool is_cut_short;

	if (clock->deadline)
		clock->deadline += GetCurrentTimestamp() - clock->paused_at;
	is_cut_short = cutoff && (!clock->deadline || cutoff < clock->deadline);
	clock->owns_timer = is_cut_short || (clock->deadline && !active);
	if (unlikely(is_cut_short))
		set_timer(cutoff);
	else if (clock->deadline &&
			 (!active ||
			  llabs(clock->deadline - get_timeout_finish_time(STATEMENT_TIMEOUT)) > SLACK_USECS))
		set_timer(clock->deadline);
}

void
pause_clock(Clock *clock, bool stop_timer)
{
	clock->paused_at = GetCurrentTimestamp();
	if (clock->owns_timer || (clock->deadline && stop_timer))
		set_timer(0);
}

void
end_connection(void)
{
	/* Only termination interrupts a blocked write, and not even that while an error is sent. */
	if (*(volatile uint32 *) &MyProc->wait_event_info == WAIT_EVENT_CLIENT_WRITE)
		shut_client_socket();
	ProcDiePending = InterruptPending = true;
	SetLatch(MyLatch);
}

/* A signal handler.  It is set lazily, so it sets itself again until the time is really up. */
static void
watchdog_fired(void)
{
	static uint32 rows_seen;
	uint32 waiting_for;
	TimestampTz now;
	TimestampTz due;

	if (is_exiting() || idle_limit_ms <= 0 || !known_subject())
		return;

	/* Outside a transaction a client may take its time, unless nothing else could end the wait. */
	waiting_for = *(volatile uint32 *) &MyProc->wait_event_info;
	if (!IsTransactionOrTransactionBlock() &&
		(waiting_for != WAIT_EVENT_CLIENT_WRITE || InterruptHoldoffCount == 0))
		return;

	now = GetCurrentTimestamp();
	if (waiting_for != WAIT_EVENT_CLIENT_READ &&
		(waiting_for != WAIT_EVENT_CLIENT_WRITE || rows_sent != rows_seen))
		last_activity = now;
	rows_seen = rows_sent;

	due = TimestampTzPlusMilliseconds(Max(last_activity, GetCurrentStatementStartTimestamp()),
									  idle_limit_ms);
	if (now < due)
	{
		enable_timeout_at(watchdog, due);
		return;
	}

	if (waiting_for == WAIT_EVENT_CLIENT_WRITE)
	{
		end_connection();
		return;
	}
	IdleInTransactionSessionTimeoutPending = InterruptPending = true;
	SetLatch(MyLatch);
}

pg_attribute_always_inline void
note_activity(void)
{
	const Subject *subject = known_subject();
	int limit = subject ? subject->held.idle_timeout_ms : NO_LIMIT;
	bool changed = limit != idle_limit_ms;

	idle_limit_ms = limit;
	if (limit <= 0)
		return;
	last_activity = GetCurrentTimestamp();

	if (unlikely(watchdog == MAX_TIMEOUTS))
		watchdog = RegisterTimeout(USER_TIMEOUT, watchdog_fired);
	if (changed || !get_timeout_active(watchdog))
		enable_timeout_after(watchdog, limit);
}
