/*
 * execution.c
 *		Applies the limits that span a query's fetches: time, slots and size.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "tcop/pquery.h"

#include "hooks/execution.h"
#include "limits/slots.h"
#include "refusal.h"
#include "session/mode.h"

/* Several at once only with cursors.  The newest is first. */
static dlist_head executions = DLIST_STATIC_INIT(executions);

static void
forget_execution(void *arg)
{
	dlist_delete(&((Execution *) arg)->link);
}

Execution *
begin_execution(const Subject *subject, QueryDesc *desc, const Facts *facts)
{
	MemoryContext context = desc->estate->es_query_cxt;
	MemoryContext caller = MemoryContextSwitchTo(context);
	Execution *execution = palloc0(sizeof(Execution));

	execution->desc = desc;
	execution->facts = *facts;
	execution->facts.relations = list_copy(facts->relations);
	execution->facts.watched = list_copy(facts->watched);
	MemoryContextSwitchTo(caller);

	init_meter(&execution->meter, subject, facts->kind);
	if (is_enforced(subject))
		start_clock(&execution->clock);

	execution->on_free = (MemoryContextCallback){forget_execution, execution};
	MemoryContextRegisterResetCallback(context, &execution->on_free);
	dlist_push_head(&executions, &execution->link);
	return execution;
}

Execution *
find_execution(const QueryDesc *desc)
{
	dlist_iter iterator;

	dlist_foreach(iterator, &executions)
	{
		Execution *execution = dlist_container(Execution, link, iterator.cur);

		if (execution->desc == desc)
			return execution;
	}
	return NULL;
}

static void
refuse_as_busy(const Limits *limits)
{
	List *problems = NIL;

	problem_set_numbers(
		add_problem(&problems, RULE_BUSY, NULL, -1,
					psprintf("the server is busy, and none of this role's %d query slots came free "
							 "within %s",
							 limits->max_concurrent,
							 format_quantity(limits->timeout_ms, GUC_UNIT_MS)),
					"send the same query again later"),
		limits->max_concurrent, limits->max_concurrent + 1.0);
	refuse(problems, NULL);
}

/* At COMMIT a held cursor that can scroll is run again from its first row. */
static bool
is_rewound_for_holding(const QueryDesc *desc)
{
	return ActivePortal && ActivePortal->queryDesc == desc && ActivePortal->holdStore &&
		   (ActivePortal->cursorOptions & CURSOR_OPT_SCROLL);
}

void
admit_execution(const Subject *subject, Execution *execution)
{
	const Limits *limits = &subject->limits;

	if (unlikely(is_rewound_for_holding(execution->desc)))
		execution->meter.rows = execution->meter.bytes = 0;

	if (execution->facts.kind > QUERY_PING && limits->max_concurrent != NO_LIMIT &&
		is_enforced(subject) && !request_slot(subject->listed_role, limits->max_concurrent))
	{
		stop_statement_timer();
		if (!wait_for_slot(limits->timeout_ms))
			refuse_as_busy(limits);
	}
	resume_clock(&execution->clock);
}

void
suspend_execution(const Subject *subject, Execution *execution, bool may_resume)
{
	int64 limit = subject->limits.max_rows;

	pause_clock(&execution->clock, may_resume);

	if (execution->meter.rows == limit && (execution->facts.flags & FACT_HIGHEST_LIMIT) &&
		limit > 0 && execution->facts.kind == QUERY_DATA && !execution->noticed &&
		is_enforced(subject))
	{
		execution->noticed = true;
		ereport(NOTICE, errmsg("guard: the result fills the highest LIMIT, %d rows, so there may "
							   "be more; aggregate or filter to cover them all",
							   subject->limits.max_rows));
	}
}
