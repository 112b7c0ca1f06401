/*
 * references.c
 *		Advice on column references that are unknown, ambiguous or ungrouped.
 *
 * The server stops at the first wrong reference, but the agent may get only one
 * attempt to repair them all.  So the fix goes on to any others that are
 * certainly wrong too.
 */
#include "postgres.h"

#include "catalog/heap.h"
#include "catalog/namespace.h"
#include "commands/dbcommands.h"
#include "miscadmin.h"
#include "parser/parse_func.h"
#include "parser/parse_target.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "advice/offer.h"
#include "advice/spelling.h"
#include "advice/wording.h"
#include "diagnose/elsewhere.h"
#include "diagnose/fixes.h"
#include "diagnose/habits.h"
#include "diagnose/joins.h"
#include "diagnose/misnomers.h"
#include "diagnose/references.h"
#include "diagnose/visible.h"

#define MAX_CANDIDATES 4
#define MAX_SUBQUERIES_EXAMINED 32

/* The fix "for x write y", or NULL if none of the columns may be offered.  Frees the list. */
static const char *
offer(const Reference *reference, const Sight *all, List *columns)
{
	const Visible *first = NULL;
	List *spellings = NIL;
	ListCell *cell;

	foreach(cell, columns)
	{
		const Visible *column = lfirst(cell);

		if (column->is_exposed || list_length(spellings) == MAX_CANDIDATES)
			continue;
		if (!first)
			first = column;
		spellings = lappend(spellings, visible_spelling(column, reference->qualifier ||
																	list_length(all->sources) > 1));
	}
	list_free(columns);
	if (!first)
		return NULL;
	if (list_length(spellings) == 1 && list_length(all->sources) > 1 &&
		OidIsValid(first->source->relid))
		return psprintf("for %s write %s, a column of %s", as_typed(reference),
						join_words(spellings, "or", 300), source_name(first->source));
	return psprintf("for %s write %s", as_typed(reference), join_words(spellings, "or", 300));
}

static bool
joins_to(const char *start, const char *end, const char *whole)
{
	char joined[2 * NAMEDATALEN];

	snprintf(joined, sizeof(joined), "%s%s", start, end);
	return same_letters(joined, whole);
}

/*
 * The columns that differ from the reference by the table's name or by "name", as
 * player.player_name does from player.name, and country_name from country.  None
 * for a join's key, where a wrong guess would run and give a wrong answer.
 */
static List *
prefixed_columns(const Sight *own, const Reference *reference)
{
	List *found = NIL;
	ListCell *cell;

	foreach(cell, reference->counterpart ? NIL : own->columns)
	{
		const Visible *column = lfirst(cell);
		const char *table = column->source->name ? column->source->name->relname : "";

		if (joins_to(table, reference->column, column->name) ||
			joins_to(table, column->name, reference->column) ||
			joins_to(reference->column, "name", column->name))
			found = lappend(found, lfirst(cell));
	}
	return found;
}

static bool
has_column_to_offer(const Sight *sight, const char *name)
{
	List *columns = nearest_columns(sight, name, UNLIKE_NOT_AT_ALL);

	return columns && !((Visible *) linitial(columns))->is_exposed;
}

static const char *
offer_from_subquery(Mistake *mistake, const Reference *reference, const Sight *own)
{
	int examined = 0;
	ListCell *cell;

	foreach(cell, own->sources)
	{
		const Scope *inner = scope_within(mistake->outline, lfirst(cell));
		Sight inside;

		if (!inner)
			continue;
		if (++examined > MAX_SUBQUERIES_EXAMINED)
			break;
		inside = sight_from(mistake, inner, NULL);
		if (has_column_to_offer(&inside, reference->column))
			return psprintf("add %s to the select list of %s, and refer to it through that name",
							quote_identifier(reference->column), source_name(lfirst(cell)));
	}
	return NULL;
}

