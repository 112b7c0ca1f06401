/*
 * replacement.c
 *		What else must change when a query reads one relation in place of another.
 */
#include "postgres.h"

#include "access/transam.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "advice/offer.h"
#include "advice/replacement.h"
#include "advice/wording.h"
#include "base/text.h"

#define MAX_SOURCES_EXAMINED 8
#define MAX_LIST_BYTES 200

const ResTarget *
output_named_by(const Reference *reference)
{
	const SelectStmt *select = reference->scope->select;
	ListCell *cell;

	while (select->larg)
		select = select->larg;
	foreach(cell, reference->qualifier ? NIL : select->targetList)
	{
		const ResTarget *target = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (target != reference->item && target->name &&
			strcmp(target->name, reference->column) == 0)
			return target;
	}
	return NULL;
}

bool
is_directed_at(const Reference *reference, const Source *source)
{
	ListCell *cell;

	if (!reference->qualifier)
		return reference->scope == source->scope && reference->column &&
			   !(reference->clause == CLAUSE_ORDER && output_named_by(reference));
	if (!goes_by(source, reference->qualifier))
		return false;
	for (const Scope *scope = reference->scope; scope; scope = scope->outer)
		foreach(cell, scope->sources)
		{
			CHECK_FOR_INTERRUPTS();
			if (goes_by(lfirst(cell), reference->qualifier))
				return lfirst(cell) == source;
		}
	return false;
}

/* Whether columns are qualified by the name of a source that has no alias. */
static bool
name_is_in_use(const Outline *outline, const Source *source)
{
	ListCell *cell;

	foreach(cell, source->name->alias ? NIL : first_references(outline))
		if (((Reference *) lfirst(cell))->qualifier && is_directed_at(lfirst(cell), source))
			return true;
	return false;
}

const char *
rename_source(const Outline *outline, Source *source, const char *name)
{
	if (!name || !goes_by(source, source->name->relname) || goes_by(source, name))
		return "";
	if (name_is_in_use(outline, source))
		return psprintf(", with the alias %s", quote_identifier(source->alias));
	if (!source->name->alias)
		source->alias = name;
	return "";
}

/* Whether the scope's own FROM clause may have the column. */
static bool
may_supply(const Scope *scope, const char *name)
{
	ListCell *cell;

	foreach(cell, scope->sources)
	{
		const Source *source = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (!OidIsValid(source->relid) || source->column_aliases ||
			get_attnum(source->relid, name) > 0)
			return true;
	}
	return false;
}

/* Whether the select list of the source's scope has a "*" that takes it in. */
static bool
is_under_star(const Source *source)
{
	ListCell *cell;

	foreach(cell, source->scope->select->targetList)
	{
		const Node *value = lfirst_node(ResTarget, cell)->val;
		List *fields = IsA(value, ColumnRef) ? ((const ColumnRef *) value)->fields : NIL;

		CHECK_FOR_INTERRUPTS();
		if (fields && IsA(llast(fields), A_Star) &&
			(!qualifier_in(fields) || goes_by(source, qualifier_in(fields))))
			return true;
	}
	return false;
}

/* The source, and the first subqueries and CTEs that pass on all its columns. */
static List *
sources_showing(const Outline *outline, const Source *source)
{
	List *sources = list_make1(unconstify(Source *, source));
	ListCell *cell;

	for (int i = 0; i < list_length(sources); i++)
	{
		const Source *inner = list_nth(sources, i);

		foreach(cell, is_under_star(inner) ? outline->sources : NIL)
		{
			const Source *outer = lfirst(cell);

			CHECK_FOR_INTERRUPTS();
			if (outer->select == inner->scope->select && !outer->column_aliases &&
				list_length(sources) < MAX_SOURCES_EXAMINED)
				sources = list_append_unique_ptr(sources, lfirst(cell));
		}
	}
	return sources;
}

/* As is_directed_at(), for any of the Sources, and from a subquery too. */
static bool
reaches(const Reference *reference, List *sources)
{
	ListCell *cell;

	foreach(cell, sources)
	{
		const Source *source = lfirst(cell);
		const Scope *scope = reference->scope;

		if (is_directed_at(reference, source))
			return true;
		while (!reference->qualifier && scope && scope != source->scope &&
			   !may_supply(scope, reference->column))
			scope = scope->outer;
		if (scope == source->scope && scope != reference->scope && !output_named_by(reference))
			return true;
	}
	return false;
}

