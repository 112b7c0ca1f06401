/*
 * visible.c
 *		Works out from the raw tree which columns a reference could mean.
 *
 * This follows SQL's scoping loosely, and says so when it cannot be sure.  A
 * forbidden relation shows no columns.
 *
 * A few nested "*" can stand for millions of columns.  So each list is made once,
 * and all of them come out of one allowance.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "advice/offer.h"
#include "advice/spelling.h"
#include "diagnose/visible.h"

/* How many subqueries deep a "*" is followed. */
#define MAX_STAR_DEPTH 16

/* The most columns and sources in one Sight, and the allowance for all of one error's lists. */
#define MAX_IN_SIGHT 8000
#define MAX_IN_ALL 64000

/* The columns of a source or of a SELECT. */
typedef struct Columns
{
	List *list; /* of Visible */
	bool is_whole;
} Columns;

/* Charges for this many columns.  Once the allowance is spent, it always returns false. */
static bool
afford(Mistake *mistake, int count)
{
	CHECK_FOR_INTERRUPTS();
	mistake->columns_made = Min(mistake->columns_made + count, MAX_IN_ALL + 1);
	return mistake->columns_made <= MAX_IN_ALL;
}

static void
add_column(Columns *columns, const Source *source, const char *name, Oid type, bool is_exposed)
{
	Visible *column = palloc(sizeof(Visible));

	*column = (Visible){source, name, type, is_exposed};
	columns->list = lappend(columns->list, column);
}

/*
 * Sets *columns to the owner's entry in the cache, and returns true if that is new
 * and must be filled in.  Until then it is empty, so a recursive CTE finds an end.
 */
static bool
remember(Mistake *mistake, const void *owner, const char *kind, Columns **columns)
{
	void **slot = name_map_slot(&mistake->columns, owner, kind);
	bool is_new = *slot == NULL;

	if (is_new)
		*slot = palloc0(sizeof(Columns));
	*columns = *slot;
	return is_new;
}

static const Columns *source_columns(Mistake *mistake, const Source *source, int depth);

static void
expand_star(Mistake *mistake, const Scope *scope, List *fields, int depth, Columns *columns)
{
	const char *qualifier = qualifier_in(fields);
	ListCell *cell;

	foreach(cell, afford(mistake, list_length(scope->sources)) ? scope->sources : NIL)
	{
		const Source *source = lfirst(cell);
		const Columns *part;

		if (qualifier && !goes_by(source, qualifier))
			continue;
		part = source_columns(mistake, source, depth + 1);
		columns->is_whole &= part->is_whole;
		if (afford(mistake, list_length(part->list)))
			columns->list = list_concat(columns->list, part->list);
	}
}

/* The column of the scope's own sources that a plain name in its select list means, or NULL. */
static const Visible *
column_shown(Mistake *mistake, const Scope *scope, List *fields, int depth)
{
	const char *qualifier = qualifier_in(fields);
	ListCell *source;
	ListCell *cell;

	foreach(source, afford(mistake, list_length(scope->sources)) ? scope->sources : NIL)
	{
		if (qualifier && !goes_by(lfirst(source), qualifier))
			continue;
		CHECK_FOR_INTERRUPTS();
		foreach(cell, source_columns(mistake, lfirst(source), depth + 1)->list)
			if (strcmp(((Visible *) lfirst(cell))->name, strVal(llast(fields))) == 0)
				return lfirst(cell);
	}
	return NULL;
}

static const Columns *
select_columns(Mistake *mistake, const Scope *scope, int depth)
{
	Columns found = {NIL, scope->select->valuesLists == NIL};
	Columns *columns;
	ListCell *cell;

	if (!remember(mistake, scope, "select", &columns))
		return columns;
	foreach(cell, scope->select->targetList)
	{
		ResTarget *target = lfirst(cell);
		List *fields = IsA(target->val, ColumnRef) ? ((ColumnRef *) target->val)->fields : NIL;

		found.is_whole &= !IsA(target->val, A_Indirection);
		if (fields && IsA(llast(fields), A_Star))
			expand_star(mistake, scope, fields, depth, &found);
		else if (afford(mistake, 1))
		{
			const Visible *shown = fields ? column_shown(mistake, scope, fields, depth) : NULL;

			add_column(&found, NULL, output_name(target), shown ? shown->type : InvalidOid, false);
		}
	}
	*columns = found;
	return columns;
}

/* Column aliases go by position, and the denied columns, though left out, take up positions. */
static void
add_relation_columns(Mistake *mistake, const Source *source, Columns *columns)
{
	const RelationVerdict *verdict = relation_verdict(mistake->policy, source->relid);
	List *usable = usable_columns(mistake->policy, source->relid);
	void **known = name_map_slot(&mistake->columns, verdict, "exposure");
	Exposure *exposure = *known;
	int denied_seen = 0;
	int hidden = 0;
	ListCell *cell;

	if (!exposure && usable)
	{
		exposure = *known = palloc(sizeof(Exposure));
		*exposure = exposure_of(mistake->policy, source->relid);
	}
	foreach(cell, afford(mistake, list_length(usable)) ? usable : NIL)
	{
		const Column *column = lfirst(cell);
		int position;

		while (denied_seen < list_length(verdict->denied_columns) &&
			   list_nth_int(verdict->denied_columns, denied_seen) < column->number)
			hidden += list_nth_int(verdict->denied_columns, denied_seen++) > 0;
		position = foreach_current_index(cell) + hidden;
		add_column(columns, source,
				   position < list_length(source->column_aliases)
					   ? strVal(list_nth(source->column_aliases, position))
					   : column->name,
				   column->type, column_is_exposed(exposure, column->name));
	}
	columns->is_whole = true;
}

