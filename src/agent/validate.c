/*
 * validate.c
 *		guard.validate(): the hooks' checks in the hooks' order, without execution.
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/prepare.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/analyze.h"
#include "parser/parse_param.h"
#include "parser/parse_type.h"
#include "parser/parser.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/snapmgr.h"
#include "utils/timeout.h"

#include "advice/mistake.h"
#include "agent/agent.h"
#include "attempt.h"
#include "compat.h"
#include "hooks/stage.h"
#include "hooks/stamp.h"
#include "limits/overrun.h"
#include "refusal.h"

/* The time that the calling statement gets to deliver a verdict of "timeout". */
#define GRACE_MS 1000

typedef struct DryRun
{
	const char *text;
	Check check;
	ErrorData *error;
	bool analyzed;
	bool planned;
	Cost cost;
	double rows;
	StringInfoData columns;
} DryRun;

static Query *
analyze(const char *text, RawStmt *statement, Oid *types, int num_types, bool more_types)
{
	ParseState *state = make_parsestate(NULL);

	state->p_sourcetext = text;
	if (more_types)
		setup_parse_variable_parameters(state, &types, &num_types);
	else if (num_types > 0)
		setup_parse_fixed_parameters(state, types, num_types);
	return transformTopLevelStmt(state, statement);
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

/* Those arguments that are constants become parameter values. */
static Query *
analyze_executed_query(DryRun *run, ExecuteStmt *execute)
{
	CachedPlanSource *prepared = FetchPreparedStatement(execute->name, true)->plansource;
	List *arguments = check_execute_arguments(&run->check, execute, run->text);
	ParamListInfo params = makeParamList(prepared->num_params);
	ListCell *cell;

	if (list_length(execute->params) != prepared->num_params)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("wrong number of parameters for prepared statement \"%s\"", execute->name));

	foreach(cell, arguments)
	{
		Const *value =
			run->check.problems ? NULL : (Const *) eval_const_expressions(NULL, lfirst(cell));
		int i = foreach_current_index(cell);

		params->params[i] = (ParamExternData){.isnull = true, .ptype = prepared->param_types[i]};
		if (value && IsA(value, Const))
			params->params[i] = (ParamExternData){value->constvalue, value->constisnull,
												  PARAM_FLAG_CONST, prepared->param_types[i]};
	}
	run->check.params = params;
	return analyze(prepared->query_string, copyObject(prepared->raw_parse_tree),
				   prepared->param_types, prepared->num_params, false);
}

/* Raises the error that running the statement would. */
static void
try_setting(Node *utility)
{
	VariableSetStmt *set = (VariableSetStmt *) utility;

	if (IsA(utility, VariableShowStmt))
		(void) GetPGVariableResultDesc(((VariableShowStmt *) utility)->name);
	else if (IsA(utility, VariableSetStmt) && set->kind == VAR_SET_VALUE &&
			 pg_strncasecmp(set->name, "transaction_", 12) != 0 && setting_is_harmless(set->name))
		(void) set_config_option(set->name, ExtractSetVariableArgs(set), PGC_USERSET, PGC_S_SESSION,
								 GUC_ACTION_SET, false, 0, false);
}

static void
note_columns(DryRun *run, const Query *query)
{
	ListCell *cell;

	resetStringInfo(&run->columns);
	foreach(cell, query->targetList)
	{
		const TargetEntry *target = lfirst(cell);

		if (target->resjunk)
			continue;
		appendStringInfo(&run->columns, "%s{\"name\": ", run->columns.len ? ", " : "");
		escape_json(&run->columns, target->resname ? target->resname : "");
		appendStringInfoString(&run->columns, ", \"type\": ");
		escape_json(&run->columns, format_type_with_typemod(exprType((Node *) target->expr),
															exprTypmod((Node *) target->expr)));
		appendStringInfoChar(&run->columns, '}');
	}
}

static void
check_planned(DryRun *run, const char *source, int options)
{
	Check *check = &run->check;
	Query *query = check->query;
	PlannedStmt *plan;
	QueryDesc *desc;

	if (check->facts.flags & FACT_BOUND_SETTING)
		check_bound_settings(check, query);
	if (check->problems)
		return;
	if (check->facts.flags & FACT_COMPUTED_LIMIT)
		measure_rows(check, query, true);

	stamp_query(query, &check->facts);
	plan = pg_plan_query(linitial(QueryRewrite(query)), source, options, check->params);
	desc = CreateQueryDesc(plan, source, GetActiveSnapshot(), InvalidSnapshot, None_Receiver,
						   check->params, NULL, 0);
	standard_ExecutorStart(desc, EXEC_FLAG_EXPLAIN_ONLY);
	run->cost = plan_cost(desc);
	run->rows = plan->planTree->plan_rows;
	run->planned = true;
	check_plan(check, desc, run->cost);
	standard_ExecutorEnd(desc);
	FreeQueryDesc(desc);
}

