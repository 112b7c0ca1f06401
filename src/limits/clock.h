/*
 * clock.h
 *		guard.timeout and guard.idle_timeout, beyond what the pinned settings do.
 */
#ifndef GUARD_CLOCK_H
#define GUARD_CLOCK_H

#include "datatype/timestamp.h"
#include "storage/ipc.h"

#include "session/subject.h"

/* One query's time, which runs only while the server works on it. */
typedef struct Clock
{
	TimestampTz deadline; /* 0 for none */
	TimestampTz paused_at;
	bool owns_timer;
} Clock;

/* The time of one message from the client.  It starts out zeroed. */
typedef struct MessageClock
{
	bool is_refreshed;
	bool had_grace;
	TimestampTz deadline; /* of a message of several statements; 0 for none */
	int waited_ms;		  /* for slots */
} MessageClock;

/* After statement_timeout has changed under a statement that has just begun. */
extern void restart_statement_timer(void);

/* Discounts the time since an earlier message, if that one started the timer. */
extern void refresh_statement_timer(MessageClock *message);

/*
 * The server gives each statement of a message its whole timeout.  This timer
 * cancels whichever is running once they have had that much together.
 */
extern void start_message_timer(MessageClock *message, int timeout_ms);
extern bool message_timer_fired(void);

/* As any message ends.  Also forgets a timeout that came too late to end it.  Cannot fail. */
extern void stop_message_timer(MessageClock *message);

/* Around a wait that is not the query's own time.  The first returns when it began. */
extern TimestampTz begin_wait(MessageClock *message);
extern void end_wait(MessageClock *message, TimestampTz began);

/*
 * After a timeout has been caught, gives the statement a moment to say so.  False
 * if the message has had that already, as it could otherwise be endless.
 */
extern bool grant_grace(MessageClock *message);

/* Around advice on a failed statement.  The second says whether its time ran out. */
extern void start_advice_timer(const Subject *subject);
extern bool stop_advice_timer(void);

/* Takes over what is left of the statement's time, paused. */
extern void start_clock(Clock *clock, TimestampTz now);

/* The query is cancelled at "cutoff", unless that is zero, if its own time lasts longer. */
extern void resume_clock(Clock *clock, TimestampTz cutoff);

/* With "stop_timer", the server may now wait, for the client or for a slot. */
extern void pause_clock(Clock *clock, bool stop_timer);

/* Starts the idle time afresh.  Safe while an error is being reported. */
extern void note_activity(void);

/*
 * Timers go on firing while the process exits, when MyProc and shared memory
 * may be gone.  Every timer's handler must ask this before it reads anything.
 */
#define is_exiting() (*(volatile bool *) &proc_exit_inprogress)

/* For a timer's handler: terminates this backend, even if it waits for its client to read. */
extern void end_connection(void);

/* Counts rows as they are sent, to tell a client that reads slowly from one that has stopped. */
extern volatile uint32 rows_sent;

#endif /* GUARD_CLOCK_H */
