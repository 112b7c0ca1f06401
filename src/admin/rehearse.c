/*
 * rehearse.c
 *		guard.rehearse(): runs a script as psql would, in a transaction that cannot commit.
 *
 * The caller then sees the database as the script would leave it.  The script's own
 * transactions and savepoints become subtransactions, so that what it rolls back
 * does not count.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "executor/spi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parser.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/resowner.h"

#include "admin/side_effects.h"
#include "base/compat.h"
#include "base/lexer.h"
#include "policy/policy.h"

typedef struct Rehearsal
{
	char *script;
	const char *place;	   /* of the statement at hand; NULL while the script is parsed */
	const char *statement; /* its text */
	const char *begun_at;  /* the place of the last BEGIN */
	List *levels;		   /* the open subtransactions: "" for BEGIN, then savepoints' names */
	List *local_settings;  /* DefElems: the values that SET LOCAL has hidden, the latest first */
	MemoryContext context;
	ResourceOwner owner;
} Rehearsal;

/* Whether this transaction has run a script. */
static bool has_rehearsed;

static void
refuse_commit(XactEvent event, void *arg)
{
	if (has_rehearsed && (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE))
		ereport(ERROR, errcode(ERRCODE_INVALID_TRANSACTION_TERMINATION),
				errmsg("guard: a transaction that called guard.rehearse() can only roll back"));
	has_rehearsed = false;
}

static void
doom_transaction(void)
{
	static bool registered;

	if (!registered)
		RegisterXactCallback(refuse_commit, NULL);
	registered = has_rehearsed = true;
}

static void
refuse(const char *message)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg_internal("%s", message));
}

/* A backtick would run a shell command, and another backslash another command. */
static bool
is_harmless_command(const char *line)
{
	return !strpbrk(line + 1, "`\\") &&
		   (strncmp(line, "\\set ON_ERROR_STOP ", 19) == 0 || strncmp(line, "\\echo ", 6) == 0);
}

/* Blanks the commands of psql's that only concern its output, and refuses the others. */
static void
remove_psql_commands(Rehearsal *run)
{
	Lexer lexer = start_lexer(run->script, LEX_STRICT);
	Token token;

	while (next_token(&lexer, &token))
	{
		size_t length;

		CHECK_FOR_INTERRUPTS();
		if (*token.start != '\\')
			continue;
		run->place = token.start;
		length = strcspn(token.start, "\n");
		if (!is_harmless_command(pnstrdup(token.start, length)))
			refuse(psprintf("psql's command %s cannot be planned: the file must be plain SQL",
							pnstrdup(token.start, strcspn(token.start, " \t\n"))));
		memset(run->script + (token.start - run->script), ' ', length);
		lexer = start_lexer(token.start, LEX_STRICT);
	}
	run->place = NULL;
}

static void
open_level(Rehearsal *run, char *name)
{
	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(run->context);
	run->levels = lappend(run->levels, name);
}

static void
close_levels(Rehearsal *run, int remaining, bool keep_changes)
{
	while (list_length(run->levels) > remaining)
	{
		if (keep_changes)
			ReleaseCurrentSubTransaction();
		else
			RollbackAndReleaseCurrentSubTransaction();
		MemoryContextSwitchTo(run->context);
		run->levels = list_delete_last(run->levels);
	}
	if (remaining == 0)
		CurrentResourceOwner = run->owner;
}

static int
find_savepoint(const Rehearsal *run, const char *name)
{
	int latest = 0;
	ListCell *cell;

	foreach(cell, run->levels)
		if (strcmp(lfirst(cell), name) == 0)
			latest = foreach_current_index(cell);
	if (latest == 0)
		ereport(ERROR, errcode(ERRCODE_S_E_INVALID_SPECIFICATION),
				errmsg("savepoint \"%s\" does not exist", name));
	return latest;
}

static void
execute(const char *sql)
{
	SPIExecuteOptions options = {.dest = None_Receiver};
	int status;

	SPI_connect();
	status = SPI_execute_extended(sql, &options);
	if (status == SPI_ERROR_COPY)
		refuse("COPY cannot be planned");
	if (status < 0)
		elog(ERROR, "could not run the statement: %s", SPI_result_code_string(status));
	SPI_finish();
}

/* A commit would fire them, and one decides which derived rules outlast clear_policy. */
static void
fire_deferred_triggers(void)
{
	execute("SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED");
}

/* A subtransaction's commit would keep a SET LOCAL, so note the value to go back to. */
static void
note_setting(Rehearsal *run, const VariableSetStmt *statement)
{
	ListCell *cell;

	if (statement->is_local)
	{
		const char *value = GetConfigOption(statement->name, true, false);
		Node *hidden = (Node *) makeString(pstrdup(value ? value : ""));

		run->local_settings = lcons(makeDefElem(statement->name, hidden, -1), run->local_settings);
		return;
	}
	foreach(cell, run->local_settings)
		if (statement->kind == VAR_RESET_ALL ||
			pg_strcasecmp(lfirst_node(DefElem, cell)->defname, statement->name) == 0)
			run->local_settings = foreach_delete_current(run->local_settings, cell);
}

static void
end_local_settings(Rehearsal *run)
{
	ListCell *cell;

	foreach(cell, run->local_settings)
	{
		const DefElem *setting = lfirst(cell);

		SetConfigOption(setting->defname, strVal(setting->arg), PGC_SUSET, PGC_S_SESSION);
	}
	run->local_settings = NIL;
}