static void
add_other_columns(Mistake *mistake, const Source *source, int depth, Columns *columns)
{
	const Scope *inner = depth <= MAX_STAR_DEPTH ? scope_within(mistake->outline, source) : NULL;
	Columns own = inner ? *select_columns(mistake, inner, depth) : (Columns){NIL};
	int count = Max(list_length(own.list), list_length(source->column_aliases));

	if (!afford(mistake, count))
		return;
	for (int i = 0; i < count; i++)
	{
		const Visible *column =
			own.list && i < list_length(own.list) ? list_nth(own.list, i) : NULL;
		bool is_renamed = !column || i < list_length(source->column_aliases);

		add_column(columns, source,
				   is_renamed ? strVal(list_nth(source->column_aliases, i)) : column->name,
				   column && !source->select->larg ? column->type : InvalidOid,
				   column && column->is_exposed);
	}
	columns->is_whole = own.is_whole && own.list && !source->has_more_columns;
}

static const Columns *
source_columns(Mistake *mistake, const Source *source, int depth)
{
	Columns *columns;

	check_stack_depth();
	if (!remember(mistake, source, "source", &columns) || !afford(mistake, 1))
		return columns;
	if (OidIsValid(source->relid))
		add_relation_columns(mistake, source, columns);
	else
		add_other_columns(mistake, source, depth, columns);
	columns->is_whole &= columns->list != NIL;
	return columns;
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

static Sight
look_from(Mistake *mistake, const Scope *scope, const char *qualifier)
{
	Sight sight = {.is_whole = true};
	const SelectStmt *inside = NULL;
	ListCell *cell;

	for (; scope && !(qualifier && sight.sources); inside = scope->select, scope = scope->outer)
	{
		CHECK_FOR_INTERRUPTS();
		if (inside && is_hidden_from(scope, inside))
			continue;
		foreach(cell, scope->sources)
		{
			const Source *source = lfirst(cell);
			const Columns *columns;

			if ((inside && source->select == inside) || (qualifier && !goes_by(source, qualifier)))
				continue;
			columns = source_columns(mistake, source, 0);
			if (!afford(mistake, list_length(columns->list) + 1) ||
				list_length(sight.sources) + list_length(sight.columns) > MAX_IN_SIGHT)
				return (Sight){.is_cut = true};
			sight.sources = lappend(sight.sources, lfirst(cell));
			sight.columns = list_concat(sight.columns, columns->list);
			sight.is_whole &= columns->is_whole;
		}
	}
	return sight;
}

Sight
sight_from(Mistake *mistake, const Scope *scope, const char *qualifier)
{
	void **known = name_map_slot(&mistake->sights, scope, qualifier ? qualifier : "");
	Sight *sight = *known;

	if (!sight)
	{
		sight = *known = palloc(sizeof(Sight));
		*sight = look_from(mistake, scope, qualifier);
	}
	return *sight;
}

Sight
sight_of(Mistake *mistake, const Source *source)
{
	const Columns *columns = source_columns(mistake, source, 0);

	return (Sight){columns->list, list_make1(unconstify(Source *, source)), columns->is_whole};
}

void
forget_sights(Mistake *mistake)
{
	mistake->sights = mistake->columns = NULL;
	mistake->columns_made = 0;
}

const Visible *
column_in_sight(Mistake *mistake, const Scope *scope, const char *qualifier, const char *name)
{
	Sight sight = sight_from(mistake, scope, qualifier);
	List *columns = nearest_columns(&sight, name, UNLIKE_NOT_AT_ALL);

	return columns ? linitial(columns) : NULL;
}

List *
nearest_columns(const Sight *sight, const char *name, int worst)
{
	List *nearest = NIL;
	ListCell *cell;

	foreach(cell, sight->columns)
	{
		const Visible *column = lfirst(cell);
		int distance;

		CHECK_FOR_INTERRUPTS();
		if (worst <= UNLIKE_IN_CASE && !same_letters(name, column->name))
			continue;
		distance = unlikeness(name, column->name);
		if (distance < worst)
			nearest = NIL;
		worst = Min(worst, distance);
		if (distance == worst)
			nearest = lappend(nearest, lfirst(cell));
	}
	return nearest;
}

char *
visible_spelling(const Visible *column, bool qualified)
{
	const char *name = quote_identifier(column->name);

	if (!qualified || !column->source->alias)
		return pstrdup(name);
	return psprintf("%s.%s", quote_identifier(column->source->alias), name);
}

const char *
source_name(const Source *source)
{
	if (OidIsValid(source->relid))
		return relation_display_name(source->relid);
	return source->alias ? quote_identifier(source->alias) : "the subquery";
}
