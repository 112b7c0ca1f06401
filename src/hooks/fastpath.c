/*
 * fastpath.c
 *		Refuses the protocol's function-call message, which passes no other hook.
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "miscadmin.h"
#include "tcop/pquery.h"
#include "tcop/tcopprot.h"

#include "hooks/hooks.h"
#include "session/nesting.h"
#include "session/subject.h"
#include "statement/enforce.h"

static object_access_hook_type previous_hook;

/* Any other call is made for a statement: it has a text, a portal or the parser's context. */
static bool
is_fast_path_call(void)
{
	return !debug_query_string && !ActivePortal && !error_context_stack && at_top_level() &&
		   MyBackendType == B_BACKEND;
}

static pg_noinline void
judge_fast_path_call(Oid function)
{
	Check check = {.subject = current_subject()};

	forbid_statement(&check, "a fast-path function call", -1);
	check_function(&check, function, -1);
	check_availability(&check);
	enforce(&check, NULL);
}

static void
guard_object_access(ObjectAccessType access, Oid catalog, Oid object, int sub_id, void *arg)
{
	if (access == OAT_FUNCTION_EXECUTE && unlikely(is_fast_path_call()) && current_subject())
		judge_fast_path_call(object);
	if (previous_hook)
		previous_hook(access, catalog, object, sub_id, arg);
}

void
install_fast_path_hook(void)
{
	previous_hook = object_access_hook;
	object_access_hook = guard_object_access;
}