/* Whether the source has the column and the replacement does not. */
static bool
is_lost(Policy *policy, const Source *source, Oid replacement, const char *name)
{
	AttrNumber there = get_attnum(replacement, name);

	return get_attnum(source->relid, name) > 0 &&
		   (there == InvalidAttrNumber ||
			list_member_int(relation_verdict(policy, replacement)->denied_columns, there));
}

/* The names that USING and NATURAL join the source by, or may. */
static List *
merged_names(Policy *policy, const Source *source)
{
	List *names = NIL;
	ListCell *cell;
	ListCell *item;

	foreach(cell, source->scope->joins)
	{
		const JoinClause *join = lfirst(cell);
		bool is_on_left = source->position < join->middle;
		const Source *other =
			list_nth(source->scope->sources, is_on_left ? join->middle : join->first);

		CHECK_FOR_INTERRUPTS();
		if (!is_in_join(source, join))
			continue;
		foreach(item, join->syntax->usingClause)
			names = lappend(names, strVal(lfirst(item)));
		foreach(item, join->syntax->isNatural ? usable_columns(policy, other->relid) : NIL)
			names = lappend(names, ((Column *) lfirst(item))->name);
	}
	return names;
}

/* Adds to the replacement's references, and to the List of quoted names that it returns. */
static List *
find_lacking(Policy *policy, const Outline *outline, const Source *source, Replacement *replacement,
			 List *names)
{
	List *sources = sources_showing(outline, source);
	ListCell *cell;

	foreach(cell, first_references(outline))
	{
		const Reference *reference = lfirst(cell);

		if (!reference->column || !is_lost(policy, source, replacement->relid, reference->column) ||
			!reaches(reference, sources))
			continue;
		replacement->lacking = lappend(replacement->lacking, lfirst(cell));
		names = with_word(names, quote_identifier(reference->column));
	}
	foreach(cell, merged_names(policy, source))
	{
		CHECK_FOR_INTERRUPTS();
		if (is_lost(policy, source, replacement->relid, lfirst(cell)))
			names = with_word(names, quote_identifier(lfirst(cell)));
	}
	return names;
}

static const char *
what_is_lacking(Policy *policy, Oid relid, List *lacking)
{
	List *present = NIL;
	ListCell *cell;

	if (!lacking)
		return "";
	foreach(cell, columns_to_offer(policy, relid))
		present = with_word(present, quote_identifier(((Column *) lfirst(cell))->name));
	return psprintf("; it lacks %s, and has %s%s", join_words(lacking, "and", MAX_LIST_BYTES),
					present ? "only " : "no column", join_words(present, "and", MAX_LIST_BYTES));
}

static const char *
filters_needed(Policy *policy, Oid relid)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, relation_verdict(policy, relid)->filter_columns)
		names = with_word(
			names, quote_identifier(get_attname(relid, (AttrNumber) lfirst_int(cell), false)));
	return names ? psprintf(", with a filter on %s", join_words(names, "and", MAX_LIST_BYTES)) : "";
}

Replacement
explain_replacement(Policy *policy, const Outline *outline, Problem *problem)
{
	Replacement replacement = {InvalidOid};
	const char *alias = "";
	int examined = 0;
	List *lacking = NIL;
	List *others;
	ListCell *cell;

	if (problem->code != PROBLEM_RELATION_NOT_ALLOWED || problem->relid < FirstNormalObjectId ||
		relation_verdict(policy, problem->relid)->access != RELATION_FORBIDDEN)
		return replacement;
	others = relations_in_place_of(policy, relation_verdict(policy, problem->relid));
	if (list_length(others) == 1)
		replacement.relid = linitial_oid(others);

	foreach(cell, outline->sources)
	{
		Source *source = lfirst(cell);
		const char *kept;

		CHECK_FOR_INTERRUPTS();
		if (source->relid != problem->relid || ++examined > MAX_SOURCES_EXAMINED)
			continue;
		if (OidIsValid(replacement.relid) && !source->column_aliases)
			lacking = find_lacking(policy, outline, source, &replacement, lacking);
		kept = rename_source(outline, source, others ? get_rel_name(linitial_oid(others)) : NULL);
		alias = *alias ? alias : kept;
	}
	problem->fix =
		psprintf("%s%s%s%s", problem->fix, alias,
				 OidIsValid(replacement.relid) ? filters_needed(policy, replacement.relid) : "",
				 what_is_lacking(policy, replacement.relid, lacking));
	return replacement;
}
