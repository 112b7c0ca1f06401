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
#include "advice/replacement.h"
#include "advice/spelling.h"
#include "advice/wording.h"
#include "base/name_map.h"
#include "diagnose/habits.h"
#include "diagnose/tables.h"

/* Each search reads the whole list of allowed relations. */
#define MAX_SEARCHES 8
#define MAX_SOURCES_EXAMINED 64
#define MAX_CTES_EXAMINED 200

static bool
lies_within(const Scope *scope, const void *select)
{
	while (scope && scope->select != select)
		scope = scope->outer;
	return scope != NULL;
}

/* Whether the CTE belongs to the WITH of this scope, or of one around it. */
static bool
is_defined_around(const Scope *scope, const CommonTableExpr *cte)
{
	for (; scope; scope = scope->outer)
		if (scope->select->withClause && list_member_ptr(scope->select->withClause->ctes, cte))
			return true;
	return false;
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
		if (lies_within(source->scope, select))
		{
			if (distance == UNLIKE_NOT_AT_ALL && distance < rival && !source->name->schemaname &&
				select->op == SETOP_UNION && lies_within(source->scope, select->rarg))
				return cte;
		}
		else if (distance < rival)
		{
			nearest = cte;
			rival = distance;
		}
	}
	return nearest;
}

static const char *
use_cte(Source *source, const CommonTableExpr *cte)
{
	const char *typed = quote_qualified_identifier(source->name->schemaname, source->name->relname);
	const char *name = quote_identifier(cte->ctename);
	const char *respelling =
		strcmp(typed, name) == 0
			? ""
			: psprintf("for %s write %s, which is the query's own", typed, name);
	const char *move = "";

	source->select = (SelectStmt *) cte->ctequery;
	if (!source->column_aliases)
		source->column_aliases = cte->aliascolnames;

	if (lies_within(source->scope, cte->ctequery))
		return psprintf("write WITH RECURSIVE, as %s reads itself", name);
	if (!is_defined_around(source->scope, cte))
		move = psprintf("define %s in a WITH at the start of the whole query", name);
	else if (cte->location > source->location)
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
		if (!goes_by(other, source->name->relname) || lies_within(source->scope, other->select))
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

/* "alike" are the allowed relations that are spelled most like it. */
static const char *
resolve(const Mistake *mistake, Source *source, List *alike)
{
	const char *typed = quote_qualified_identifier(source->name->schemaname, source->name->relname);
	const char *nearest = alike ? get_rel_name(linitial_oid(alike)) : NULL;
	int distance = nearest ? unlikeness(source->name->relname, nearest) : MAX_UNLIKENESS + 1;
	const CommonTableExpr *cte = nearest_cte(mistake->outline, source, distance);
	const char *fix;

	if (cte)
		return use_cte(source, cte);
	if (distance > UNLIKE_IN_CASE && ((fix = fix_alias_as_table(mistake->outline, source)) ||
									  (fix = habit_fix(HABIT_RELATION, typed))))
		return fix;
	if (source->location < 0 && distance > UNLIKE_BY_ONE_SLIP)
		return NULL;

	alike = fittest(mistake, source, alike);
	if (list_length(alike) == 1)
		source->relid = linitial_oid(alike);
	return psprintf("for %s, %s%s", typed, offer_relations(mistake->policy, alike),
					alias_to_keep(mistake->outline, source, alike));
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
