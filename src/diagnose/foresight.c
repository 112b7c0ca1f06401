/*
 * foresight.c
 *		Judges the rules for which an outline is enough, when parse analysis has failed.
 *
 * Otherwise the agent would spend its one repair on the server's error, and only then
 * hear of the refusal behind it.  Only what is certain is reported.
 */
#include "postgres.h"

#include "access/transam.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "advice/replacement.h"
#include "advice/spelling.h"
#include "base/compat.h"
#include "base/copy.h"
#include "diagnose/foresight.h"
#include "diagnose/resolve.h"
#include "diagnose/visible.h"

#define MAX_NAMES_EXAMINED 200
#define MAX_FILTERED_SOURCES 32
#define MAX_REPLACEMENTS 8

/* Judges a relation that the text names, and if it passes, lets the fixes draw on it. */
static void
note_relation(Mistake *mistake, Check *check, const Source *source)
{
	const RelationVerdict *verdict = relation_verdict(policy_of(check), source->relid);
	int problems_before = list_length(check->problems);

	if (check_relation(check, verdict, source->location) != RELATION_FORBIDDEN &&
		list_length(check->problems) == problems_before &&
		list_length(mistake->relations) < MAX_NAMES_EXAMINED)
		mistake->relations = list_append_unique_oid(mistake->relations, source->relid);
}

/* Goes on as if the query read the one relation that the problem's fix offers, if there is one. */
static void
replace_relation(Mistake *mistake, Check *check, Problem *problem)
{
	Replacement replacement = explain_replacement(mistake->policy, mistake->outline, problem);
	ListCell *cell;

	mistake->settled = list_concat(mistake->settled, replacement.lacking);
	foreach(cell, OidIsValid(replacement.relid) ? mistake->outline->sources : NIL)
	{
		Source *source = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (source->relid != problem->relid)
			continue;
		source->relid = replacement.relid;
		note_relation(mistake, check, source);
	}
}

void
foresee_relations(Mistake *mistake, Check *check)
{
	int known = list_length(check->problems);
	ListCell *cell;

	foreach(cell, mistake->outline->sources)
	{
		CHECK_FOR_INTERRUPTS();
		if (OidIsValid(((Source *) lfirst(cell))->relid))
			note_relation(mistake, check, lfirst(cell));
	}

	/* Audit mode would record the replacement's problems as the query's own. */
	if (!check->subject->held.refuses)
		return;
	foreach(cell, list_truncate(list_copy_tail(check->problems, known), MAX_REPLACEMENTS))
		replace_relation(mistake, check, lfirst(cell));
}

/* Returns whether the reference, a name or a "*", takes in a denied column of the source. */
static bool
check_reference(Check *check, const Reference *reference, const Source *source)
{
	const RelationVerdict *verdict = relation_verdict(policy_of(check), source->relid);
	AttrNumber named =
		reference->column ? get_attnum(source->relid, reference->column) : InvalidAttrNumber;
	bool is_denied = false;
	ListCell *cell;

	foreach(cell, verdict->access == RELATION_FORBIDDEN ? NIL : verdict->denied_columns)
	{
		AttrNumber number = (AttrNumber) lfirst_int(cell);

		if (reference->column ? named != number : number < 0)
			continue;
		forbid_column(check, source->relid, number, reference->location);
		is_denied = true;
	}
	return is_denied;
}

static bool
has_denied_columns(const Mistake *mistake)
{
	ListCell *cell;

	foreach(cell, mistake->relations)
		if (relation_verdict(mistake->policy, lfirst_oid(cell))->denied_columns)
			return true;
	return false;
}

static void
check_references(Mistake *mistake, Check *check)
{
	ListCell *cell;
	ListCell *item;

	foreach(cell, has_denied_columns(mistake) ? first_references(mistake->outline) : NIL)
	{
		const Reference *reference = lfirst(cell);
		Sight own;

		if ((reference->scope->is_tested && !reference->column) ||
			list_member_ptr(mistake->settled, reference))
			continue;
		own = sight_from(mistake, reference->scope, reference->qualifier);
		if (own.is_cut ||
			(reference->column && (output_named_by(reference) ||
								   nearest_columns(&own, reference->column, UNLIKE_NOT_AT_ALL))))
			continue;
		foreach(item,
				reference->column || reference->qualifier ? own.sources : reference->scope->sources)
			if (OidIsValid(((Source *) lfirst(item))->relid) &&
				check_reference(check, reference, lfirst(item)))
				mistake->settled = list_append_unique_ptr(mistake->settled, lfirst(cell));
	}
}

