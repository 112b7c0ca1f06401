/*
 * execution.c
 *		Applies the limits that span a query's fetches: time, slots and size.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "tcop/pquery.h"
#include "tcop/tcopprot.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "advice/wording.h"
#include "base/compat.h"
#include "base/memory.h"
#include "limits/slots.h"
#include "policy/masks.h"
#include "statement/execution.h"
#include "statement/failure.h"
#include "statement/message.h"
#include "statement/notes.h"

#define MAX_NOTICE_BYTES 2000

/* Several at once only with cursors.  The newest is first. */
static dlist_head executions = DLIST_STATIC_INIT(executions);

/* Time that the client spends between messages is left out. */
static pg_attribute_always_inline void
update_draft(Execution *execution, TimestampTz now)
{
	Figures *figures = &execution->draft.figures;

	figures->duration_us +=
		Max(0, now - Max(execution->counted_to, GetCurrentStatementStartTimestamp()));
	figures->is_slow =
		execution->timeout_ms > 0 && figures->duration_us > execution->timeout_ms * 500L;
	execution->counted_to = now;
}

static void
note_result(Execution *execution)
{
	execution->draft.figures.rows = execution->meter.sent_rows;
	execution->draft.figures.bytes = execution->meter.sent_bytes;
}

/* The limits that audit mode has let it pass. */
static List *
overruns(const Execution *execution)
{
	List *problems = result_problems(&execution->meter);
	const Subject *subject = known_subject();
	int timeout_ms = execution->timeout_ms;

	if (subject && subject->quotas.any && execution->facts.kind > QUERY_PING)
		problems = list_concat(problems, overdrawn_quotas(subject));
	if (timeout_ms > 0 && execution->draft.figures.duration_us > timeout_ms * 1000L)
		add_problem(
			&problems, PROBLEM_TIMEOUT, NULL, -1,
			psprintf("the query ran for more than %s", format_quantity(timeout_ms, GUC_UNIT_MS)),
			NULL);
	return problems;
}

void
finish_execution(Execution *execution)
{
	Message *message = current_message();

	if (execution->draft.is_written)
		return;
	if (execution->facts.kind != QUERY_HOUSEKEEPING)
		trace_success(&execution->draft, execution->meter.only_counts ? overruns(execution) : NIL);
	else if (execution->draft.findings)
		trace_success(&execution->draft, NIL);

	/* A cancel can still end the statement, but must not give it a second record. */
	if (message->execution == execution)
		message->is_recorded = execution->draft.is_written;
}

/* The server looks for a cancel before it runs a portal, and no hook says which it was to be. */
static Execution *
execution_about_to_run(void)
{
	dlist_iter iterator;

	dlist_foreach(iterator, &executions)
	{
		Execution *execution = dlist_container(Execution, link, iterator.cur);

		if (!execution->draft.is_written &&
			strcmp(execution->draft.source, debug_query_string) == 0)
			return execution;
	}
	return NULL;
}

Draft *
failed_draft(bool is_interrupted)
{
	const Message *message = current_message();
	Execution *execution = message->execution;

	if (!execution && is_interrupted && !message->was_judged && debug_query_string)
		execution = execution_about_to_run();

	/* A cursor that has run out has its record, so this failure is the FETCH's or COMMIT's. */
	if (!execution || execution->draft.is_written)
		return NULL;
	update_draft(execution, GetCurrentTimestamp());
	if (execution->has_run)
		note_result(execution);
	return &execution->draft;
}

static void
forget_execution(void *arg)
{
	Execution *execution = arg;
	Message *message = current_message();

	dlist_delete(&execution->link);
	if (unlikely(execution->unpaid_us))
		pay_for(known_subject(), QUOTA_TIME, execution->unpaid_us);

	/* An abort drops an open cursor without ending its executor, and must not fail. */
	if (unlikely(!execution->draft.is_written) &&
		(execution->facts.kind != QUERY_HOUSEKEEPING || execution->draft.findings) &&
		!(message->execution == execution && message->is_being_replaced))
	{
		MemoryContext caller = MemoryContextSwitchTo(MessageContext);
		bool was_limited = lift_memory_limit();

		finish_execution(execution);
		if (was_limited)
			restore_memory_limit();
		MemoryContextSwitchTo(caller);
	}
	if (message->execution == execution)
		message->execution = NULL;
}

