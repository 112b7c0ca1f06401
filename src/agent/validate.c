/*
 * validate.c
 *		guard.validate(): takes a text along a statement's way, and stops short of running it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "commands/copy.h"
#include "commands/prepare.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/analyze.h"
#include "parser/parse_collate.h"
#include "parser/parse_param.h"
#include "parser/parse_type.h"
#include "parser/parser.h"
#include "base/expression.h"
#include "base/json.h"
#include "rewrite/rewriteHandler.h"
#include "storage/proc.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/portal.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "agent/agent.h"
#include "base/compat.h"
#include "base/copy.h"
#include "base/fault.h"
#include "base/refusal.h"
#include "base/subtransaction.h"
#include "diagnose/mistake.h"
#include "diagnose/overrun.h"
#include "policy/settings.h"
#include "rewrite/table_copy.h"
#include "session/budget.h"
#include "session/impersonate.h"
#include "session/mode.h"
#include "session/subject.h"
#include "statement/delivery.h"
#include "statement/failure.h"
#include "statement/judge.h"
#include "statement/message.h"
#include "statement/stage.h"
#include "statement/stamp.h"

typedef struct DryRun
{
	const char *text;
	TimestampTz start;
	Check check;
	ErrorData *error;
	bool analyzed;
	bool planned;
	Cost cost;
	double rows;
	const char *columns; /* as the items of a JSON array */
} DryRun;

static Query *
analyze(const char *text, RawStmt *statement, Oid *types, int num_types, bool more_types)
{
	ParseState *state = make_parsestate(NULL);
	Query *query;

	state->p_sourcetext = text;
	if (more_types)
		setup_parse_variable_parameters(state, &types, &num_types);
	else if (num_types > 0)
		setup_parse_fixed_parameters(state, types, num_types);
	query = transformTopLevelStmt(state, statement);
	if (more_types)
		check_variable_parameters(state, query);
	for (int i = 0; more_types && i < num_types; i++)
		if (!OidIsValid(types[i]) || types[i] == UNKNOWNOID)
			ereport(ERROR, errcode(ERRCODE_INDETERMINATE_DATATYPE),
					errmsg("could not determine data type of parameter $%d", i + 1));
	return query;
}

static Query *
analyze_prepared_query(const DryRun *run, PrepareStmt *prepare)
{
	Oid *types = palloc(sizeof(Oid) * (list_length(prepare->argtypes) + 1));
	RawStmt *statement = makeNode(RawStmt);
	ListCell *cell;

	foreach(cell, prepare->argtypes)
		types[foreach_current_index(cell)] = typenameTypeId(NULL, lfirst(cell));
	statement->stmt = prepare->query;
	return analyze(run->text, statement, types, list_length(prepare->argtypes), true);
}

/* Raises the error that COPY would for a wrong option. */
static void
judge_copied(DryRun *run, const CopyStmt *original)
{
	CopyStmt *copy = as_copy_of_query(original);
	ParseState *state = make_parsestate(NULL);
	RawStmt statement = {T_RawStmt, copy->query};
	CopyFormatOptions options = {0};
	Check *check = &run->check;

	state->p_sourcetext = run->text;
	ProcessCopyOptions(state, &options, false, copy->options);
	(void) judge_statement(check, analyze(run->text, &statement, NULL, 0, false), run->text,
						   original->relation ? PLACE_TABLE_COPY : PLACE_ALONE);
	if (options.force_quote && !check->problems)
		(void) CopyGetAttnums(ExecCleanTypeFromTL(check->query->targetList), NULL,
							  options.force_quote);
}

/* As the planner would work it out.  Nothing volatile runs, so such an argument counts as NULL. */
static ParamExternData
argument_value(Node *argument, Oid type)
{
	Const *value;

	assign_expr_collations(make_parsestate(NULL), argument);
	value = (Const *) estimated_value(argument, NULL);
	if (!IsA(value, Const))
		return (ParamExternData){.isnull = true, .ptype = type};
	return (ParamExternData){value->constvalue, value->constisnull, PARAM_FLAG_CONST, type};
}

/* Judges the prepared query, and returns the text that it was prepared from. */
static const char *
judge_executed(DryRun *run, ExecuteStmt *execute, List *arguments)
{
	Check *check = &run->check;
	CachedPlanSource *prepared = FetchPreparedStatement(execute->name, true)->plansource;
	ListCell *cell;

	/* The protocol can prepare an empty text. */
	if (!prepared->raw_parse_tree)
		return run->text;
	if (prepared->num_params > 0 && list_length(execute->params) != prepared->num_params)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("wrong number of parameters for prepared statement \"%s\"", execute->name));

	check->params = makeParamList(prepared->num_params);
	foreach(cell, arguments)
	{
		int i = foreach_current_index(cell);
		Oid given = exprType(lfirst(cell));
		Oid wanted = prepared->param_types[i];

		if (given != wanted)
			ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
					errmsg("parameter $%d of type %s cannot be coerced to the expected type %s",
						   i + 1, format_type_be(given), format_type_be(wanted)));
		check->params->params[i] = argument_value(lfirst(cell), wanted);
	}
	(void) judge_statement(check,
						   analyze(prepared->query_string, copyObject(prepared->raw_parse_tree),
								   prepared->param_types, prepared->num_params, false),
						   prepared->query_string, PLACE_ALONE);
	return prepared->query_string;
}

