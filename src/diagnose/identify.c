/*
 * identify.c
 *		Sorts PostgreSQL's own errors: a limit reached, wrong SQL, or bad luck.
 *
 * An error is known by its code, its place in the server's source or its
 * message_id, the format before translation.  Its message depends on lc_messages.
 */
#include "postgres.h"

#include "access/xact.h"
#include "parser/parser.h"

#include "base/names.h"
#include "diagnose/identify.h"
#include "diagnose/mistake.h"

/* The extended protocol refuses these itself, before any hook. */
static bool
is_several_statements(const ErrorData *error)
{
	return error->message_id &&
		   strcmp(error->message_id, "cannot insert multiple commands into a prepared statement") ==
			   0;
}

/* As against a cancel, a conflict, a lack of resources or a damaged server. */
static bool
is_fault_of_sql(const ErrorData *error)
{
	static const char *const missing_parameters[] = {"bind message supplies*", NULL};
	static const char *const changed_schema[] = {"cached plan must not change result type", NULL};
	const char *id = error->message_id ? error->message_id : "";
	int code = error->sqlerrcode;

	switch (ERRCODE_TO_CATEGORY(code))
	{
		case ERRCODE_CONNECTION_EXCEPTION:
			return name_is_listed(id, missing_parameters);
		case ERRCODE_TRANSACTION_ROLLBACK:
		case ERRCODE_INSUFFICIENT_RESOURCES:
		case ERRCODE_OPERATOR_INTERVENTION:
		case ERRCODE_SYSTEM_ERROR:
		case ERRCODE_FDW_ERROR:
			return false;
		case ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE:
		case ERRCODE_INTERNAL_ERROR:
			/* Their particular codes are for locks and for corruption. */
			return ERRCODE_IS_CATEGORY(code);
		default:
			return code != ERRCODE_IN_FAILED_SQL_TRANSACTION && !name_is_listed(id, changed_schema);
	}
}

List *
identify_error(const Subject *subject, const ErrorData *error, const char *source,
			   const Progress *progress)
{
	Progress without_plan = *progress;
	Check check = {.subject = subject};

	without_plan.desc = NULL;
	without_plan.is_running = progress->desc != NULL;
	check.problems = overrun_problems(subject, error, &without_plan);
	if (!check.problems && is_several_statements(error))
		forbid_several_statements(&check);
	if (!check.problems && is_fault_of_sql(error))
		return list_make1(invalid_sql_problem(error, source));
	return check.problems;
}

/* The executor checks privileges as it starts. */
static bool
may_lack_grant(const ErrorData *error, const Progress *progress)
{
	return error->sqlerrcode == ERRCODE_INSUFFICIENT_PRIVILEGE && progress->facts &&
		   !progress->desc;
}

bool
wants_advice(const Subject *subject, const ErrorData *error, const Progress *progress,
			 List *problems)
{
	if (has_problem(problems, PROBLEM_TIMEOUT))
		return progress->desc != NULL;
	if (is_several_statements(error))
		return true;

	/* Audit mode gives no advice, but must learn which relation the server denied. */
	return has_problem(problems, PROBLEM_INVALID_SQL) && subject->limits.advice &&
		   (subject->held.refuses || error->sqlerrcode == ERRCODE_INSUFFICIENT_PRIVILEGE);
}

static bool
is_from_parser(const ErrorData *error, const Progress *progress)
{
	static const char *const analysis[] = {"parse_*", "analyze.c", "namespace.c", NULL};
	int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);

	return !progress->facts &&
		   (category == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION ||
			category == ERRCODE_DATA_EXCEPTION || category == ERRCODE_INVALID_SCHEMA_NAME ||
			(category == ERRCODE_FEATURE_NOT_SUPPORTED && error->filename &&
			 name_is_listed(error->filename, analysis)));
}

List *
advise_on_error(const Subject *subject, const ErrorData *error, const char *source,
				const Progress *progress, List *problems)
{
	Check check = {.subject = subject};

	if (has_problem(problems, PROBLEM_TIMEOUT))
		return overrun_problems(subject, error, progress);

	if (is_several_statements(error))
	{
		(void) check_raw_statements(&check, source ? raw_parser(source, RAW_PARSE_DEFAULT) : NIL);
		forbid_several_statements(&check);
	}
	else if (may_lack_grant(error, progress))
	{
		check.facts = *progress->facts;
		check_grants(&check);
	}
	if (check.problems)
		return check.problems;
	return diagnose(subject, error, source,
					is_from_parser(error, progress) && IsTransactionState());
}
