/*
 * visible.c
 *		Works out from the raw tree which columns a reference could mean.
 *
 * This follows SQL's scoping loosely, and says so when it cannot be sure.  A
 * forbidden relation shows no columns.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parser/parse_target.h"
#include "utils/builtins.h"

#include "advice/visible.h"

/* How many subqueries deep a "*" is followed.  This also ends a recursive CTE. */
#define MAX_STAR_DEPTH 3

const Scope *
scope_within(const Mistake *mistake, const Source *source)
{
	const SelectStmt *select = source->select;
	ListCell *cell;

	while (select && select->larg)
		select = select->larg;
	foreach(cell, mistake->outline->scopes)
		if (((Scope *) lfirst(cell))->select == select)
			return lfirst(cell);
	return NULL;
}

static List *column_names(const Mistake *mistake, const Source *source, int depth, bool *is_whole);

static List *
output_names(const Mistake *mistake, const Scope *scope, int depth, bool *is_whole)
{
	List *names = NIL;
	ListCell *cell;
	ListCell *inner;

	*is_whole &= scope->select->valuesLists == NIL;
	foreach(cell, scope->select->targetList)
	{
		ResTarget *target = lfirst(cell);
		List *fields = IsA(target->val, ColumnRef) ? ((ColumnRef *) target->val)->fields : NIL;

		*is_whole &= !IsA(target->val, A_Indirection);
		if (!fields || !IsA(llast(fields), A_Star))
			names = lappend(names, target->name ? target->name : FigureColname(target->val));
		else
			foreach(inner, scope->sources)
			{
				const Source *source = lfirst(inner);

				if (list_length(fields) == 1 ||
					(source->alias &&
					 strcmp(source->alias, strVal(list_nth(fields, list_length(fields) - 2))) == 0))
					names = list_concat(names, column_names(mistake, source, depth + 1, is_whole));
			}
	}
	return names;
}

/* An alias goes by position, in which the denied columns count too. */
static List *
relation_column_names(Policy *policy, const Source *source)
{
	List *denied = relation_verdict(policy, source->relid)->denied_columns;
	List *names = NIL;
	ListCell *cell;
	ListCell *other;

	foreach(cell, usable_columns(policy, source->relid))
	{
		const Column *column = lfirst(cell);
		int position = foreach_current_index(cell);

		foreach(other, denied)
			position += lfirst_int(other) > 0 && lfirst_int(other) < column->number;
		names = lappend(names, position < list_length(source->column_aliases)
								   ? strVal(list_nth(source->column_aliases, position))
								   : column->name);
	}
	return names;
}

static List *
column_names(const Mistake *mistake, const Source *source, int depth, bool *is_whole)
{
	const Scope *inner = depth <= MAX_STAR_DEPTH ? scope_within(mistake, source) : NULL;
	List *names = NIL;
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	if (inner)
		names = output_names(mistake, inner, depth, is_whole);
	else if (OidIsValid(source->relid))
		names = relation_column_names(mistake->policy, source);
	*is_whole &= names != NIL;

	foreach(cell, OidIsValid(source->relid) ? NIL : source->column_aliases)
		if (foreach_current_index(cell) < list_length(names))
			lfirst(list_nth_cell(names, foreach_current_index(cell))) = strVal(lfirst(cell));
		else
			names = lappend(names, strVal(lfirst(cell)));
	return names;
}

/* A CTE, or a subquery in FROM, cannot see the FROM clause of the query that it belongs to. */
static bool
is_hidden_from(const Scope *scope, const SelectStmt *inside)
{
	ListCell *cell;

	foreach(cell, scope->select->withClause ? scope->select->withClause->ctes : NIL)
		if (lfirst_node(CommonTableExpr, cell)->ctequery == (const Node *) inside)
			return true;
	foreach(cell, scope->sources)
		if (((Source *) lfirst(cell))->select == inside)
			return !((Source *) lfirst(cell))->is_lateral;
	return false;
}

Sight
sight_from(const Mistake *mistake, const Scope *scope, const char *qualifier)
{
	Sight sight = {.is_whole = true};
	const SelectStmt *inside = NULL;
	ListCell *cell;
	ListCell *name;

	for (; scope && !(qualifier && sight.sources); inside = scope->select, scope = scope->outer)
	{
		if (inside && is_hidden_from(scope, inside))
			continue;
		foreach(cell, scope->sources)
		{
			const Source *source = lfirst(cell);

			if ((inside && source->select == inside) ||
				(qualifier && (!source->alias || strcmp(source->alias, qualifier) != 0)))
				continue;
			sight.sources = lappend(sight.sources, lfirst(cell));
			foreach(name, column_names(mistake, source, 0, &sight.is_whole))
			{
				Visible *column = palloc(sizeof(Visible));

				*column = (Visible){source, lfirst(name)};
				sight.columns = lappend(sight.columns, column);
			}
		}
	}
	return sight;
}

char *
visible_spelling(const Visible *column, bool qualified)
{
	return quote_qualified_identifier(qualified ? column->source->alias : NULL, column->name);
}

const char *
source_name(const Source *source)
{
	if (OidIsValid(source->relid))
		return relation_display_name(source->relid);
	return source->alias ? quote_identifier(source->alias) : "the subquery";
}