static void
control_transaction(Rehearsal *run, const TransactionStmt *statement)
{
	switch (statement->kind)
	{
		case TRANS_STMT_BEGIN:
		case TRANS_STMT_START:
			break;
		case TRANS_STMT_COMMIT:
		case TRANS_STMT_ROLLBACK:
			close_levels(run, 0, statement->kind == TRANS_STMT_COMMIT);
			if (statement->kind == TRANS_STMT_ROLLBACK)
				run->local_settings = NIL;
			end_local_settings(run);
			fire_deferred_triggers();
			if (!statement->chain)
				return;
			break;
		case TRANS_STMT_SAVEPOINT:
			if (!run->levels)
				refuse("SAVEPOINT can only be used in transaction blocks");
			open_level(run, statement->savepoint_name);
			return;
		case TRANS_STMT_RELEASE:
			close_levels(run, find_savepoint(run, statement->savepoint_name), true);
			return;
		case TRANS_STMT_ROLLBACK_TO:
			close_levels(run, find_savepoint(run, statement->savepoint_name), false);
			open_level(run, statement->savepoint_name);
			return;
		default:
			refuse("a prepared transaction cannot be planned");
	}
	if (!run->levels)
	{
		run->begun_at = run->place;
		open_level(run, "");
	}
}

/* To call this function in a database without guard, the caller has to create it first. */
static bool
guard_is_new(void)
{
	Relation table = try_relation_open(find_rule_table(), AccessShareLock);
	bool is_new = table && table->rd_createSubid != InvalidSubTransactionId;

	if (table)
		relation_close(table, AccessShareLock);
	return is_new;
}

static bool
is_passed_over(const Node *statement)
{
	if (IsA(statement, CreateExtensionStmt))
		return strcmp(((CreateExtensionStmt *) statement)->extname, "guard") == 0 && guard_is_new();

	/* SET TRANSACTION would fail, since the caller's transaction has already run a query. */
	return IsA(statement, VariableSetStmt) &&
		   ((VariableSetStmt *) statement)->kind == VAR_SET_MULTI;
}

static const char *
skip_comments(const char *text)
{
	Lexer lexer = start_lexer(text, LEX_STRICT);
	Token token;

	while (next_token(&lexer, &token))
		if (token.kind != TOKEN_SPACE && token.kind != TOKEN_COMMENT)
			return token.start;
	return text;
}

static void
run_statement(Rehearsal *run, const RawStmt *raw)
{
	const char *start = run->script + raw->stmt_location;
	const char *end = start + (raw->stmt_len ? raw->stmt_len : strlen(start));

	run->place = skip_comments(start);
	run->statement = pnstrdup(run->place, end - run->place);
	if (IsA(raw->stmt, TransactionStmt))
		control_transaction(run, (TransactionStmt *) raw->stmt);
	else if (!is_passed_over(raw->stmt))
	{
		if (IsA(raw->stmt, VariableSetStmt))
			note_setting(run, (VariableSetStmt *) raw->stmt);
		execute(run->statement);
		if (!run->levels)
		{
			end_local_settings(run);
			fire_deferred_triggers();
		}
	}
	require_no_side_effect();
}

static void
run_script(Rehearsal *run)
{
	char *lock_timeout = pstrdup(GetConfigOption("lock_timeout", false, false));
	bool conforming_strings = standard_conforming_strings;
	int settings = NewGUCNestLevel();
	ListCell *cell;

	remove_psql_commands(run);
	foreach(cell, raw_parser(run->script, RAW_PARSE_DEFAULT))
	{
		CHECK_FOR_INTERRUPTS();
		run_statement(run, lfirst(cell));

		/* psql would split the rest of the script in another way. */
		if (standard_conforming_strings != conforming_strings)
			refuse("a change of standard_conforming_strings cannot be planned");
		SetConfigOption("lock_timeout", lock_timeout, PGC_USERSET, PGC_S_SESSION);
	}
	if (run->levels)
	{
		run->place = run->begun_at;
		refuse("this transaction has no COMMIT, so psql would apply none of it");
	}

	/* What the script has SET, its role included, would end with psql's connection. */
	AtEOXact_GUC(false, settings);
}

static int
line_of_error(const Rehearsal *run, const ErrorData *error)
{
	const char *place = run->place ? run->place : run->script;
	int position = run->place ? 0 : error->cursorpos;
	int line = 1;

	if (run->statement && error->internalquery && strcmp(error->internalquery, run->statement) == 0)
		position = error->internalpos;
	for (; position > 1 && *place; position--)
		place += pg_mblen(place);
	for (const char *p = run->script; p < place; p++)
		line += *p == '\n';
	return line;
}

/* guard.rehearse(script).  The message of any error of the script's begins with its line. */
SQL_FUNCTION(guard_rehearse);
Datum
guard_rehearse(PG_FUNCTION_ARGS)
{
	Rehearsal *run = palloc(sizeof(Rehearsal));

	if (!superuser())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("guard: only a superuser may rehearse a script"));
	*run = (Rehearsal){.script = text_to_cstring(PG_GETARG_TEXT_PP(0)),
					   .context = CurrentMemoryContext,
					   .owner = CurrentResourceOwner};
	doom_transaction();
	forbid_side_effects();
	PG_TRY();
	{
		run_script(run);
	}
	PG_CATCH();
	{
		ErrorData *error;

		permit_side_effects();
		MemoryContextSwitchTo(run->context);
		error = CopyErrorData();
		FlushErrorState();
		close_levels(run, 0, false);
		error->message = psprintf("line %d: %s", line_of_error(run, error), error->message);
		error->cursorpos = 0;
		ReThrowError(error);
	}
	PG_END_TRY();
	permit_side_effects();
	PG_RETURN_VOID();
}
