/*
 * qualifiers.c
 *		Advice on qualifiers that name nothing in FROM.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "advice/offer.h"
#include "advice/spelling.h"
#include "advice/wording.h"
#include "base/text.h"
#include "diagnose/elsewhere.h"
#include "diagnose/fixes.h"
#include "diagnose/joins.h"
#include "diagnose/misnomers.h"
#include "diagnose/qualifiers.h"
#include "diagnose/sides.h"
#include "diagnose/subqueries.h"

/* Each search reads the whole list of allowed relations. */
#define MAX_SEARCHES 4

static const Source *
source_by_table_name(const Sight *all, const char *name)
{
	ListCell *cell;

	foreach(cell, all->sources)
	{
		const Source *source = lfirst(cell);

		if (source->name && strcmp(source->name->relname, name) == 0)
			return source;
	}
	return NULL;
}

/* The allowed relation that has the qualifier's name, or else the only one with the column. */
static Oid
relation_meant(Mistake *mistake, const Reference *reference, const Sight *all)
{
	List *relations = relations_named_like(mistake->policy, reference->qualifier);
	const char *name = list_length(relations) == 1 ? get_rel_name(linitial_oid(relations)) : NULL;

	if (name && strcmp(name, reference->qualifier) == 0)
		return exposure_of(mistake->policy, linitial_oid(relations)).is_indirect
				   ? InvalidOid
				   : linitial_oid(relations);
	if (!reference->column || !all->is_whole ||
		nearest_columns(all, reference->column, UNLIKE_BY_ONE_SLIP) ||
		offer_from_subquery(mistake, reference, all) || offer_from_cte(mistake, reference))
		return InvalidOid;
	relations = other_relations_with(mistake, reference);
	return list_length(relations) == 1 ? linitial_oid(relations) : InvalidOid;
}

static void
add_missing_source(Mistake *mistake, const Reference *reference, Oid relid)
{
	Scope *scope = reference->scope;
	char *name = get_rel_name(relid);
	Source *source = palloc(sizeof(Source));

	if (!name)
		return;
	*source = (Source){.scope = scope,
					   .position = list_length(scope->sources),
					   .alias = reference->qualifier,
					   .name = makeRangeVar(NULL, name, -1),
					   .relid = relid,
					   .is_missing = true,
					   .location = reference->location};
	source->name->alias = makeAlias(source->alias, NIL);
	scope->sources = lappend(scope->sources, source);
	mistake->outline->sources = lappend(mistake->outline->sources, source);
	forget_sights(mistake);
}

void
resolve_qualifiers(Mistake *mistake)
{
	int searches = 0;
	ListCell *cell;

	foreach(cell, first_references(mistake->outline))
	{
		Reference *reference = lfirst(cell);
		const Source *source;
		const char *fix;
		Sight all;

		if (!reference->qualifier || reference->scope->select->larg ||
			sight_from(mistake, reference->scope, reference->qualifier).sources)
			continue;
		all = sight_from(mistake, reference->scope, NULL);
		if (all.is_cut || (reference->column && is_no_column(mistake, reference, false, &fix)) ||
			fix_out_of_sight(mistake, reference))
			continue;
		if ((source = source_by_table_name(&all, reference->qualifier)) != NULL)
		{
			mistake->table_fixes =
				with_word(mistake->table_fixes, psprintf("refer to %s by its alias %s",
														 quote_identifier(reference->qualifier),
														 quote_identifier(source->alias)));
			reference->qualifier = source->alias;
		}
		else if (!cte_in_sight(reference->scope, reference->qualifier) &&
				 ++searches <= MAX_SEARCHES)
			add_missing_source(mistake, reference, relation_meant(mistake, reference, &all));
	}

	/* A forbidden relation may yet be changed for another. */
	forget_sights(mistake);
}

void
advise_on_missing_sources(Mistake *mistake)
{
	ListCell *cell;

	foreach(cell, first_references(mistake->outline))
	{
		const Reference *reference = lfirst(cell);
		const Source *source = source_named(mistake, reference);
		List *relations;

		if (!source || !source->is_missing || source->location != reference->location ||
			alias_of_added(mistake, source->scope, source->relid))
			continue;
		relations = list_make1_oid(source->relid);
		add_fix(mistake, psprintf("join %s in the FROM clause before using its columns%s",
								  aliased_name(source->relid, source->alias),
								  reference->join ? ", ahead of the ON that does"
												  : way_to_join(mistake, reference, &relations)));
	}
}

static bool
is_used_as_qualifier(const Outline *outline, const char *alias)
{
	ListCell *cell;

	foreach(cell, alias ? first_references(outline) : NIL)
		if (((Reference *) lfirst(cell))->qualifier &&
			strcmp(((Reference *) lfirst(cell))->qualifier, alias) == 0)
			return true;
	return false;
}

/* Where the query calls a source c, its o.id is another table's id. */
static bool
may_be_called(Mistake *mistake, const Source *source, const char *qualifier)
{
	const Scope *inner = scope_within(mistake->outline, source);

	return !is_used_as_qualifier(mistake->outline, source->alias) ||
		   unlikeness(qualifier, source->alias) <= MAX_UNLIKENESS ||
		   (source->name && unlikeness(qualifier, source->name->relname) <= MAX_UNLIKENESS) ||
		   (inner && sight_from(mistake, inner, qualifier).sources);
}

Sight
sight_for_qualifier(Mistake *mistake, const Reference *reference, Sight sight)
{
	List *alike = nearest_columns(&sight, reference->column, UNLIKE_IN_CASE);
	ListCell *cell;

	if (!alike || (sight.is_whole && !other_relations_with(mistake, reference)))
		return sight;
	sight.columns = NIL;
	foreach(cell, alike)
	{
		CHECK_FOR_INTERRUPTS();
		if (may_be_called(mistake, ((Visible *) lfirst(cell))->source, reference->qualifier))
			sight.columns = lappend(sight.columns, lfirst(cell));
	}
	return sight;
}

const char *
fix_qualifier(const Reference *reference, const Sight *all)
{
	const char *qualifier = quote_identifier(reference->qualifier);
	List *aliases = NIL;
	ListCell *cell;

	foreach(cell, all->sources)
		if (((Source *) lfirst(cell))->alias)
			aliases = lappend(
				aliases, unconstify(char *, quote_identifier(((Source *) lfirst(cell))->alias)));
	if (aliases)
		return psprintf("this FROM clause has no %s, so join it, or use %s", qualifier,
						join_words(aliases, "or", 200));
	return all->sources ? NULL
						: psprintf("give this SELECT a FROM clause that names %s", qualifier);
}