static void
require_cursor(const char *name)
{
	if (name && !PortalIsValid(GetPortalByName(name)))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_CURSOR),
				errmsg("cursor \"%s\" does not exist", name));
}

/* Raises the error that running the statement would, for a name or a value that is wrong. */
static void
try_utility(Node *utility)
{
	VariableSetStmt *set = (VariableSetStmt *) utility;

	if (IsA(utility, VariableShowStmt))
		(void) GetPGVariableResultDesc(((VariableShowStmt *) utility)->name);
	else if (IsA(utility, FetchStmt))
		require_cursor(((FetchStmt *) utility)->portalname);
	else if (IsA(utility, ClosePortalStmt))
		require_cursor(((ClosePortalStmt *) utility)->portalname);
	else if (IsA(utility, DeallocateStmt) && ((DeallocateStmt *) utility)->name)
		(void) FetchPreparedStatement(((DeallocateStmt *) utility)->name, true);
	else if (IsA(utility, PrepareStmt) &&
			 FetchPreparedStatement(((PrepareStmt *) utility)->name, false))
		ereport(
			ERROR, errcode(ERRCODE_DUPLICATE_PSTATEMENT),
			errmsg("prepared statement \"%s\" already exists", ((PrepareStmt *) utility)->name));
	else if (IsA(utility, VariableSetStmt) && set->kind == VAR_SET_VALUE &&
			 pg_strncasecmp(set->name, "transaction_", 12) != 0 && setting_is_harmless(set->name))
		(void) set_config_option(set->name, ExtractSetVariableArgs(set), PGC_USERSET, PGC_S_SESSION,
								 GUC_ACTION_SET, false, 0, false);
}

/* Raises the error for an unpopulated materialized view, which EXEC_FLAG_EXPLAIN_ONLY skips. */
static void
require_populated(const EState *state)
{
	for (Index i = 0; i < state->es_range_table_size; i++)
		if (state->es_relations[i] && !RelationIsScannable(state->es_relations[i]))
			ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("materialized view \"%s\" has not been populated",
						   RelationGetRelationName(state->es_relations[i])));
}

static void
note_columns(DryRun *run, const Query *query)
{
	StringInfoData json;
	ListCell *cell;

	initStringInfo(&json);
	foreach(cell, query->targetList)
	{
		const TargetEntry *target = lfirst(cell);

		if (target->resjunk)
			continue;
		appendStringInfo(&json, "%s{\"name\": ", json.len ? ", " : "");
		escape_json(&json, target->resname ? target->resname : "");
		appendStringInfoString(&json, ", \"type\": ");
		escape_json(&json, format_type_with_typemod(exprType((Node *) target->expr),
													exprTypmod((Node *) target->expr)));
		appendStringInfoChar(&json, '}');
	}
	run->columns = json.data;
}

static void
plan_and_judge(DryRun *run, const char *source, int options)
{
	Check *check = &run->check;
	Query *query = check->query;
	PlannedStmt *plan;
	QueryDesc *desc;

	rewrite_judged(check);
	judge_parameters(check, query);
	if (check->problems)
		return;

	fault_point("validate_plan");
	stamp_query(query, &check->facts);
	plan = pg_plan_query(linitial(QueryRewrite(query)), source, options, check->params);
	desc = CreateQueryDesc(plan, source, GetActiveSnapshot(), InvalidSnapshot, None_Receiver,
						   check->params, NULL, 0);
	standard_ExecutorStart(desc, EXEC_FLAG_EXPLAIN_ONLY);
	if (!check->explain_only)
		require_populated(desc->estate);
	run->cost = judge_plan(check, desc);
	run->rows = plan->planTree->plan_rows;
	run->planned = true;
	standard_ExecutorEnd(desc);
	FreeQueryDesc(desc);
}

static void
check_one(DryRun *run, RawStmt *raw, Place place)
{
	Check *check = &run->check;
	Query *statement = analyze(run->text, raw, NULL, 0, false);
	Node *utility = statement->utilityStmt;
	const char *source = run->text;
	bool preparing = utility && IsA(utility, PrepareStmt);
	int options = CURSOR_OPT_PARALLEL_OK;
	List *arguments = NIL;

	*check = (Check){check->subject, .facts.limit = NO_LIMIT};
	(void) judge_statement(check, statement, source, place);
	if (utility && !check->problems)
		arguments = judge_utility(check, utility, source);
	if (utility && !check->problems)
	{
		if (preparing)
			(void) judge_statement(check, analyze_prepared_query(run, (PrepareStmt *) utility),
								   source, PLACE_PREPARED);
		else if (execute_statement_in(utility))
			source = judge_executed(run, execute_statement_in(utility), arguments);
		else if (copies_to_client(utility))
			judge_copied(run, (CopyStmt *) utility);
		else if (IsA(utility, DeclareCursorStmt))
			options = ((DeclareCursorStmt *) utility)->options;
	}
	check_seal(check);
	if (utility && !check->problems)
		try_utility(utility);
	if (!check->query || check->problems)
		return;

	note_columns(run, check->query);
	run->analyzed = true;
	if (!preparing)
		plan_and_judge(run, source, options);
}