/* "t has a, b and c", or NULL.  Columns like the name come first, in case the list is cut. */
static const char *
list_real_columns(const Reference *reference, const Sight *own, int max_bytes)
{
	int room = max_bytes / Max(1, Min(list_length(own->sources), MAX_CANDIDATES));
	List *lists = NIL;
	ListCell *source;
	ListCell *cell;

	foreach(source, list_truncate(list_copy(own->sources), MAX_CANDIDATES))
	{
		List *alike = NIL;
		List *others = NIL;

		foreach(cell, own->columns)
		{
			const Visible *column = lfirst(cell);
			List **list;

			if (column->source != lfirst(source) || column->is_exposed)
				continue;
			list = unlikeness(reference->column, column->name) <= MAX_UNLIKENESS ? &alike : &others;
			*list = lappend(*list, visible_spelling(column, false));
		}
		if (alike || others)
			lists = lappend(lists, psprintf("%s has %s", source_name(lfirst(source)),
											join_words(list_concat(alike, others), "and", room)));
	}
	return lists ? join_words(lists, "and", 1000) : NULL;
}

/* For a qualifier that is the name of an allowed relation which the query does not read. */
static const char *
offer_named_relation(Mistake *mistake, const Reference *reference)
{
	List *relations = relations_named_like(mistake->policy, reference->qualifier);
	const char *name = list_length(relations) == 1 ? get_rel_name(linitial_oid(relations)) : NULL;
	const char *way;

	if (!name || strcmp(name, reference->qualifier) != 0)
		return NULL;
	way = way_to_join(mistake, reference, &relations);
	return psprintf("join %s in the FROM clause before using its columns%s",
					relation_display_name(linitial_oid(relations)), way);
}

/* The fix for a qualifier that names nothing in FROM, or NULL. */
static const char *
fix_qualifier(Mistake *mistake, const Reference *reference, const Sight *all)
{
	List *aliases = NIL;
	const char *fix;
	ListCell *cell;

	foreach(cell, all->sources)
	{
		const Source *source = lfirst(cell);

		if (!source->alias)
			continue;
		if (source->name && strcmp(source->name->relname, reference->qualifier) == 0)
			return psprintf("refer to %s by its alias %s", quote_identifier(reference->qualifier),
							quote_identifier(source->alias));
		aliases = lappend(aliases, unconstify(char *, quote_identifier(source->alias)));
	}
	fix = offer_named_relation(mistake, reference);
	if (!fix && reference->column)
		fix = offer(reference, all, nearest_columns(all, reference->column, UNLIKE_IN_CASE));
	if (!fix && reference->column)
		fix = offer_from_subquery(mistake, reference, all);
	if (!fix && aliases)
		fix = psprintf("this FROM clause has no %s, so join it, or use %s",
					   quote_identifier(reference->qualifier), join_words(aliases, "or", 200));
	if (!fix && !all->sources)
		fix = psprintf("give this SELECT a FROM clause that names %s",
					   quote_identifier(reference->qualifier));
	return fix;
}

static bool
is_quoted(const Mistake *mistake, const Reference *reference)
{
	return !reference->qualifier && mistake->text[reference->location] == '"';
}

/* The last resort.  "thorough" is as for fix_unknown(). */
static const char *
offer_real_columns(const Reference *reference, const Sight *own, bool thorough)
{
	const char *columns;
	ListCell *cell;

	if (!thorough && ((Source *) linitial(own->sources))->is_listed)
		return psprintf("there is no %s either", as_typed(reference));
	foreach(cell, own->sources)
		((Source *) lfirst(cell))->is_listed = true;
	columns = list_real_columns(reference, own, thorough ? 400 : 240);
	if (!columns)
		return NULL;
	return thorough ? psprintf("use a real column: %s", columns)
					: psprintf("there is no %s: %s", as_typed(reference), columns);
}

/*
 * The fix for a reference that matches no column of "own", or NULL.  "thorough" says
 * that the server complained of this one.  Any other gets a fix only if it is certain
 * to be wrong, and a shorter one.
 */
