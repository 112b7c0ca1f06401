/*
 * judge.c
 *		Puts the checks in order, and does for them what a check may not: analyze and plan.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "parser/analyze.h"
#include "parser/parser.h"

#include "advice/outline.h"
#include "base/subtransaction.h"
#include "check/kind.h"
#include "rewrite/masks.h"
#include "rewrite/pinned.h"
#include "rewrite/star.h"
#include "statement/judge.h"
#include "statement/replan.h"

/* Analyzing more than this would add nothing that a refusal has room for. */
#define MAX_STATEMENTS_ANALYZED 20

typedef struct LaterStatement
{
	Check check;
	const char *source;
	Node *statement;
} LaterStatement;

static pg_attribute_always_inline void
check_agents_statement(Check *check, Query *statement)
{
	const Subject *subject = check->subject;

	if (subject->limits.strict && subject->held.hides && is_column_probe(statement))
		narrow_star(policy_of(check), statement);
	check_statement(check, statement);
}

static void
check_later_statement(void *arg)
{
	LaterStatement *later = arg;
	ParseState *state = make_parsestate(NULL);
	RawStmt raw = {T_RawStmt, later->statement};

	if (IsA(raw.stmt, CopyStmt) && ((CopyStmt *) raw.stmt)->relation)
		later->check.facts.flags |= FACT_TABLE_COPY;
	if (IsA(raw.stmt, CopyStmt))
		raw.stmt = innermost_statement(copyObject(raw.stmt));
	state->p_sourcetext = later->source;
	check_agents_statement(&later->check, transformTopLevelStmt(state, &raw));
	check_limit(&later->check, NULL);
}

/* For a raw statement, or the query in a COPY, that the model may send alone next. */
static void
add_problems_of(Check *check, const char *source, Node *statement)
{
	LaterStatement later = {{.subject = check->subject}, source, statement};

	if (try_in_subtransaction(check_later_statement, &later) == NULL)
		check->problems = merge_problems(check->problems, later.check.problems);
}

static List *
judge_message(Check *check, const char *source, int location)
{
	List *statements = NIL;
	ListCell *cell;

	/* Those before it ran before SET ROLE made the connection guarded. */
	foreach(cell, raw_parser(source, RAW_PARSE_DEFAULT))
		if (lfirst_node(RawStmt, cell)->stmt_location >= location)
			statements = lappend(statements, lfirst(cell));

	if (!check_message(check, statements) && IsTransactionState())
		for (int i = 1; i < Min(list_length(statements), MAX_STATEMENTS_ANALYZED); i++)
			add_problems_of(check, source, list_nth_node(RawStmt, statements, i)->stmt);
	return statements;
}

pg_attribute_always_inline List *
judge_statement(Check *check, Query *statement, const char *source, Place place)
{
	List *statements = NIL;

	if (unlikely(place == PLACE_TABLE_COPY))
		check->facts.flags |= FACT_TABLE_COPY;
	check_agents_statement(check, statement);
	if (unlikely(place == PLACE_FIRST))
		statements = judge_message(check, source, statement->stmt_location);
	if (unlikely(place == PLACE_FIRST || place == PLACE_LATER) && check->query &&
		!may_share_message(check->facts.kind))
		forbid_several_statements(check);

	/* COPY analyzes its query only as it runs. */
	if (unlikely(check->problems) && statement->utilityStmt &&
		IsA(statement->utilityStmt, CopyStmt) && IsTransactionState())
		add_problems_of(check, source, statement->utilityStmt);

	/* Otherwise the LIMIT is judged with the plan, so that its cost is heard too. */
	if (check->problems || place == PLACE_PREPARED)
		check_limit(check, NULL);
	check_availability(check);
	if (unlikely(check->problems) && check->subject->held.refuses)
		check_standing(check, true);
	return statements;
}

ExecuteStmt *
execute_statement_in(Node *statement)
{
	if (IsA(statement, ExplainStmt))
		statement = castNode(Query, ((ExplainStmt *) statement)->query)->utilityStmt;
	return statement && IsA(statement, ExecuteStmt) ? (ExecuteStmt *) statement : NULL;
}

List *
judge_utility(Check *check, Node *statement, const char *source)
{
	ExecuteStmt *execute = execute_statement_in(statement);
	List *arguments = NIL;

	check_utility(check, statement);
	if (unlikely(IsA(statement, CreateTableAsStmt)) && !check->nested)
		check_statement(check, castNode(Query, ((CreateTableAsStmt *) statement)->query));
	if (execute)
		arguments = check_execute_arguments(check, execute, source);
	if (IsA(statement, FetchStmt))
	{
		/* A held cursor's rows come from a store, not from the executor. */
		check->facts.kind = QUERY_DATA;
		check_availability(check);
	}
	check_seal(check);
	return arguments;
}

pg_attribute_always_inline void
rewrite_judged(Check *check)
{
	const Restraints *held = &check->subject->held;

	if (unlikely(check->facts.flags & FACT_SETS) && check->query && held->read_only)
		pin_settings_in_query(check->query, NULL);
	if (unlikely(check->masked) && held->hides && !check->problems)
		mask_relations(policy_of(check), check->masked);
	check->masked = NIL;
}

pg_attribute_always_inline void
judge_parameters(Check *check, Query *query)
{
	if (unlikely(check->facts.masked))
		check_mask_parameters(check);
	if (unlikely(check->facts.flags & FACT_BOUND_SETTING))
		check_bound_settings(check, query);

	/* Planning can take as long as running. */
	if (check->subject->held.refuses)
		check_standing(check, true);

	/* Working out a LIMIT runs its functions, which a refused query must not. */
	if ((check->facts.flags & FACT_COMPUTED_LIMIT) &&
		!(check->problems && check->subject->held.refuses))
		measure_rows(check, query, true);
}

void
judge_nested_plan(Check *check, QueryDesc *desc)
{
	if (check->subject->limits.strict && !check->explain_only)
		check_strict_plan(check, desc);
}

pg_attribute_always_inline Cost
judge_plan(Check *check, QueryDesc *desc)
{
	Cost cost = plan_cost(desc);

	judge_nested_plan(check, desc);
	if (check->facts.kind == QUERY_DATA && !check->explain_only)
	{
		int problems_before = list_length(check->problems);

		check_limit(check, desc);
		if (unlikely(cost_is_too_high(check, cost)))
			judge_high_cost(check, desc, cost, list_length(check->problems) > problems_before);
	}
	check_availability(check);
	check_standing(check, false);
	return cost;
}