static void
check_text(DryRun *run)
{
	List *statements;
	ListCell *cell;

	fault_point("validate_check");
	if (!check_text_size(&run->check, run->text))
		return;
	statements = raw_parser(run->text, RAW_PARSE_DEFAULT);

	foreach(cell, statements)
	{
		Place place = foreach_current_index(cell) == 0 ? PLACE_FIRST : PLACE_LATER;

		CHECK_FOR_INTERRUPTS();
		check_one(run, lfirst(cell), list_length(statements) > 1 ? place : PLACE_ALONE);
		if (run->check.problems)
			break;
	}
	locate_relations(&run->check, run->text);
}

static void
dry_run(void *arg)
{
	static const Facts agents_own = {.kind = QUERY_DATA};
	DryRun *run = arg;
	Stage stage = {.subject = run->check.subject, .facts = &agents_own};

	/* Planning runs functions, and the SQL in those must be judged here too. */
	impersonate(run->check.subject);
	if (run->check.subject == known_subject())
		RUN_STAGE(&stage, check_text(run));
	else
		check_text(run);
}

static void
add_advice(void *arg)
{
	DryRun *run = arg;

	fault_point("validate_advice");
	impersonate(run->check.subject);
	run->check.problems = diagnose(run->check.subject, run->error, run->text, true);
}

/* A timeout is a verdict only on a text that took most of the time. */
static bool
timeout_is_verdict(const DryRun *run)
{
	return TimestampDifferenceExceeds(run->start, GetCurrentTimestamp(), StatementTimeout / 2) &&
		   grant_grace(&current_message()->clock);
}

static void
explain_error(DryRun *run)
{
	const Subject *subject = run->check.subject;
	Progress progress = {.analyzed = run->analyzed,
						 .allocation_failed = allocation_failed(),
						 .message_timed_out = message_timer_fired()};
	List *problems = problems_of_nested_refusal(run->error);

	fault_point("validate_explain");
	if (!problems && subject == known_subject())
		problems = overrun_problems(subject, run->error, &progress);
	if (is_interruption(run->error->sqlerrcode) && !(problems && timeout_is_verdict(run)))
		ReThrowError(run->error);

	run->check.problems = problems;
	if (problems)
		return;
	bound_report(run->error, false);
	run->check.problems = list_make1(invalid_sql_problem(run->error, run->text));
	if (subject->limits.advice)
		(void) try_in_subtransaction(add_advice, run);
	if (budget_applies(subject) && budget_is_spent(subject))
		add_repairs_exhausted(&run->check.problems);
}

static Datum
validate(const Subject *subject, const char *sql)
{
	DryRun run = {.text = sql, .check.subject = subject};
	int outer_errno = errno;
	StringInfoData json;

	run.columns = "";
	run.start = GetCurrentTimestamp();

	/* A failed allocation shows in errno, and must not be held against the calling query. */
	errno = 0;
	run.error = try_catching_interruptions(dry_run, &run);
	if (run.error)
		explain_error(&run);
	errno = outer_errno;

	fault_point("validate_answer");
	initStringInfo(&json);
	appendStringInfo(&json, "{\"ok\": %s, \"problems\": ", run.check.problems ? "false" : "true");
	append_problems_json(&json, run.check.problems, run.text);
	append_retry_after(&json, run.check.problems);
	append_json_number(&json, "cost", run.planned ? run.cost : -1);
	append_json_number(&json, "rows", run.planned ? run.rows : -1);
	appendStringInfo(&json, ", \"columns\": [%s]}", run.error ? "" : run.columns);
	return json_to_jsonb_datum(json.data);
}

SQL_FUNCTION(guard_validate);
Datum
guard_validate(PG_FUNCTION_ARGS)
{
	return validate(subject_of_call(PG_ARGISNULL(1) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(1))),
					PG_ARGISNULL(0) ? "" : text_to_cstring(PG_GETARG_TEXT_PP(0)));
}

/* For comparing policies.  What refuses every query just now would hide each difference. */
SQL_FUNCTION(guard_validate_by_policy);
Datum
guard_validate_by_policy(PG_FUNCTION_ARGS)
{
	Subject subject = *subject_of_call(text_to_cstring(PG_GETARG_TEXT_PP(1)));

	if (known_subject())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("guard: a guarded role may not compare policies"));
	subject.is_blocked = subject.quotas.any = false;
	subject.limits.max_lag_ms = NO_LIMIT;
	subject.held = restraints_of(&subject);
	return validate(&subject, text_to_cstring(PG_GETARG_TEXT_PP(0)));
}