static const char *
fix_unknown(Mistake *mistake, const Reference *reference, const Sight *own, bool thorough)
{
	const char *name = reference->column;
	Sight all = sight_from(mistake, reference->scope, NULL);
	const char *fix;

	if (all.is_cut || own->is_cut)
		return NULL;
	if (name && is_no_column(mistake, reference, thorough, &fix))
		return fix;
	if ((thorough || all.is_whole) && (fix = fix_out_of_sight(mistake, reference)) != NULL)
		return fix;

	all = sight_in_place_of(mistake, reference);
	if (reference->qualifier && !own->sources)
		return thorough || all.is_whole ? fix_qualifier(mistake, reference, &all) : NULL;
	if (!name || (!thorough &&
				  (!own->is_whole || !own->sources || SystemAttributeByName(name) ||
				   (!reference->qualifier && sight_from(mistake, reference->scope, name).sources))))
		return NULL;

	if ((fix = offer(reference, &all, nearest_columns(own, name, UNLIKE_IN_CASE))) ||
		(fix = fix_join_condition(mistake, reference)) ||
		(fix = offer(reference, &all, nearest_columns(&all, name, UNLIKE_IN_CASE))) ||
		(fix = habit_fix(HABIT_WORD, name)))
		return fix;
	if (is_quoted(mistake, reference) && reference->is_value)
		return psprintf("write a string in single quotes, %s, as double quotes name a column",
						quote_literal_cstr(name));
	if ((fix = offer_from_subquery(mistake, reference, own)) ||
		(fix = offer(reference, &all, nearest_columns(own, name, UNLIKE_BY_ONE_SLIP))) ||
		(fix = offer(reference, &all, prefixed_columns(own, reference))) ||
		(fix = offer_other_relation(mistake, reference)) ||
		(fix = offer(reference, &all, nearest_columns(&all, name, UNLIKE_BY_SLIPS))))
		return fix;
	return offer_real_columns(reference, own, thorough);
}

/* Whether ORDER BY could take the name for an item of the select list. */
static bool
is_output_name(const Reference *reference)
{
	ListCell *cell;

	foreach(cell, reference->scope->select->targetList)
	{
		ResTarget *target = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (strcmp(target->name ? target->name : FigureColname(target->val), reference->column) ==
				0 ||
			(IsA(target->val, ColumnRef) &&
			 IsA(llast(((ColumnRef *) target->val)->fields), A_Star)))
			return true;
	}
	return false;
}

/* False if a join may have merged or hidden the columns of this name. */
static bool
is_surely_ambiguous(const Reference *reference)
{
	ListCell *cell;

	foreach(cell, reference->scope->joins)
	{
		const JoinExpr *join = ((JoinClause *) lfirst(cell))->syntax;

		CHECK_FOR_INTERRUPTS();
		if (join->isNatural || join->alias ||
			list_member(join->usingClause, makeString(pstrdup(reference->column))))
			return false;
	}
	return reference->clause != CLAUSE_OTHER &&
		   !(reference->clause == CLAUSE_ORDER && is_output_name(reference));
}

/* "columns" are those in sight that have the reference's name, the innermost scope's first. */
static const char *
fix_ambiguous(const Reference *reference, List *columns, bool thorough)
{
	List *spellings = NIL;
	ListCell *cell;

	foreach(cell, columns)
	{
		const Visible *column = lfirst(cell);

		if (column->source->scope == ((Visible *) linitial(columns))->source->scope &&
			(thorough || column->source->scope == reference->scope) &&
			can_see(reference, column->source))
			spellings = lappend(spellings, visible_spelling(column, true));
	}
	if (list_length(spellings) < 2 || (!thorough && !is_surely_ambiguous(reference)))
		return NULL;
	if (strcmp(linitial(spellings), lsecond(spellings)) == 0)
		return psprintf("give the two columns named %s different aliases",
						(char *) linitial(spellings));
	return psprintf("qualify %s: %s", thorough ? "it" : as_typed(reference),
					join_words(spellings, "or", 300));
}

