/*
 * utility.c
 *		Judges a utility statement as it runs, since a prepared one is not analyzed again.
 */
#include "postgres.h"

#include "tcop/pquery.h"
#include "utils/timestamp.h"

#include "base/copy.h"
#include "limits/result.h"
#include "limits/setting_values.h"
#include "rewrite/pinned.h"
#include "rewrite/table_copy.h"
#include "session/subject.h"
#include "statement/enforce.h"
#include "statement/failure.h"
#include "statement/judge.h"
#include "statement/message.h"
#include "statement/notes.h"
#include "statement/stage.h"
#include "statement/way.h"

bool
runs_query(const Node *statement)
{
	if (IsA(statement, ExplainStmt))
		return !castNode(Query, ((const ExplainStmt *) statement)->query)->utilityStmt ||
			   execute_statement_in((Node *) statement);
	return IsA(statement, ExecuteStmt) || IsA(statement, DeclareCursorStmt) ||
		   IsA(statement, FetchStmt) || IsA(statement, PrepareStmt) || copies_to_client(statement);
}

void
run_utility(const UtilityCall *call)
{
	call->next(call->planned, call->source, call->read_only_tree, call->context, call->params,
			   call->environment, call->dest, call->completion);
}

/* Returns its FACT_* flags. */
static int
enforce_utility(const Subject *subject, Node *statement, const char *source)
{
	Check check = {.subject = subject, .nested = !at_top_level()};

	if (!check.nested)
	{
		begin_judging();
		current_message()->utility = nodeTag(statement);
	}
	(void) judge_utility(&check, statement, source);
	if (unlikely(check.query))
		note_facts(&check);
	enforce(&check, source);
	discard_unjudged_plans(&check.facts);
	return check.facts.flags;
}

/* Whether the portal is a cursor whose rows are in a store, as its transaction has ended. */
static bool
is_held_cursor(Portal portal)
{
	return PortalIsValid(portal) && portal->holdStore && (portal->cursorOptions & CURSOR_OPT_HOLD);
}

static bool
fetches_held_rows(const Node *statement)
{
	return IsA(statement, FetchStmt) && !((const FetchStmt *) statement)->ismove &&
		   is_held_cursor(GetPortalByName(((const FetchStmt *) statement)->portalname));
}

/* For rows that come from no executor. */
static Tab *
start_paying_for_rows(const Subject *subject, const DestReceiver *dest)
{
	Tab *tab = &current_message()->tab;
	List *problems;

	open_tab(tab, subject, 0, dest);
	if ((problems = limit_to_quotas(tab, true)) != NIL)
		refuse(subject, problems, NULL);
	return tab;
}

/* "facts" are for a statement whose workings are not judged; else NULL. */
static void
run_in_stage(const Subject *subject, UtilityCall *call, const Facts *facts)
{
	Node *statement = call->planned->utilityStmt;

	/* Without facts nothing is nested: the query under EXPLAIN or EXECUTE is the agent's own. */
	Stage stage = {.subject = subject, .facts = facts, .utility = statement};
	Meter meter = {0};

	/* A plan shows its constants, and those can be made as large as a result. */
	if (is_agents_statement() && (IsA(statement, ExplainStmt) || IsA(statement, VariableShowStmt)))
	{
		init_meter(&meter, subject, IsA(statement, ExplainStmt) ? QUERY_DATA : QUERY_CATALOG,
				   refuse);
		meter.max_rows = PG_INT64_MAX;
		meter.bytes = result_bytes_so_far(subject);
		call->dest = meter_before(&meter, call->dest, NULL);
	}
	else if (unlikely(subject->quotas.any) && is_agents_statement() && fetches_held_rows(statement))
	{
		/* The result's own limits were applied as it was stored. */
		init_meter(&meter, subject, QUERY_DATA, refuse);
		meter.only_counts = true;
		meter.tab = start_paying_for_rows(subject, call->dest);
		call->dest = meter_before(&meter, call->dest, NULL);
	}
	RUN_STAGE(&stage, run_utility(call));
	if (meter.tab)
		close_tab(meter.tab, GetCurrentTimestamp());
	else if (meter.next)
		current_message()->shared_bytes = meter.bytes;
}

/* From here on the server analyzes, plans and runs a query, and the hooks see each step. */
static void
prepare_copy(UtilityCall *call)
{
	PlannedStmt *planned = makeNode(PlannedStmt);
	CopyStmt *copy = as_copy_of_query((CopyStmt *) call->planned->utilityStmt);

	current_message()->copies_table = ((CopyStmt *) call->planned->utilityStmt)->relation != NULL;
	*planned = *call->planned;
	planned->utilityStmt = (Node *) copy;
	call->planned = planned;
	current_message()->null_bytes = copied_null_size(copy);
}

/* For a statement that audit mode has let run, and that has no query to be recorded by. */
static void
record_unwanted(const char *source)
{
	Draft draft;

	if (!known_subject())
		return;
	start_final_draft(&draft, known_subject(), source, statement_text(source));
	trace_success(&draft, NIL);
	current_message()->is_recorded = true;
}

void
guard_utility(const Subject *subject, UtilityCall *call)
{
	Node *statement = call->planned->utilityStmt;
	bool is_unwanted = false;
	int flags = 0;

	if (frame_is_judged())
	{
		flags = enforce_utility(subject, statement, call->source);
		is_unwanted = at_top_level() && current_message()->notes.findings && !runs_query(statement);
		if (subject->held.read_only)
			call->planned = pin_settings_in_utility(call->planned);
		if (unlikely(copies_to_client(statement)))
			prepare_copy(call);
	}

	/* A savepoint would remember the stage's read-only flag, and it has nothing to write. */
	if (IsA(statement, TransactionStmt))
		run_utility(call);
	else
		run_in_stage(subject, call, is_unwanted ? &unjudged_facts : NULL);

	if (unlikely(is_unwanted))
		record_unwanted(call->source);
	if (unlikely(flags & FACT_SETS))
	{
		/* An argument of EXECUTE may have called set_config(). */
		Check check = {.subject = subject, .nested = !at_top_level()};

		(void) examine_setting_values(&check);
		enforce(&check, NULL);
	}
	if (flags & FACT_SETS_ID)
		seal_request(subject);
	if (is_agents_statement())
		end_statement();
}

/* No hook follows the last row, so each is paid for at once. */
static void
pay_for_held_row(const Subject *subject, size_t size)
{
	Tab *tab = start_paying_for_rows(subject, NULL);
	List *problems = put_row_on_tab(tab, (int64) size);

	if (problems)
		refuse(subject, problems, NULL);
	close_tab(tab, GetCurrentTimestamp());
}

void
guard_stored_row(size_t size)
{
	Message *message = current_message();

	rows_sent++;

	/* Only the protocol's Execute message gets this far without a hook. */
	if (!message->was_judged)
	{
		Check check = {.subject = latest_subject(), .facts.kind = QUERY_DATA};

		message->was_judged = true;
		if (!check.subject || ActivePortal->commandTag == CMDTAG_SHOW)
			return;
		check_availability(&check);
		enforce(&check, NULL);
	}
	if (known_subject() && known_subject()->quotas.any && is_held_cursor(ActivePortal))
		pay_for_held_row(known_subject(), size);
}
