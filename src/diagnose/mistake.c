/*
 * mistake.c
 *		Gathers the advice for one of PostgreSQL's own errors.
 */
#include "postgres.h"

#include "access/transam.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "advice/offer.h"
#include "base/copy.h"
#include "base/names.h"
#include "base/text.h"
#include "check/check.h"
#include "diagnose/error_format.h"
#include "diagnose/fixes.h"
#include "diagnose/habits.h"
#include "diagnose/mistake.h"
#include "diagnose/references.h"
#include "diagnose/resolve.h"
#include "diagnose/sketch.h"
#include "diagnose/syntax.h"
#include "diagnose/types.h"

#define MAX_NAMES_EXAMINED 200
#define MAX_RELATIONS_SOUGHT 4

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
advise_on_unknown_relations(Mistake *mistake)
{
	List *searched = NIL;
	ListCell *cell;

	foreach(cell, mistake->outline->sources)
	{
		const Source *source = lfirst(cell);
		char *name;

		CHECK_FOR_INTERRUPTS();
		if (!source->name || source->select || OidIsValid(source->relid))
			continue;
		name = quote_qualified_identifier(source->name->schemaname, source->name->relname);
		if (list_member(searched, makeString(name)))
		{
			pfree(name);
			continue;
		}
		add_fix(mistake, psprintf("for %s, %s", name,
								  advise_by_name(mistake->policy, source->name->relname)));
		searched = lappend(searched, makeString(name));
		if (list_length(searched) == MAX_RELATIONS_SOUGHT)
			break;
	}
}

/* Judges a relation that the text names, and if it passes, lets the fixes draw on it. */
static void
note_relation(Mistake *mistake, Check *check, Oid relid, int location)
{
	int problems_before = list_length(check->problems);

	if (check_relation(check, relid, location) != RELATION_FORBIDDEN &&
		list_length(check->problems) == problems_before &&
		list_length(mistake->relations) < MAX_NAMES_EXAMINED)
		mistake->relations = list_append_unique_oid(mistake->relations, relid);
}

/* Without the types of its arguments, a call is surely forbidden only if every overload is. */
static void
check_function_name(Mistake *mistake, Check *check, const FuncCall *call)
{
	List *functions = functions_named(strVal(llast(call->funcname)));
	ListCell *cell;

	foreach(cell, functions)
		if (lfirst_oid(cell) == F_SET_CONFIG ||
			(function_verdict(mistake->policy, lfirst_oid(cell)) != FUNCTION_FORBIDDEN &&
			 !function_is_closed_catalog(check, lfirst_oid(cell))))
			return;
	if (functions)
		check_function(check, linitial_oid(functions), call->location);
}

/* Whether the text is one plain SELECT that lacks a LIMIT and is surely no single aggregate. */
static bool
plainly_needs_limit(const Outline *outline)
{
	const Node *statement;
	const SelectStmt *select;
	ListCell *cell;

	if (list_length(outline->scopes) != 1 || list_length(outline->statements) != 1)
		return false;
	statement = linitial_node(RawStmt, outline->statements)->stmt;
	if (copies_to_client(statement))
		statement = ((const CopyStmt *) statement)->query;
	if (!statement || !IsA(statement, SelectStmt))
		return false;
	select = ((Scope *) linitial(outline->scopes))->select;
	if (select->limitCount || !select->fromClause)
		return false;
	foreach(cell, select->groupClause ? NIL : select->targetList)
	{
		CHECK_FOR_INTERRUPTS();
		if (!IsA(lfirst_node(ResTarget, cell)->val, ColumnRef))
			return false;
	}
	return true;
}

/* Parse analysis has failed, so judge the rules for which the raw tree is enough. */
static void
check_outline(Mistake *mistake, Check *check)
{
	const Outline *outline = mistake->outline;
	bool only_catalogs = outline->sources != NIL;
	ListCell *cell;

	if (check_raw_statements(check, outline->statements))
		check->facts.kind = outline->sources ? QUERY_CATALOG : QUERY_HOUSEKEEPING;
	else if (list_length(outline->statements) > 1)
		forbid_several_statements(check);

	foreach(cell, outline->sources)
	{
		const Source *source = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		only_catalogs &= OidIsValid(source->relid) && source->relid < FirstNormalObjectId;
		if (OidIsValid(source->relid))
			note_relation(mistake, check, source->relid, source->location);
	}
	check_references(mistake, check);
	foreach(cell, list_truncate(list_copy(outline->calls), MAX_NAMES_EXAMINED))
		check_function_name(mistake, check, lfirst(cell));

	if (!only_catalogs && check->subject->limits.require_limit == REQUIRE_LIMIT_ON &&
		plainly_needs_limit(outline))
		check_limit(check, NULL);
}

static void
advise(Mistake *mistake)
{
	const ErrorData *error = mistake->error;
	List *later;
	ListCell *cell;

	if (ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION &&
		error->sqlerrcode != ERRCODE_INSUFFICIENT_PRIVILEGE && advise_on_text(mistake) &&
		mistake->outline)
		mistake->outline = sketch_of(mistake->text);

	later = advise_on_types(mistake);
	add_fix(mistake, habit_fix(HABIT_TYPE, error_argument(error, "type \"%s\" does not exist", 1)));
	if (!mistake->outline)
		return;

	advise_on_unknown_relations(mistake);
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
			mistake.outline = sketch_of(text);
			foreach(cell, mistake.outline->sources)
				if (OidIsValid(((Source *) lfirst(cell))->relid))
					note_relation(&mistake, &check, ((Source *) lfirst(cell))->relid, -1);
		}
		else
		{
			mistake.outline = outline_of(text);
			check_outline(&mistake, &check);
			if (error->sqlerrcode == ERRCODE_INSUFFICIENT_PRIVILEGE &&
				!has_problem(check.problems, PROBLEM_RELATION_NOT_ALLOWED))
				check_grants(&check);
			check_availability(&check);
			check_standing(&check, true);
			if (problems_sqlstate(check.problems) != ERRCODE_GUARD_REPAIR)
				return check.problems;
		}
		if (policy_is_empty(mistake.policy))
			check.problems = NIL;
	}
	advise(&mistake);

	initStringInfo(&fix);
	foreach(cell, mistake.fixes)
		appendStringInfo(&fix, "%s%s", fix.len ? "; " : "", (char *) lfirst(cell));
	if (fix.len)
		problem->fix = fix.data;
	return lcons(problem, check.problems);
}