static bool
has_max(Oid type)
{
	Oid function;
	Oid result;
	Oid element;
	Oid *declared;
	bool returns_set;
	int variadics;

	return func_get_detail(list_make1(makeString("max")), NIL, NIL, 1, &type, true, true, false,
						   &function, &result, &returns_set, &variadics, &element, &declared,
						   NULL) == FUNCDETAIL_AGGREGATE;
}

static const char *
fix_ungrouped(const Reference *reference, List *columns)
{
	Oid type = columns ? ((Visible *) linitial(columns))->type : InvalidOid;

	if (!reference->column)
		return "name the columns in place of *, and add each to GROUP BY";
	return psprintf("add %s to GROUP BY, with every other column outside an aggregate, or "
					"aggregate it, as in %s(%s)",
					as_typed(reference), OidIsValid(type) && !has_max(type) ? "array_agg" : "max",
					as_typed(reference));
}

/* As in database.schema.table.column */
static bool
has_other_database(const Reference *reference)
{
	List *fields = reference->syntax ? reference->syntax->fields : NIL;

	return list_length(fields) == 4 &&
		   strcmp(strVal(linitial(fields)), get_database_name(MyDatabaseId)) != 0;
}

/* "thorough" is as for fix_unknown(). */
static const char *
fix_reference(Mistake *mistake, const Reference *reference, bool thorough)
{
	Sight own = sight_from(mistake, reference->scope, reference->qualifier);
	List *columns =
		reference->column ? nearest_columns(&own, reference->column, UNLIKE_NOT_AT_ALL) : NIL;
	int code = thorough ? mistake->error->sqlerrcode : ERRCODE_UNDEFINED_COLUMN;
	const char *fix;

	if (code == ERRCODE_GROUPING_ERROR)
		return fix_ungrouped(reference, columns);
	if (code == ERRCODE_AMBIGUOUS_COLUMN)
		return fix_ambiguous(reference, columns, true);
	if (!columns)
		return fix_unknown(
			mistake, reference, &own,
			thorough && (code == ERRCODE_UNDEFINED_COLUMN || code == ERRCODE_UNDEFINED_TABLE));
	if (has_other_database(reference))
		return psprintf("for %s write %s", NameListToQuotedString(reference->syntax->fields),
						as_typed(reference));
	fix = reference->join ? fix_out_of_sight(mistake, reference) : NULL;
	return fix ? fix : fix_ambiguous(reference, columns, false);
}

/* A name's fix holds wherever it is spelled the same, but a join's holds only for that join. */
static List *
advise_on_reference(Mistake *mistake, const Reference *reference, bool thorough, List *advised)
{
	Node *spelling = reference->column ? (Node *) makeString(pstrdup(as_typed(reference))) : NULL;
	bool is_repeat = list_member(advised, spelling);
	const char *fix;
	bool mends_join;

	if (list_member_ptr(mistake->settled, reference) || (is_repeat && !reference->counterpart))
		return advised;
	fix = fix_reference(mistake, reference, thorough);
	mends_join = list_member_ptr(mistake->settled, reference);
	if (mends_join || !is_repeat)
		add_fix(mistake, fix);
	return fix && !mends_join ? lappend(advised, spelling) : advised;
}

void
advise_on_columns(Mistake *mistake)
{
	List *advised = NIL;
	ListCell *cell;

	foreach(cell, mistake->location < 0 ? NIL : mistake->outline->references)
	{
		CHECK_FOR_INTERRUPTS();
		if (((Reference *) lfirst(cell))->location == mistake->location)
			advised = advise_on_reference(mistake, lfirst(cell), true, advised);
	}

	foreach(cell, first_references(mistake->outline))
	{
		const Reference *reference = lfirst(cell);

		if (has_room_for_fix(mistake) && reference->column && reference->scope->sources)
			advised = advise_on_reference(mistake, reference, false, advised);
	}
}
