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
#include "common/string.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "parser/parse_func.h"
#include "utils/builtins.h"

#include "advice/spelling.h"
#include "advice/wording.h"
#include "diagnose/elsewhere.h"
#include "diagnose/fixes.h"
#include "diagnose/habits.h"
#include "diagnose/joins.h"
#include "diagnose/misnomers.h"
#include "diagnose/qualifiers.h"
#include "diagnose/references.h"
#include "diagnose/sides.h"
#include "diagnose/subqueries.h"
#include "diagnose/visible.h"

#define MAX_CANDIDATES 4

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

	foreach(cell, reference->pairing >= PAIRING_EQUAL ? NIL : own->columns)
	{
		const Visible *column = lfirst(cell);
		const char *table = column->source->name ? column->source->name->relname : "";
		const char *singular =
			pnstrdup(table, strlen(table) - (size_t) pg_str_endswith(table, "s"));

		if (joins_to(table, reference->column, column->name) ||
			joins_to(singular, reference->column, column->name) ||
			joins_to(table, column->name, reference->column) ||
			joins_to(singular, column->name, reference->column) ||
			joins_to(reference->column, "name", column->name))
			found = lappend(found, lfirst(cell));
	}
	return found;
}

/*
 * In an outer join, c.customer_id is better mended to c.id than to the o.customer_id that the
 * query joins it to, which may be NULL.  The columns are those of other sources.
 */
static List *
own_keys_for(Mistake *mistake, const Reference *reference, List *columns)
{
	const Source *own = source_named(mistake, reference);
	ListCell *cell;

	foreach(cell, own && list_length(columns) == 1 ? first_references(mistake->outline) : NIL)
	{
		const Reference *key = lfirst(cell);
		const Visible *column;

		if (key->pairing != PAIRING_JOIN || key->scope != own->scope || key == reference ||
			source_of(mistake, key) != own ||
			column_named(mistake, key->counterpart) != linitial(columns))
			continue;
		if ((column = column_named(mistake, key)) || (column = key_opposite(mistake, key)))
			return list_make1(unconstify(Visible *, column));
	}
	return columns;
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

static const char *
fix_unknown_qualifier(Mistake *mistake, const Reference *reference, const Sight *all)
{
	const char *fix = offer_from_cte(mistake, reference);

	if (!fix && reference->column)
	{
		Sight meant = sight_for_qualifier(mistake, reference, *all);

		fix = offer(reference, all, nearest_columns(&meant, reference->column, UNLIKE_IN_CASE));
		if (!fix)
			fix = offer_from_subquery(mistake, reference, all);
	}
	return fix ? fix : fix_qualifier(reference, all);
}

/* Whether a name in double quotes stands where a string could. */
static bool
may_be_string(Mistake *mistake, const Reference *reference, const Sight *own)
{
	const Visible *compared =
		reference->counterpart ? column_named(mistake, reference->counterpart) : NULL;

	if (reference->qualifier || !reference->is_value || mistake->text[reference->location] != '"')
		return false;
	return !compared || TypeCategory(compared->type) != TYPCATEGORY_NUMERIC ||
		   !nearest_columns(own, reference->column, UNLIKE_BY_ONE_SLIP);
}

/* For one side of an equality.  A slip of the pen says more of what is meant than a key does. */
static const char *
fix_equality(Mistake *mistake, const Reference *reference, const Sight *own, const Sight *all)
{
	const char *fix =
		offer(reference, all, nearest_columns(own, reference->column, UNLIKE_BY_ONE_SLIP));
	const Visible *key;

	if (!fix)
		fix = fix_join_condition(mistake, reference);
	if (!fix && (key = key_opposite(mistake, reference)) != NULL)
		fix = offer(reference, all, list_make1(unconstify(Visible *, key)));
	return fix;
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
	Sight near;
	bool is_string;
	const char *fix;

	if (all.is_cut || own->is_cut)
		return NULL;
	if (name && is_no_column(mistake, reference, thorough, &fix))
		return fix;
	if ((thorough || all.is_whole) && (fix = fix_out_of_sight(mistake, reference)) != NULL)
		return fix;

	all = sight_in_place_of(mistake, reference, all);
	if (reference->qualifier && !own->sources)
		return thorough || all.is_whole ? fix_unknown_qualifier(mistake, reference, &all) : NULL;
	if (!name || (!thorough &&
				  (!own->is_whole || !own->sources || SystemAttributeByName(name) ||
				   (!reference->qualifier && sight_from(mistake, reference->scope, name).sources))))
		return NULL;

	near = sight_in_place_of(mistake, reference, *own);
	is_string = may_be_string(mistake, reference, &near);
	if ((fix = offer(reference, &all, nearest_columns(&near, name, UNLIKE_IN_CASE))) ||
		(fix = reference->qualifier || is_string ? NULL : offer_from_cte(mistake, reference)) ||
		(fix = reference->pairing < PAIRING_EQUAL || is_string
				   ? NULL
				   : fix_equality(mistake, reference, &near, &all)) ||
		(fix = offer(
			 reference, &all,
			 own_keys_for(mistake, reference, nearest_columns(&all, name, UNLIKE_IN_CASE)))) ||
		(fix = habit_fix(HABIT_WORD, name)))
		return fix;
	if (is_string)
		return psprintf("write a string in single quotes, %s, as double quotes name a column",
						quote_literal_cstr(name));
	if ((fix = offer_from_subquery(mistake, reference, own)) ||
		(fix = offer(reference, &all, nearest_columns(&near, name, UNLIKE_BY_ONE_SLIP))) ||
		(fix = offer(reference, &all, prefixed_columns(&near, reference))) ||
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
		if (strcmp(output_name(target), reference->column) == 0 ||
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
	if (!spellings || list_length(spellings) < 2 || (!thorough && !is_surely_ambiguous(reference)))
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

	return fields && list_length(fields) == 4 &&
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

	if (list_member_ptr(mistake->settled, reference) ||
		(is_repeat && reference->pairing != PAIRING_JOIN))
		return advised;
	fix = fix_reference(mistake, reference, thorough);
	mends_join = list_member_ptr(mistake->settled, reference);
	if (mends_join || !is_repeat)
		add_fix(mistake, fix);
	return fix && !mends_join ? lappend(advised, spelling) : advised;
}

static List *
advise_on_others(Mistake *mistake, bool in_joins, List *advised)
{
	ListCell *cell;

	foreach(cell, first_references(mistake->outline))
	{
		const Reference *reference = lfirst(cell);

		if (has_room_for_fix(mistake) && reference->column && reference->scope->sources &&
			(reference->join != NULL) == in_joins)
			advised = advise_on_reference(mistake, reference, false, advised);
	}
	return advised;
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

	/* FROM comes first, as the rest can use the relations that its fixes add. */
	advised = advise_on_others(mistake, true, advised);
	advise_on_using(mistake);
	advise_on_missing_sources(mistake);
	(void) advise_on_others(mistake, false, advised);
}
