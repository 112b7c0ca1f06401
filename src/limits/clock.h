/*
 * clock.h
 *		guard.timeout and guard.idle_timeout, beyond what the pinned settings do.
 */
#ifndef GUARD_CLOCK_H
#define GUARD_CLOCK_H

#include "datatype/timestamp.h"

/* One query's time, which runs only while the server works on it. */
typedef struct Clock
{
	TimestampTz deadline; /* 0 for none */
	TimestampTz paused_at;
	bool owns_timer;
} Clock;

/* After statement_timeout has changed under a statement that has just begun. */
extern void restart_statement_timer(void);

extern void stop_statement_timer(void);

/* Discounts the time since an earlier message, if that one started the timer. */
extern void refresh_statement_timer(void);

/* Takes over what is left of the statement's time, paused. */
extern void start_clock(Clock *clock);
extern void resume_clock(Clock *clock);

/* With "stop_timer", the server may now wait, for the client or for a slot. */
extern void pause_clock(Clock *clock, bool stop_timer);

/* Starts the idle time afresh.  Safe while an error is being reported. */
extern void note_activity(void);

/* Counts rows as they are sent, to tell a client that reads slowly from one that has stopped. */
extern volatile uint32 rows_sent;

#endif /* GUARD_CLOCK_H */
