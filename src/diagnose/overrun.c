/*
 * overrun.c
 *		The rules timeout, memory_exceeded and disk_exceeded.
 *
 * The server itself notices these, under the limits that pins.c holds.  A
 * problem's numbers are in milliseconds or bytes.
 */
#include "postgres.h"

#include "storage/proc.h"

#include "advice/plan.h"
#include "base/names.h"
#include "base/subtransaction.h"
#include "diagnose/overrun.h"

/* A scan that is cheaper than this cannot be what took the time. */
#define NOTABLE_SCAN_COST 1000

static bool
is_statement_timeout(const ErrorData *error)
{
	/* message_id is the text before translation. */
	return error->sqlerrcode == ERRCODE_QUERY_CANCELED && error->message_id &&
		   strcmp(error->message_id, "canceling statement due to statement timeout") == 0;
}

static List *
timeout_problems(const char *what, int limit_ms, PlanAdvice advice)
{
	List *problems = NIL;

	problem_set_numbers(add_problem(&problems, PROBLEM_TIMEOUT, advice.object, -1,
									psprintf("%s ran out of time after %s%s", what,
											 format_quantity(limit_ms, GUC_UNIT_MS), advice.cause),
									advice.fix),
						limit_ms, limit_ms);
	return problems;
}

static PlanAdvice
advise_on_timeout(const Subject *subject, const Progress *progress)
{
	if (progress->desc)
		return advise_on_plan(subject, progress->desc, progress->facts->relations,
							  NOTABLE_SCAN_COST, NULL);
	if (progress->is_running)
		return GENERAL_PLAN_ADVICE;
	if (progress->analyzed)
		return (PlanAdvice){
			NULL, ", while it was being planned",
			"simplify it: use fewer joins, and no large values computed from constants"};
	return (PlanAdvice){NULL, " before it could start, most likely waiting for a lock",
						"send it again in a moment"};
}

/* An error from a parallel worker has no message_id, but does say where it was raised. */
static bool
is_raised_in(const ErrorData *error, const char *const *files)
{
	return error->filename && name_is_listed(error->filename, files);
}

/* A full lock table, or a lack of shared memory, has the same code. */
static bool
is_out_of_private_memory(const ErrorData *error)
{
	static const char *const shared_memory[] = {"lock.c", "predicate.c", "shmem.c",
												"dsm*",	  "dsa.c",		 NULL};

	return error->sqlerrcode == ERRCODE_OUT_OF_MEMORY && !is_raised_in(error, shared_memory) &&
		   !(error->message_id && strstr(error->message_id, "shared"));
}

static bool
is_over_temp_file_limit(const ErrorData *error)
{
	static const char *const files[] = {"fd.c", NULL};

	return error->sqlerrcode == ERRCODE_CONFIGURATION_LIMIT_EXCEEDED && is_raised_in(error, files);
}

static List *
size_problems(ProblemCode code, int kilobytes, const char *what, const char *fix)
{
	List *problems = NIL;

	problem_set_numbers(add_problem(&problems, code, NULL, -1,
									psprintf("the query needs more than %s of %s",
											 format_quantity(kilobytes, GUC_UNIT_KB), what),
									fix),
						kilobytes * 1024.0, -1);
	return problems;
}

List *
overrun_problems(const Subject *subject, const ErrorData *error, const Progress *progress)
{
	const Restraints *limits = &subject->held;

	if (error->sqlerrcode == ERRCODE_QUERY_CANCELED && progress->message_timed_out)
		return timeout_problems("the message's statements together", limits->timeout_ms,
								(PlanAdvice){NULL, "", "send fewer or cheaper ones at a time"});
	if (is_statement_timeout(error) && limits->timeout_ms > 0)
		return timeout_problems("the query", StatementTimeout,
								advise_on_timeout(subject, progress));

	/* A cancel is what ended the statement, whatever came before. */
	if (limits->max_memory_kb != NO_LIMIT && !is_interruption(error->sqlerrcode) &&
		(progress->allocation_failed || is_out_of_private_memory(error)))
		return size_problems(PROBLEM_MEMORY_EXCEEDED, limits->max_memory_kb, "memory",
							 "filter first, and do not build very large strings, arrays or JSON");

	if (limits->max_temp_kb != NO_LIMIT && is_over_temp_file_limit(error))
		return size_problems(PROBLEM_DISK_EXCEEDED, temp_file_limit, "temporary files",
							 "sort, group or join fewer rows and narrower columns");
	return NIL;
}