static void
check_one(DryRun *run, RawStmt *raw, bool shares_message)
{
	Check *check = &run->check;
	Node *inner = innermost_statement(raw->stmt);
	Query *statement = analyze(run->text, raw, NULL, 0, false);
	Node *utility = statement->utilityStmt;
	const char *source = run->text;
	bool preparing = utility && IsA(utility, PrepareStmt);
	int options = CURSOR_OPT_PARALLEL_OK;

	*check = (Check){check->subject, .problems = check->problems, .facts.limit = NO_LIMIT};
	check_statement(check, statement);
	if (preparing)
		check_statement(check, analyze_prepared_query(run, (PrepareStmt *) utility));
	else if (IsA(inner, ExecuteStmt) && !check->problems)
	{
		check_statement(check, analyze_executed_query(run, (ExecuteStmt *) inner));
		source =
			FetchPreparedStatement(((ExecuteStmt *) inner)->name, true)->plansource->query_string;
	}
	else if (utility && IsA(utility, DeclareCursorStmt))
		options = ((DeclareCursorStmt *) utility)->options;
	else if (utility && !check->problems)
		try_setting(utility);

	check_seal(check);
	conclude_statement(check, shares_message, preparing);
	if (!check->query || check->problems)
		return;

	note_columns(run, check->query);
	run->analyzed = true;
	if (!preparing)
		check_planned(run, source, options);
}

static void
check_text(DryRun *run)
{
	List *statements;
	ListCell *cell;

	if (!check_text_size(&run->check, run->text))
		return;
	statements = raw_parser(run->text, RAW_PARSE_DEFAULT);
	if (list_length(statements) > 1)
		check_message(&run->check, run->text, 0);

	foreach(cell, statements)
	{
		check_one(run, lfirst(cell), list_length(statements) > 1);
		if (run->check.problems)
			break;
	}
	locate_relations(run->check.problems, run->text);
}

/* The subtransaction's rollback undoes both. */
static void
become(const Subject *subject)
{
	Oid user;
	int context;

	GetUserIdAndSecContext(&user, &context);
	if (subject != known_subject())
		SetUserIdAndSecContext(subject->role, context | SECURITY_LOCAL_USERID_CHANGE);
	XactReadOnly = true;
}

static void
dry_run(void *arg)
{
	static const Facts agents_own = {.kind = QUERY_DATA};
	DryRun *run = arg;
	Stage stage = {.subject = run->check.subject, .facts = &agents_own};

	/* Planning runs functions, and the SQL in those must be judged here too. */
	become(run->check.subject);
	if (run->check.subject == known_subject())
		RUN_STAGE(&stage, check_text(run));
	else
		check_text(run);
}

static void
advise_on_error(void *arg)
{
	DryRun *run = arg;

	become(run->check.subject);
	run->check.problems = diagnose(run->check.subject, run->error, run->text, true);
}

/* A timeout can be a verdict once in a statement; a second would make the statement endless. */
static bool
grant_grace(void)
{
	static TimestampTz granted_to;

	if (granted_to == GetCurrentStatementStartTimestamp())
		return false;
	granted_to = GetCurrentStatementStartTimestamp();
	enable_timeout_after(STATEMENT_TIMEOUT, GRACE_MS);
	return true;
}

static void
explain_error(DryRun *run)
{
	Progress progress = {.analyzed = run->analyzed};
	List *problems = problems_of_refusal(run->error, NULL);

	if (!problems && run->check.subject == known_subject())
		problems = overrun_problems(run->check.subject, run->error, &progress);
	if (is_interruption(run->error) && !(problems && grant_grace()))
		ReThrowError(run->error);

	run->check.problems =
		problems ? problems : list_make1(invalid_sql_problem(run->error, run->text));
	if (!problems)
		(void) attempt(advise_on_error, run);
}

SQL_FUNCTION(guard_validate);
Datum
guard_validate(PG_FUNCTION_ARGS)
{
	DryRun run = {.text = PG_ARGISNULL(0) ? "" : text_to_cstring(PG_GETARG_TEXT_PP(0))};
	StringInfoData json;

	run.check.subject =
		subject_of_call(PG_ARGISNULL(1) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(1)));
	initStringInfo(&run.columns);
	run.error = attempt_even_if_interrupted(dry_run, &run);
	if (run.error)
		explain_error(&run);

	initStringInfo(&json);
	appendStringInfo(&json, "{\"ok\": %s, \"problems\": ", run.check.problems ? "false" : "true");
	append_problems_json(&json, run.check.problems, run.text);
	append_json_number(&json, "cost", run.planned ? run.cost : -1);
	append_json_number(&json, "rows", run.planned ? run.rows : -1);
	appendStringInfo(&json, ", \"columns\": [%s]}", run.error ? "" : run.columns.data);
	return json_to_jsonb_datum(json.data);
}
