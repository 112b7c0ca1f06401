/*
 * guard.c
 *		Entry point.  A statement travels one way through the source:
 *
 *		hooks/ -> check/ -> problems -> refusal
 *					^ policy/ and session/
 */
#include "postgres.h"

#include "miscadmin.h"

#include "compat.h"
#include "hooks/hooks.h"
#include "session/subject.h"
#include "settings.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	settings_define();

	/* Loaded on demand, as on a standby's primary, guard only keeps the policy. */
	if (!process_shared_preload_libraries_in_progress)
		return;

	subject_init();
	install_parse_hook();
	install_utility_hook();
	install_planner_hook();
	install_executor_hooks();
	install_function_hooks();
}
