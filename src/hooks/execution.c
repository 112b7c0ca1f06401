/*
 * execution.c
 *		Applies the limits that span a query's fetches: time, slots and size.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "tcop/pquery.h"
#include "access/xact.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "hooks/execution.h"
#include "limits/slots.h"
#include "refusal.h"
#include "session/mode.h"

/* Several at once only with cursors.  The newest is first. */
static dlist_head executions = DLIST_STATIC_INIT(executions);

static Execution *running;

/* Time that the client spends between messages is left out. */
static void
update_draft(Execution *execution, TimestampTz now)
{
	Figures *figures = &execution->draft.figures;

	figures->duration_us +=
		Max(0, now - Max(execution->counted_to, GetCurrentStatementStartTimestamp()));
	figures->is_slow =
		execution->timeout_ms > 0 && figures->duration_us > execution->timeout_ms * 500L;
	execution->counted_to = now;
}

/* The limits that audit mode has let it pass. */
static List *
overruns(const Execution *execution)
{
	List *problems = result_problems(&execution->meter);
	int timeout_ms = execution->timeout_ms;

	if (timeout_ms > 0 && execution->draft.figures.duration_us > timeout_ms * 1000L)
		add_problem(
			&problems, RULE_TIMEOUT, NULL, -1,
			psprintf("the query ran for more than %s", format_quantity(timeout_ms, GUC_UNIT_MS)),
			NULL);
	return problems;
}

void
finish_execution(Execution *execution)
{
	if (!execution->draft.is_written && execution->facts.kind != QUERY_HOUSEKEEPING)
		trace_success(&execution->draft, execution->meter.refuses ? NIL : overruns(execution));
	else if (execution->draft.findings)
		trace_success(&execution->draft, NIL);
}

Draft *
interrupted_draft(void)
{
	Execution *execution = running;

	if (!execution)
		return NULL;
	running = NULL;
	update_draft(execution, GetCurrentTimestamp());
	execution->draft.figures.rows = Min(execution->meter.rows, execution->meter.max_rows);
	return &execution->draft;
}

static void
forget_execution(void *arg)
{
	Execution *execution = arg;

	dlist_delete(&execution->link);
	if (running == execution)
		running = NULL;

	/* An abort drops an open cursor without ending its executor. */
	if (unlikely(!execution->draft.is_written))
	{
		MemoryContext caller = MemoryContextSwitchTo(MessageContext);

		finish_execution(execution);
		MemoryContextSwitchTo(caller);
	}
}

Execution *
begin_execution(const Subject *subject, QueryDesc *desc, const Facts *facts)
{
	MemoryContext context = desc->estate->es_query_cxt;
	MemoryContext caller = MemoryContextSwitchTo(context);
	Execution *execution = palloc0(sizeof(Execution));

	execution->desc = desc;
	execution->facts = *facts;
	start_draft(&execution->draft, subject, desc->sourceText);
	MemoryContextSwitchTo(caller);

	/* A rewrite rule has added this plan to the statement's own. */
	execution->draft.is_written = !desc->plannedstmt->canSetTag;
	execution->timeout_ms = subject->limits.timeout_ms;
	update_draft(execution, GetCurrentTimestamp());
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
enter_execution(Execution *execution)
{
	running = execution;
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

/* For a client that does not parse SQL, and asks by lowering client_min_messages. */
void
summarize_execution(const Execution *execution)
{
	bool read_data = execution->facts.kind == QUERY_DATA &&
					 execution->desc->dest->mydest != DestNone &&
					 (execution->facts.relations || (execution->facts.flags & FACT_VOUCHED));

	ereport(DEBUG1, errmsg_internal("guard: result: {\"read_data\": %s, \"limit_reached\": %s}",
									read_data ? "true" : "false",
									execution->draft.figures.limit_reached ? "true" : "false"));
}

void
suspend_execution(const Subject *subject, Execution *execution, bool may_resume)
{
	int64 rows = execution->meter.rows;
	bool fills_highest =
		(execution->facts.flags & FACT_HIGHEST_LIMIT) && rows == subject->limits.max_rows;

	pause_clock(&execution->clock, may_resume);
	update_draft(execution, execution->clock.paused_at);
	execution->draft.figures.rows = rows;
	execution->draft.figures.limit_reached =
		rows > 0 && (fills_highest || rows == execution->facts.limit);
	running = NULL;

	if (fills_highest && rows > 0 && execution->facts.kind == QUERY_DATA && !execution->noticed &&
		is_enforced(subject))
	{
		execution->noticed = true;
		ereport(NOTICE, errmsg("guard: the result fills the highest LIMIT, %d rows, so there may "
							   "be more; aggregate or filter to cover them all",
							   subject->limits.max_rows));
	}
}
