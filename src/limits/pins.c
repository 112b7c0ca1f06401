/*
 * pins.c
 *		Holds some of the server's settings in place while a role is guarded.
 *
 * The variables are written directly.  Going through the settings machinery
 * would make the pins transactional, so that a rollback or a RESET could lift
 * them.  They stay in place between statements, because the server reads some
 * before any hook fires: it waits for a table's lock during parse analysis,
 * where only statement_timeout can end the wait.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "jit/jit.h"
#include "storage/proc.h"
#include "tcop/tcopprot.h"
#include "utils/plancache.h"

#include "base/memory.h"
#include "limits/clock.h"
#include "limits/pins.h"
#include "session/workers.h"

typedef struct Pin
{
	int *variable;
	bool held;
	int pinned;	   /* what guard last wrote */
	int wanted;	   /* what that replaced */
	bool was_held; /* so the end of the transaction may bring "pinned" back */
} Pin;

static Pin plan_cache_pin = {&plan_cache_mode};
static Pin timeout_pin = {&StatementTimeout};
static Pin idle_pin = {&IdleInTransactionSessionTimeout};
static Pin temp_pin = {&temp_file_limit};
static Pin log_pin = {&log_min_messages};
static bool jit_wanted;
static bool runs_judged_functions;

/* How place_pins() last left things.  While that stands, it would change nothing. */
static struct
{
	uint64 subject; /* zero if it must run again */
	int plan_cache_mode;
	int timeout;
	int idle;
	int temp;
	int log;
	int client_log;
} placed;

/* What the connection itself last asked for. */
static inline int
own_value(const Pin *pin)
{
	return pin->held && *pin->variable == pin->pinned ? pin->wanted : *pin->variable;
}

static inline void
hold(Pin *pin, int value)
{
	int own = own_value(pin);

	if (own != value)
		*pin = (Pin){pin->variable, true, value, own};
	*pin->variable = value;
}

/* The connection's own value stands if it is the lower.  One below "lowest" is no limit. */
static inline void
hold_at_most(Pin *pin, int ceiling, int lowest)
{
	int own = own_value(pin);

	if (ceiling < lowest || (own >= lowest && own <= ceiling))
		hold(pin, own);
	else if (pin->held && pin->pinned == ceiling && IsTransactionBlock())
		*pin->variable = ceiling; /* the request may be local, so it must not become "wanted" */
	else
		hold(pin, ceiling);
}

static void
release(Pin *pin)
{
	*pin->variable = own_value(pin);
	pin->was_held |= pin->held;
	pin->held = false;
}

static void
release_restored(Pin *pin)
{
	if (pin->was_held && *pin->variable == pin->pinned)
		*pin->variable = pin->wanted;
	pin->was_held = false;
}

static void
release_limits(void)
{
	release(&plan_cache_pin);
	release(&timeout_pin);
	release(&idle_pin);
	release(&temp_pin);
	jit_enabled |= jit_wanted;
	jit_wanted = false;
	limit_memory(NO_LIMIT);
}

/* For this purpose LOG ranks between ERROR and FATAL. */
static inline int
log_rank(int level)
{
	return level == LOG || level == LOG_SERVER_ONLY ? 2 * ERROR + 1 : 2 * level;
}

bool
reaches_log(int level)
{
	/* A worker starts with its leader's pinned value. */
	int inherited = IsParallelWorker() ? leader_log_level() : 0;

	return log_rank(level) >= log_rank(inherited ? inherited : own_value(&log_pin));
}

/* The server shows emit_log_hook only what it is going to log, and the hook must see more. */
static void
pin_log_level(const Subject *subject)
{
	int own = own_value(&log_pin);
	int lowest = ERROR;

	/* A client gets INFO whatever it asks for. */
	if (subject->held.bounds_texts)
		lowest = client_min_messages < LOG ? client_min_messages : INFO;
	hold(&log_pin, log_rank(lowest) >= log_rank(own) ? own : lowest);
	tell_workers_log_level(own);
}

static void
place_pins(const Subject *subject)
{
	const Restraints *limits = &subject->held;

	pin_log_level(subject);
	if (unlikely(!limits->read_only))
	{
		release_limits();
		return;
	}

	/*
	 * statement/planning.c can turn down a generic plan only for the client's own
	 * statement.  Under SET ROLE, a function's statements look like the client's.
	 */
	if (!subject->is_login || runs_judged_functions)
		hold(&plan_cache_pin, PLAN_CACHE_MODE_FORCE_CUSTOM_PLAN);
	else if (own_value(&plan_cache_pin) == PLAN_CACHE_MODE_FORCE_GENERIC_PLAN)
		hold(&plan_cache_pin, PLAN_CACHE_MODE_AUTO);
	else
		release(&plan_cache_pin);

	/* Compilation cannot be interrupted. */
	jit_wanted |= jit_enabled;
	jit_enabled = false;

	hold_at_most(&timeout_pin, limits->timeout_ms, 1);
	hold_at_most(&idle_pin, limits->idle_timeout_ms, 1);
	hold_at_most(&temp_pin, limits->max_temp_kb, 0);
	limit_memory(limits->max_memory_kb);
}

static pg_noinline void
renew_pins(const Subject *subject)
{
	place_pins(subject);

	placed.subject = subject->serial;
	placed.plan_cache_mode = plan_cache_mode;
	placed.timeout = StatementTimeout;
	placed.idle = IdleInTransactionSessionTimeout;
	placed.temp = temp_file_limit;
	placed.log = log_min_messages;
	placed.client_log = client_min_messages;
}

pg_attribute_always_inline void
apply_pins(const Subject *subject)
{
	if (likely(placed.subject == subject->serial && placed.plan_cache_mode == plan_cache_mode &&
			   placed.timeout == StatementTimeout &&
			   placed.idle == IdleInTransactionSessionTimeout && placed.temp == temp_file_limit &&
			   placed.log == log_min_messages && placed.client_log == client_min_messages &&
			   !jit_enabled))
		return;

	renew_pins(subject);
}

void
pin_for_judged_functions(bool are_running)
{
	runs_judged_functions = are_running;
	placed.subject = 0;
}

static void
release_pins(void)
{
	placed.subject = 0;
	release(&log_pin);
	release_limits();
}

void
pins_follow_subject(const Subject *subject)
{
	int previous_timeout = StatementTimeout;

	if (subject)
		apply_pins(subject);
	else
		release_pins();
	if (StatementTimeout != previous_timeout && debug_query_string && !IsParallelWorker())
		restart_statement_timer();
}

void
pins_follow_transaction_end(const Subject *subject, bool was_guarded)
{
	/* A commit uncovers the value that a local setting hid. */
	if (subject)
		apply_pins(subject);
	else if (was_guarded)
		release_pins();
	else
	{
		/* The role was left earlier, and undoing a SET from before that brings a pin back. */
		release_restored(&timeout_pin);
		release_restored(&idle_pin);
	}
}

void
shield_pins_from_reload(void)
{
	static const char *const names[] = {"statement_timeout", "idle_in_transaction_session_timeout",
										"log_min_messages", "plan_cache_mode"};

	release_pins();
	for (int i = 0; i < lengthof(names); i++)
		SetConfigOption(names[i], pstrdup(GetConfigOption(names[i], false, false)), PGC_SUSET,
						PGC_S_OVERRIDE);
}
