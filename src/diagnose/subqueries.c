/*
 * subqueries.c
 *		Advice on names that another part of the query has, out of the reference's sight.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "advice/spelling.h"
#include "diagnose/misnomers.h"
#include "diagnose/subqueries.h"

#define MAX_SUBQUERIES_EXAMINED 32

/* The first of the scope's sources that has what the reference names; or NULL. */
static const Source *
source_meant(Mistake *mistake, const Scope *scope, const Reference *reference)
{
	const Visible *column;

	if (!reference->column)
		return NULL;
	column = column_in_sight(mistake, scope, reference->qualifier, reference->column);
	return column && column->source->scope == scope ? column->source : NULL;
}

/* Whether the subquery is on the right of a join that keeps its unmatched rows. */
static bool
cannot_be_lateral(const Source *subquery)
{
	ListCell *cell;

	foreach(cell, subquery->scope->joins)
	{
		const JoinClause *join = lfirst(cell);

		if (subquery->position >= join->middle && subquery->position < join->end &&
			(join->syntax->jointype == JOIN_RIGHT || join->syntax->jointype == JOIN_FULL))
			return true;
	}
	return false;
}

/* For a reference in a subquery in FROM, to one of that subquery's neighbours. */
static const char *
fix_not_lateral(Mistake *mistake, const Reference *reference)
{
	ListCell *cell;

	for (const Scope *inner = reference->scope; inner->outer; inner = inner->outer)
		foreach(cell, inner->outer->sources)
		{
			const Source *subquery = lfirst(cell);
			const Source *meant;

			CHECK_FOR_INTERRUPTS();
			if (subquery->select != inner->select || subquery->name || subquery->is_lateral)
				continue;
			meant = source_meant(mistake, inner->outer, reference);
			if (!meant || meant == subquery || cannot_be_lateral(subquery))
				continue;
			return psprintf("put LATERAL before the subquery that reads %s%s", as_typed(reference),
							meant->position < subquery->position
								? ""
								: psprintf(", and move that after %s", source_name(meant)));
		}
	return NULL;
}

const char *
fix_out_of_sight(Mistake *mistake, const Reference *reference)
{
	const Source *meant;

	if (!reference->qualifier ||
		!sight_from(mistake, reference->scope, reference->qualifier).sources)
		return fix_not_lateral(mistake, reference);

	/* A sketch's joins are too rough for this. */
	meant = reference->syntax ? source_meant(mistake, reference->scope, reference) : NULL;
	if (!meant || meant->is_missing || can_see(reference, meant))
		return NULL;
	if (meant->position < reference->join->first)
		return psprintf("write CROSS JOIN for the commas in FROM, or ON cannot see %s",
						quote_identifier(reference->qualifier));
	return psprintf("join %s before the ON that uses it", quote_identifier(reference->qualifier));
}

static bool
is_column_called(const Node *expression, const char *name)
{
	Node *last =
		IsA(expression, ColumnRef) ? llast(((const ColumnRef *) expression)->fields) : NULL;

	return last && IsA(last, String) && strcmp(strVal(last), name) == 0;
}

/* The alias under which the SELECT shows the column; or NULL. */
static const char *
alias_for_column(const SelectStmt *select, const char *name)
{
	ListCell *cell;

	foreach(cell, select->targetList)
	{
		CHECK_FOR_INTERRUPTS();
		if (is_column_called(lfirst_node(ResTarget, cell)->val, name))
			return lfirst_node(ResTarget, cell)->name;
	}
	return NULL;
}

/* Whether the SELECT would give the same rows with the column added. */
static bool
can_select(SelectStmt *select, const char *name)
{
	ListCell *cell;

	foreach(cell, select->groupClause)
	{
		CHECK_FOR_INTERRUPTS();
		if (is_column_called(lfirst(cell), name))
			return true;
	}
	return !select->larg && !select->groupClause &&
		   !(select->distinctClause && !linitial(select->distinctClause)) &&
		   !has_aggregate((Node *) select->targetList);
}

const char *
offer_from_subquery(Mistake *mistake, const Reference *reference, const Sight *sight)
{
	const char *name = reference->column;
	int examined = 0;
	ListCell *cell;

	/* In a join, the id inside is as a rule not the one that the other side has. */
	if (reference->pairing >= PAIRING_EQUAL && reference->qualifier && is_bare_id(name))
		return NULL;
	foreach(cell, sight->sources)
	{
		const Source *source = lfirst(cell);
		const Scope *inner = scope_within(mistake->outline, source);
		const Visible *inside;
		const char *alias;

		if (!inner)
			continue;
		if (++examined > MAX_SUBQUERIES_EXAMINED)
			break;
		inside = column_in_sight(mistake, inner, NULL, name);
		if (!inside || inside->is_exposed || inside->source->scope != inner)
			continue;
		if (!source->column_aliases && (alias = alias_for_column(inner->select, name)) != NULL)
			return psprintf("for %s write %s", as_typed(reference),
							quote_qualified_identifier(source->alias, alias));
		if (can_select(source->select, name))
			return psprintf("add %s to the select list of %s, and refer to it through that name",
							quote_identifier(name), source_name(source));
		return psprintf(
			"%s does not select %s, and adding it would change its rows, so aggregate it "
			"there or join its table outside",
			source_name(source), quote_identifier(name));
	}
	return NULL;
}

/* The first of the WITH queries that the scope could read, as Sources, innermost first. */
static List *
ctes_in_sight(const Scope *scope)
{
	List *ctes = NIL;
	ListCell *cell;

	for (const Scope *around = scope; around; around = around->outer)
	{
		CHECK_FOR_INTERRUPTS();
		foreach(cell, around->ctes)
		{
			if (list_length(ctes) == MAX_SUBQUERIES_EXAMINED ||
				is_inside(scope, ((Source *) lfirst(cell))->select))
				break;
			ctes = lappend(ctes, lfirst(cell));
		}
	}
	return ctes;
}

const Source *
cte_in_sight(const Scope *scope, const char *name)
{
	ListCell *cell;

	foreach(cell, ctes_in_sight(scope))
		if (goes_by(lfirst(cell), name))
			return lfirst(cell);
	return NULL;
}

static const char *
read_from_cte(const Reference *reference, const Source *cte, const char *column)
{
	return psprintf("for %s, join the WITH query %s, or write (SELECT %s FROM %s)",
					as_typed(reference), source_name(cte), column, source_name(cte));
}

const char *
offer_from_cte(Mistake *mistake, const Reference *reference)
{
	const Scope *scope = reference->scope;
	const char *name = reference->qualifier ? reference->qualifier : reference->column;
	const Source *cte = sight_from(mistake, scope, name).sources ? NULL : cte_in_sight(scope, name);
	ListCell *cell;

	if (cte && reference->qualifier)
		return psprintf("join the WITH query %s in the FROM clause before using its columns",
						source_name(cte));
	if (cte)
	{
		List *columns = sight_of(mistake, cte).columns;

		return read_from_cte(reference, cte,
							 list_length(columns) == 1 ? visible_spelling(linitial(columns), false)
													   : "...");
	}
	foreach(cell, reference->column && !reference->qualifier ? ctes_in_sight(scope) : NIL)
	{
		Sight own = sight_of(mistake, lfirst(cell));
		List *columns = nearest_columns(&own, name, UNLIKE_NOT_AT_ALL);

		if (columns && !((Visible *) linitial(columns))->is_exposed)
			return read_from_cte(reference, lfirst(cell), quote_identifier(name));
	}
	return NULL;
}
