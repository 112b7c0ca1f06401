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

const char *
alias_to_keep(const Outline *outline, const Source *source, List *replacements)
{
	const char *name = replacements ? get_rel_name(linitial_oid(replacements)) : NULL;
	ListCell *cell;

	if (!name || strcmp(source->name->relname, name) == 0 ||
		!goes_by(source, source->name->relname) || source->name->alias)
		return "";
	foreach(cell, first_references(outline))
		if (((Reference *) lfirst(cell))->qualifier && is_directed_at(lfirst(cell), source))
			return psprintf(", with the alias %s", quote_identifier(source->alias));
	return "";
}

/* The references to columns that the source has and the replacement does not. */
static List *
lacking_references(Policy *policy, const Outline *outline, const Source *source, Oid replacement)
{
	const RelationVerdict *verdict = relation_verdict(policy, replacement);
	List *lacking = NIL;
	ListCell *cell;

	foreach(cell, source->column_aliases ? NIL : first_references(outline))
	{
		const Reference *reference = lfirst(cell);
		AttrNumber there;

		if (!reference->column || !is_directed_at(reference, source) ||
			get_attnum(source->relid, reference->column) <= 0)
			continue;
		there = get_attnum(replacement, reference->column);
		if (there == InvalidAttrNumber || list_member_int(verdict->denied_columns, there))
			lacking = lappend(lacking, lfirst(cell));
	}
	return lacking;
}

static const char *
what_is_lacking(Policy *policy, const Replacement *replacement)
{
	List *lacking = NIL;
	List *present = NIL;
	ListCell *cell;

	if (!replacement->lacking)
		return "";
	foreach(cell, replacement->lacking)
		lacking = with_word(lacking, quote_identifier(((Reference *) lfirst(cell))->column));
	foreach(cell, columns_to_offer(policy, replacement->relid))
		present = with_word(present, quote_identifier(((Column *) lfirst(cell))->name));
	return psprintf("; it lacks %s, and has %s%s",
					join_words(lacking, "and", MAX_LIST_BYTES), present ? "only " : "no column",
					join_words(present, "and", MAX_LIST_BYTES));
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
		const Source *source = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (source->relid != problem->relid || ++examined > MAX_SOURCES_EXAMINED)
			continue;
		if (!*alias)
			alias = alias_to_keep(outline, source, others);
		if (OidIsValid(replacement.relid))
			replacement.lacking = list_concat(
				replacement.lacking, lacking_references(policy, outline, source, replacement.relid));
	}
	problem->fix =
		psprintf("%s%s%s%s", problem->fix, alias,
				 OidIsValid(replacement.relid) ? filters_needed(policy, replacement.relid) : "",
				 what_is_lacking(policy, &replacement));
	return replacement;
}