/* Audit mode lets PREPARE and DECLARE share a message, and they keep its whole text. */
static const char *
query_text(const Subject *subject, const QueryDesc *desc)
{
	const Message *message = current_message();
	const PlannedStmt *plan = desc->plannedstmt;

	if (unlikely(message->utility == T_ExecuteStmt) && !subject->held.refuses)
		return text_of_span(desc->sourceText, plan->stmt_location, plan->stmt_len);
	return message->shared_text ? statement_text(message->shared_text) : desc->sourceText;
}

Execution *
begin_execution(const Subject *subject, QueryDesc *desc, const Facts *facts)
{
	MemoryContext context = desc->estate->es_query_cxt;
	MemoryContext caller = MemoryContextSwitchTo(context);
	Execution *execution = palloc0(sizeof(Execution));

	execution->desc = desc;
	execution->facts = *facts;
	start_draft(&execution->draft, subject, desc->sourceText, query_text(subject, desc));
	MemoryContextSwitchTo(caller);

	/* A rewrite rule has added this plan to the statement's own. */
	execution->draft.is_written = !desc->plannedstmt->canSetTag;
	execution->timeout_ms = subject->limits.timeout_ms;
	update_draft(execution, GetCurrentTimestamp());
	if (unlikely(subject->quotas.any) && facts->kind != QUERY_HOUSEKEEPING)
		execution->unpaid_us =
			take_untimed(&current_message()->tab, subject, execution->counted_to);
	init_meter(&execution->meter, subject, facts->kind, refuse);
	execution->meter.bytes = result_bytes_so_far(subject);
	execution->meter.null_bytes = current_message()->null_bytes;
	if (subject->held.refuses)
		start_clock(&execution->clock, execution->counted_to);

	execution->on_free = (MemoryContextCallback){forget_execution, execution};
	MemoryContextRegisterResetCallback(context, &execution->on_free);
	dlist_push_head(&executions, &execution->link);
	current_message()->execution = execution;
	current_message()->is_recorded = false;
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
refuse_as_busy(const Subject *subject)
{
	const Limits *limits = &subject->limits;
	List *problems = NIL;

	problem_set_numbers(
		add_problem(&problems, PROBLEM_BUSY, NULL, -1,
					psprintf("the server is busy, and none of this role's %d query slots came free "
							 "within %s",
							 limits->max_concurrent,
							 format_quantity(limits->timeout_ms, GUC_UNIT_MS)),
					"send the same query again later"),
		limits->max_concurrent, limits->max_concurrent + 1.0);
	refuse(subject, problems, NULL);
}

/* At COMMIT a held cursor's rows go to a store. */
static bool
is_run_for_holding(const QueryDesc *desc)
{
	return ActivePortal && ActivePortal->queryDesc == desc && ActivePortal->holdStore;
}

/*
 * Only the rows of data count, so that a framework's reflection costs no more than
 * its time.  A held cursor's count as they leave its store, as often as they do.
 */
static pg_noinline void
start_paying(const Subject *subject, Execution *execution)
{
	Tab *tab = &current_message()->tab;
	QueryKind kind = execution->facts.kind;
	List *problems;

	if (kind == QUERY_HOUSEKEEPING)
		return;
	open_tab(tab, subject, execution->unpaid_us, execution->desc->dest);
	execution->unpaid_us = 0;
	if (kind == QUERY_DATA && !is_run_for_holding(execution->desc))
		execution->meter.tab = tab;
	if (kind > QUERY_PING &&
		(problems = limit_to_quotas(tab, execution->meter.rows > 0 ||
											 is_run_for_holding(execution->desc))) != NIL)
		refuse(subject, problems, NULL);
}

void
enter_execution(Execution *execution)
{
	Message *message = current_message();

	/* A COMMIT runs each held cursor in turn. */
	if (unlikely(message->execution != execution) && !execution->draft.is_written)
	{
		if (message->is_recorded && execution->clock.deadline && !message->clock.deadline)
			start_message_timer(&message->clock, execution->timeout_ms);
		message->is_recorded = false;
	}
	message->execution = execution;
	execution->has_run = true;
}

void
admit_execution(const Subject *subject, Execution *execution)
{
	const Restraints *limits = &subject->held;

	/* One that can scroll is run again from its first row. */
	if (unlikely(is_run_for_holding(execution->desc)) &&
		(ActivePortal->cursorOptions & CURSOR_OPT_SCROLL))
		execution->meter.rows = execution->meter.bytes = execution->meter.sent_rows =
			execution->meter.sent_bytes = 0;

	if (execution->facts.kind > QUERY_PING && limits->max_concurrent != NO_LIMIT &&
		!request_slot(subject->listed_role, limits->max_concurrent))
	{
		MessageClock *clock = &current_message()->clock;
		TimestampTz began = begin_wait(clock);

		/* The statements of one message share their patience too. */
		if (!wait_for_slot(limits->timeout_ms > 0 ? Max(1, limits->timeout_ms - clock->waited_ms)
												  : 0))
			refuse_as_busy(subject);
		end_wait(clock, began);
	}
	execution->meter.tab = NULL;
	if (unlikely(subject->quotas.any))
		start_paying(subject, execution);
	resume_clock(&execution->clock, current_message()->tab.deadline);
}

/* For a client that does not parse SQL, and asks by lowering client_min_messages. */
void
summarize_execution(const Execution *execution)
{
	bool read_data = execution->facts.kind == QUERY_DATA && SENDS_ROWS(execution->desc->dest) &&
					 (execution->facts.relations || (execution->facts.flags & FACT_VOUCHED));

	ereport(DEBUG1, errmsg_internal("guard: result: {\"read_data\": %s, \"limit_reached\": %s}",
									read_data ? "true" : "false",
									execution->draft.figures.limit_reached ? "true" : "false"));
}

static pg_noinline void
tell_of_masks(const Subject *subject, const Facts *facts)
{
	List *columns = NIL;

	for (int i = 0; i < num_masked_reads(facts); i++)
	{
		MaskedRead read = masked_read_at(facts, i);
		const RelationVerdict *verdict = relation_verdict(policy_for(subject), read.relid);

		if (read.parameter == 0 && list_member_int(verdict->masked_columns, read.column))
			columns =
				lappend(columns, psprintf("%s (%s)", column_display_name(read.relid, read.column),
										  mask_label(verdict->masks[read.column - 1]->kind)));
	}
	if (columns)
		ereport(NOTICE, errmsg("guard: masked columns: %s. Their values are not the real ones, in "
							   "filters, joins and sorts too",
							   join_words(columns, "and", MAX_NOTICE_BYTES)));
}

void
suspend_execution(const Subject *subject, Execution *execution, bool may_resume)
{
	int64 rows = execution->meter.rows;
	bool fills_highest =
		(execution->facts.flags & FACT_HIGHEST_LIMIT) && rows == subject->limits.max_rows;

	pause_clock(&execution->clock, may_resume);
	update_draft(execution, execution->clock.paused_at);
	close_tab(&current_message()->tab, execution->clock.paused_at);
	note_result(execution);
	execution->draft.figures.limit_reached =
		rows > 0 && (fills_highest || rows == execution->facts.limit);

	if (unlikely(execution->facts.masked) && subject->held.hides)
	{
		tell_of_masks(subject, &execution->facts);
		execution->facts.masked = NIL;
	}
	if (fills_highest && rows > 0 && execution->facts.kind == QUERY_DATA && !execution->noticed &&
		subject->held.bounds_texts)
	{
		execution->noticed = true;
		ereport(NOTICE, errmsg("guard: the result fills the highest LIMIT, %d rows, so there may "
							   "be more; aggregate or filter to cover them all",
							   subject->limits.max_rows));
	}
}