/* Whether a column could be filtered without its name, through USING or under another. */
static bool
hides_column_names(const Outline *outline)
{
	ListCell *cell;
	ListCell *join;

	foreach(cell, outline->sources)
	{
		CHECK_FOR_INTERRUPTS();
		if (((Source *) lfirst(cell))->column_aliases)
			return true;
	}
	foreach(cell, outline->scopes)
		foreach(join, ((Scope *) lfirst(cell))->joins)
		{
			const JoinExpr *syntax = ((JoinClause *) lfirst(join))->syntax;

			CHECK_FOR_INTERRUPTS();
			if (syntax->isNatural || syntax->usingClause)
				return true;
		}
	return false;
}

/* Whether the name, or a slip for it, stands anywhere but bare in the outermost output. */
static bool
may_be_filtered(const Outline *outline, const char *name)
{
	ListCell *cell;

	foreach(cell, outline->references)
	{
		const Reference *reference = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (reference->column && unlikeness(reference->column, name) <= MAX_UNLIKENESS &&
			(reference->scope->outer || reference->clause == CLAUSE_WHERE ||
			 reference->clause == CLAUSE_HAVING || IsA(reference->parent, FuncCall)))
			return true;
	}
	return false;
}

static void
check_unmentioned_filters(Mistake *mistake, Check *check)
{
	const Outline *outline = mistake->outline;
	ListCell *cell;
	ListCell *item;

	foreach(cell, hides_column_names(outline)
					  ? NIL
					  : list_truncate(list_copy(outline->sources), MAX_FILTERED_SOURCES))
	{
		const Source *source = lfirst(cell);

		if (!list_member_oid(mistake->relations, source->relid))
			continue;
		foreach(item, relation_verdict(mistake->policy, source->relid)->filter_columns)
		{
			AttrNumber column = (AttrNumber) lfirst_int(item);
			const char *name = get_attname(source->relid, column, false);

			if (!may_be_filtered(outline, name))
				forbid_unfiltered(check, source->relid, column, source->name->alias, name);
		}
	}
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

/* False for anything but an integer. */
static bool
read_limit(Node *count, int64 *limit)
{
	Node *value = IsA(count, A_Const) ? A_CONST_VALUE((A_Const *) count) : NULL;

	if (!value || !IsA(value, Integer))
		return false;
	*limit = intVal(value);
	return true;
}

/*
 * Whether the text is one plain SELECT that is surely no single aggregate, and lacks a LIMIT
 * that is low enough.  Sets the facts' limit if it has one.
 */
static bool
plainly_needs_limit(const Outline *outline, Check *check)
{
	int max_rows = check->subject->limits.max_rows;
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
	if (!select->fromClause ||
		(select->limitCount && (!read_limit(select->limitCount, &check->facts.limit) ||
								max_rows == NO_LIMIT || check->facts.limit <= max_rows)))
		return false;
	foreach(cell, select->groupClause ? NIL : select->targetList)
	{
		CHECK_FOR_INTERRUPTS();
		if (!IsA(lfirst_node(ResTarget, cell)->val, ColumnRef))
			return false;
	}
	return true;
}

void
foresee_refusals(Mistake *mistake, Check *check)
{
	const Outline *outline = mistake->outline;
	bool only_catalogs = outline->sources != NIL;
	ListCell *cell;

	if (check_raw_statements(check, outline->statements))
		check->facts.kind = outline->sources ? QUERY_CATALOG : QUERY_HOUSEKEEPING;
	else if (list_length(outline->statements) > 1)
		forbid_several_statements(check);

	foresee_relations(mistake, check);
	check_references(mistake, check);
	check_unmentioned_filters(mistake, check);
	foreach(cell, list_truncate(list_copy(outline->calls), MAX_NAMES_EXAMINED))
		check_function_name(mistake, check, lfirst(cell));

	foreach(cell, outline->sources)
	{
		Oid relid = ((Source *) lfirst(cell))->relid;

		CHECK_FOR_INTERRUPTS();
		only_catalogs &= OidIsValid(relid) && relid < FirstNormalObjectId;
	}
	if (!only_catalogs && check->subject->limits.require_limit == REQUIRE_LIMIT_ON &&
		plainly_needs_limit(outline, check))
		check_limit(check, NULL);
}
