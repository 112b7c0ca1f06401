/*
 * tables.c
 *		Advice on the names in FROM that do not exist.
 *
 * Such a name may be meant for one of the query's own CTEs or aliases, for another
 * database's catalog, or for an allowed relation.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "advice/offer.h"
#include "advice/paths.h"
#include "advice/replacement.h"
#include "advice/spelling.h"
#include "advice/wording.h"
#include "base/name_map.h"
#include "base/text.h"
#include "diagnose/habits.h"
#include "diagnose/tables.h"

/* Each search reads the whole list of allowed relations. */
#define MAX_SEARCHES 8
#define MAX_SOURCES_EXAMINED 64
#define MAX_CTES_EXAMINED 200

/* The CTE's WITH, if it is that of this scope or of one around it; else NULL. */
static const WithClause *
with_around(const Scope *scope, const CommonTableExpr *cte)
{
	for (; scope; scope = scope->outer)
		if (scope->select->withClause && list_member_ptr(scope->select->withClause->ctes, cte))
			return scope->select->withClause;
	return NULL;
}

/* The CTE that is spelled most like the source, if it is less unlike than "rival"; else NULL. */
static const CommonTableExpr *
nearest_cte(const Outline *outline, const Source *source, int rival)
{
	const CommonTableExpr *nearest = NULL;
	ListCell *cell;

	foreach(cell, outline->ctes)
	{
		const CommonTableExpr *cte = lfirst(cell);
		const SelectStmt *select = (const SelectStmt *) cte->ctequery;
		int distance = unlikeness(source->name->relname, cte->ctename);

		if (foreach_current_index(cell) == MAX_CTES_EXAMINED)
			break;
		if (!IsA(select, SelectStmt))
			continue;

		/* Only the later half of a UNION can read its own CTE. */
		if (is_inside(source->scope, select))
		{
			if (distance <= UNLIKE_BY_ONE_SLIP && distance < rival && !source->name->schemaname &&
				select->op == SETOP_UNION && is_inside(source->scope, select->rarg))
				return cte;
		}
		/* A later one is often made from this one, and named after what this one reads. */
		else if (distance < rival &&
				 (cte->location < source->location || distance <= UNLIKE_BY_ONE_SLIP))
		{
			nearest = cte;
			rival = distance;
		}
	}
	return nearest;
}

static const char *
use_cte(const Outline *outline, Source *source, const CommonTableExpr *cte)
{
	const char *typed = quote_qualified_identifier(source->name->schemaname, source->name->relname);
	const char *name = quote_identifier(cte->ctename);
	const char *respelling = strcmp(typed, name) == 0
								 ? ""
								 : psprintf("for %s write %s, which is the query's own%s", typed,
											name, rename_source(outline, source, cte->ctename));
	const WithClause *with = with_around(source->scope, cte);
	const char *move = "";

	source->select = (SelectStmt *) cte->ctequery;
	if (!source->column_aliases)
		source->column_aliases = cte->aliascolnames;

	if (!with)
		move = psprintf("define %s in a WITH at the start of the whole query", name);
	else if (!with->recursive && is_inside(source->scope, cte->ctequery))
		move = psprintf("write WITH RECURSIVE, as %s reads itself", name);
	else if (!with->recursive && cte->location > source->location)
		move = psprintf("in WITH, define %s before the queries that read it", name);
	if (!*respelling && !*move)
		return NULL;
	return psprintf("%s%s%s", respelling, *respelling && *move ? ", and " : "", move);
}

/* For FROM (SELECT ...) t WHERE x = (SELECT max(x) FROM t). */
static const char *
fix_alias_as_table(const Outline *outline, const Source *source)
{
	const char *name = quote_identifier(source->name->relname);
	ListCell *cell;

	foreach(cell, source->name->schemaname ? NIL : outline->sources)
	{
		const Source *other = lfirst(cell);

		if (foreach_current_index(cell) == MAX_SOURCES_EXAMINED)
			break;
		if (!goes_by(other, source->name->relname) || is_inside(source->scope, other->select))
			continue;
		if (other->select && !other->name)
			return psprintf("%s is only a subquery's alias, so to read it again define it first, "
							"as WITH %s AS (...)",
							name, name);
		if (other->name && strcmp(other->name->relname, source->name->relname) != 0)
			return psprintf(
				"%s is only an alias, so to read that again write FROM %s", name,
				quote_qualified_identifier(other->name->schemaname, other->name->relname));
	}
	return NULL;
}

/* How well a relation fits: by the columns that the query asks of the source, then by schema. */
static int
fitness(const Mistake *mistake, const Source *source, Oid relid)
{
	const char *schema = get_namespace_name(get_rel_namespace(relid));
	List *columns = columns_to_offer(mistake->policy, relid);
	int found = 0;
	ListCell *reference;
	ListCell *cell;

	foreach(reference, first_references(mistake->outline))
	{
		const char *name = ((Reference *) lfirst(reference))->column;

		CHECK_FOR_INTERRUPTS();
		foreach(cell, name && is_directed_at(lfirst(reference), source) ? columns : NIL)
			found += same_letters(name, ((Column *) lfirst(cell))->name);
	}
	return 2 * found +
		   (schema && source->name->schemaname && same_letters(source->name->schemaname, schema));
}

