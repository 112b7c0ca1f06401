/*
 * mistake.c
 *		Gathers the advice for one of PostgreSQL's own errors.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "base/names.h"
#include "base/text.h"
#include "check/check.h"
#include "diagnose/error_format.h"
#include "diagnose/fixes.h"
#include "diagnose/foresight.h"
#include "diagnose/habits.h"
#include "diagnose/joins.h"
#include "diagnose/mistake.h"
#include "diagnose/qualifiers.h"
#include "diagnose/references.h"
#include "diagnose/sketch.h"
#include "diagnose/syntax.h"
#include "diagnose/tables.h"
#include "diagnose/types.h"

Problem *
invalid_sql_problem(const ErrorData *error, const char *text)
{
	List *unused = NIL;
	Problem *problem = add_problem(&unused, PROBLEM_INVALID_SQL, NULL, -1,
								   shorten(error->message ? error->message : "", 300), NULL);

	problem->sqlstate = error->sqlerrcode;
	if (text && error->cursorpos > 0)
		problem->location = pg_mbcharcliplen(text, (int) strlen(text), error->cursorpos - 1);
	return problem;
}

static void
use_outline(Mistake *mistake, Outline *outline)
{
	mistake->outline = outline;
	mistake->table_fixes = resolve_unknown_tables(mistake);
	resolve_qualifiers(mistake);
}

static void
advise(Mistake *mistake, Check *check)
{
	const ErrorData *error = mistake->error;
	const char *sql;
	List *later;
	ListCell *cell;

	if (ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION &&
		error->sqlerrcode != ERRCODE_INSUFFICIENT_PRIVILEGE &&
		(sql = advise_on_text(mistake)) != NULL && mistake->outline)
	{
		use_outline(mistake, sketch_of(sql));
		foresee_relations(mistake, check);
	}

	later = advise_on_types(mistake);
	add_fix(mistake, habit_fix(HABIT_TYPE, error_argument(error, "type \"%s\" does not exist", 1)));
	if (!mistake->outline)
		return;

	advise_on_mismatched_join(mistake);
	foreach(cell, mistake->table_fixes)
		add_fix(mistake, lfirst(cell));
	advise_on_columns(mistake);
	foreach(cell, later)
		add_fix(mistake, lfirst(cell));
}

/* Whether the text would fail to parse again. */
static bool
came_from_grammar(const ErrorData *error)
{
	static const char *const files[] = {"scan.l", "gram.y", "parser.c", "scan.c", "gram.c", NULL};

	return error->sqlerrcode == ERRCODE_SYNTAX_ERROR ||
		   (error->filename && name_is_listed(error->filename, files));
}

List *
diagnose(const Subject *subject, const ErrorData *error, const char *text, bool read_catalogs)
{
	Problem *problem = invalid_sql_problem(error, text);
	Mistake mistake = {error, text, problem->location};
	Check check = {.subject = subject, .facts = {.kind = QUERY_DATA, .limit = NO_LIMIT}};
	StringInfoData fix;
	ListCell *cell;

	/* An internal query is a function's own SQL, which the agent cannot change. */
	if (!text || error->internalquery)
		return list_make1(problem);

	if (read_catalogs)
	{
		mistake.policy = policy_for(subject);
		if (came_from_grammar(error))
		{
			use_outline(&mistake, sketch_of(text));
			foresee_relations(&mistake, &check);
		}
		else
		{
			use_outline(&mistake, outline_of(text));
			foresee_refusals(&mistake, &check);
			if (error->sqlerrcode == ERRCODE_INSUFFICIENT_PRIVILEGE &&
				!has_problem(check.problems, PROBLEM_RELATION_NOT_ALLOWED))
				check_grants(&check);
			check_availability(&check);
			check_standing(&check, true);
			if (problems_sqlstate(check.problems) != ERRCODE_GUARD_REPAIR)
				return check.problems;
		}
	}
	advise(&mistake, &check);
	if (mistake.policy && policy_is_empty(mistake.policy))
		check.problems = NIL;

	initStringInfo(&fix);
	foreach(cell, mistake.fixes)
		appendStringInfo(&fix, "%s%s", fix.len ? "; " : "", (char *) lfirst(cell));
	if (fix.len)
		problem->fix = fix.data;
	return lcons(problem, check.problems);
}
