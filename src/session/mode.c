/*
 * mode.c
 *		Decides the mode that is in force, and what it holds a role to.
 *
 * The server's guard.mode = block beats a role's own setting.  But a backend
 * whose role has a setting never learns the configuration file's.  The
 * postmaster has no role, so it publishes its value: one word, with no lock.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/atomics.h"
#include "storage/ipc.h"

#include "session/actor.h"
#include "session/mode.h"

#define server_mode ((pg_atomic_uint32 *) mode_area.memory)

static Size
mode_size(void)
{
	return sizeof(pg_atomic_uint32);
}

/* After a crash the postmaster has dropped the old memory; this must not write to it. */
static void
detach_mode(int code, Datum arg)
{
	mode_area.memory = NULL;
}

static void
initialize_mode(void)
{
	pg_atomic_init_u32(server_mode, configured_limits.mode);
	on_shmem_exit(detach_mode, 0);
}

SharedArea mode_area = {"guard mode", mode_size, initialize_mode};

void
publish_mode(int mode)
{
	if (!IsUnderPostmaster && server_mode)
		pg_atomic_write_u32(server_mode, mode);
}

bool
server_blocks(void)
{
	return server_mode && pg_atomic_read_u32(server_mode) == MODE_BLOCK;
}

pg_attribute_always_inline GuardMode
mode_of(const Subject *subject)
{
	if (unlikely(server_blocks() || subject->is_blocked || actor_is_blocked()))
		return MODE_BLOCK;
	return subject->limits.mode;
}

Restraints
restraints_of(const Subject *subject)
{
	static const Restraints none = {.timeout_ms = NO_LIMIT,
									.idle_timeout_ms = NO_LIMIT,
									.transaction_timeout_ms = NO_LIMIT,
									.max_concurrent = NO_LIMIT,
									.max_memory_kb = NO_LIMIT,
									.max_temp_kb = NO_LIMIT,
									.max_repairs = NO_LIMIT,
									.max_query_bytes = NO_LIMIT};
	const Limits *limits = &subject->limits;

	if (mode_of(subject) == MODE_AUDIT)
		return none;
	return (Restraints){.refuses = true,
						.read_only = true,
						.hides = true,
						.bounds_texts = true,
						.timeout_ms = limits->timeout_ms,
						.idle_timeout_ms = limits->idle_timeout_ms,
						.transaction_timeout_ms = limits->transaction_timeout_ms,
						.max_concurrent = limits->max_concurrent,
						.max_memory_kb = limits->max_memory_kb,
						.max_temp_kb = limits->max_temp_kb,
						.max_repairs = limits->max_repairs,
						.max_query_bytes = limits->max_query_bytes};
}