static List *
fittest(const Mistake *mistake, const Source *source, List *relations)
{
	List *best = NIL;
	int best_fitness = 0;
	ListCell *cell;

	if (list_length(relations) < 2)
		return relations;
	foreach(cell, relations)
	{
		int own = fitness(mistake, source, lfirst_oid(cell));

		if (own >= best_fitness)
			best = lappend_oid(own > best_fitness ? NIL : best, lfirst_oid(cell));
		best_fitness = Max(best_fitness, own);
	}
	return best;
}

/* For a table that the model has invented to link two others, as product_categories. */
static const char *
fix_invented_link(const Mistake *mistake, const Source *source, const char *typed, Oid alike)
{
	List *before = NIL;
	List *after = NIL;
	const char *keys;
	ListCell *cell;

	foreach(cell, list_truncate(list_copy(source->scope->sources), MAX_SOURCES_EXAMINED))
	{
		const Source *other = lfirst(cell);
		List **side = other->position < source->position ? &before : &after;

		*side = lappend_oid(*side, other->relid);
	}
	if (!list_member_oid(before, alike) && !list_member_oid(after, alike))
		return NULL;
	keys = keys_between(mistake->policy, before, after);
	return keys ? psprintf("there is no %s, so join the other tables by the foreign keys, %s",
						   typed, keys)
				: psprintf("there is no %s, so %s", typed, offer_relations(mistake->policy, NIL));
}

/* The fix that the denied relation would have got, had the source spelled it right. */
static const char *
use_substitute(Mistake *mistake, Source *source, Oid denied)
{
	Problem refusal = {.code = PROBLEM_RELATION_NOT_ALLOWED, .relid = denied};
	Replacement replacement;

	source->relid = denied;
	refusal.fix = advise_other_relation(mistake->policy, relation_verdict(mistake->policy, denied));
	replacement = explain_replacement(mistake->policy, mistake->outline, &refusal);
	source->relid = replacement.relid;
	mistake->settled = list_concat(mistake->settled, replacement.lacking);
	return refusal.fix;
}

/* "alike" are the allowed relations that are spelled most like it. */
static const char *
resolve(Mistake *mistake, Source *source, List *alike)
{
	const char *typed = quote_qualified_identifier(source->name->schemaname, source->name->relname);
	const char *nearest = alike ? get_rel_name(linitial_oid(alike)) : NULL;
	int distance = nearest ? unlikeness(source->name->relname, nearest) : MAX_UNLIKENESS + 1;
	const CommonTableExpr *cte = nearest_cte(mistake->outline, source, distance);
	Oid denied;
	const char *fix;

	if (cte)
		return use_cte(mistake->outline, source, cte);
	if (distance > UNLIKE_IN_CASE && ((fix = fix_alias_as_table(mistake->outline, source)) ||
									  (fix = habit_fix(HABIT_RELATION, typed))))
		return fix;
	if (source->location < 0 && distance > UNLIKE_BY_ONE_SLIP)
		return NULL;

	denied = replaced_named_like(mistake->policy, source->name->relname,
								 Min(distance - 1, UNLIKE_BY_ONE_SLIP));
	if (OidIsValid(denied))
		return psprintf("for %s, %s", typed, use_substitute(mistake, source, denied));
	if (alike && distance > UNLIKE_BY_SLIPS &&
		(fix = fix_invented_link(mistake, source, typed, linitial_oid(alike))) != NULL)
		return fix;

	alike = fittest(mistake, source, alike);
	if (list_length(alike) == 1)
		source->relid = linitial_oid(alike);
	return psprintf(
		"for %s, %s%s", typed, offer_relations(mistake->policy, alike),
		rename_source(mistake->outline, source, alike ? get_rel_name(linitial_oid(alike)) : NULL));
}

List *
resolve_unknown_tables(Mistake *mistake)
{
	NameMap *searched = NULL;
	List *fixes = NIL;
	int searches = 0;
	int examined = 0;
	ListCell *cell;

	foreach(cell, mistake->outline->sources)
	{
		Source *source = lfirst(cell);
		const char *fix;
		void **alike;

		CHECK_FOR_INTERRUPTS();
		if (!source->name || source->select || OidIsValid(source->relid))
			continue;
		alike = name_map_slot(&searched, NULL, source->name->relname);
		if (++examined > MAX_SOURCES_EXAMINED || (!*alike && ++searches > MAX_SEARCHES))
			break;
		if (!*alike)
			*alike = relations_named_like(mistake->policy, source->name->relname);
		if ((fix = resolve(mistake, source, *alike)) != NULL)
			fixes = with_word(fixes, fix);
	}
	return fixes;
}
