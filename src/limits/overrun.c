/*
 * overrun.c
 *		The rules timeout, memory_exceeded and disk_exceeded.
 *
 * The server itself notices these, under the limits that pins.c holds.  A
 * problem's numbers are in milliseconds or bytes.
 */
#include "postgres.h"

#include "storage/proc.h"

#include "advice/advice.h"
#include "limits/overrun.h"
#include "session/mode.h"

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
timeout_problems(const Subject *subject, const Progress *progress)
{
	PlanAdvice advice = {
		NULL, ", while it was being planned",
		"simplify it: use fewer joins, and no large values computed from constants"};
	List *problems = NIL;

	if (progress->desc)
		advice = advise_on_plan(subject, progress->desc, progress->relations, NOTABLE_SCAN_COST);
	else if (!progress->analyzed)
		advice = (PlanAdvice){NULL, " before it could start, most likely waiting for a lock",
							  "send it again in a moment"};

	problem_set_numbers(
		add_problem(&problems, RULE_TIMEOUT, advice.object, -1,
					psprintf("the query ran out of time after %s%s",
							 format_quantity(StatementTimeout, GUC_UNIT_MS), advice.cause),
					advice.fix),
		StatementTimeout, StatementTimeout);
	return problems;
}

static List *
size_problems(Rule rule, int kilobytes, const char *what, const char *fix)
{
	List *problems = NIL;

	problem_set_numbers(add_problem(&problems, rule, NULL, -1,
									psprintf("the query needs more than %s of %s",
											 format_quantity(kilobytes, GUC_UNIT_KB), what),
									fix),
						kilobytes * 1024.0, -1);
	return problems;
}

List *
overrun_problems(const Subject *subject, const ErrorData *error, const Progress *progress)
{
	const Limits *limits = &subject->limits;

	if (!is_enforced(subject) || !error->message)
		return NIL;

	if (is_statement_timeout(error) && limits->timeout_ms > 0)
		return timeout_problems(subject, progress);

	/* The lock table's "out of shared memory" has this code too. */
	if (limits->max_memory_kb != NO_LIMIT &&
		(progress->allocation_failed ||
		 (error->sqlerrcode == ERRCODE_OUT_OF_MEMORY && !strstr(error->message, "shared"))))
		return size_problems(RULE_MEMORY_EXCEEDED, limits->max_memory_kb, "memory",
							 "filter first, and do not build very large strings, arrays or JSON");

	if (error->sqlerrcode == ERRCODE_CONFIGURATION_LIMIT_EXCEEDED &&
		limits->max_temp_kb != NO_LIMIT && strstr(error->message, "temp_file_limit"))
		return size_problems(RULE_DISK_EXCEEDED, temp_file_limit, "temporary files",
							 "sort, group or join fewer rows and narrower columns");
	return NIL;
}
