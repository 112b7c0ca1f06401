/*
 * sides.c
 *		What the two sides of a comparison belong to.
 *
 * A wrong join condition runs, and gives a wrong answer.  So before one is mended, the
 * FROM clause is sorted into the sides that the rest of the query has joined already.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "advice/spelling.h"
#include "diagnose/sides.h"

const Visible *
column_named(Mistake *mistake, const Reference *reference)
{
	Sight own = sight_from(mistake, reference->scope, reference->qualifier);
	List *columns = nearest_columns(&own, reference->column, UNLIKE_IN_CASE);

	return columns ? linitial(columns) : NULL;
}

const Source *
source_named(Mistake *mistake, const Reference *reference)
{
	List *sources = reference->qualifier
						? sight_from(mistake, reference->scope, reference->qualifier).sources
						: NIL;

	return sources ? linitial(sources) : NULL;
}

const Source *
source_of(Mistake *mistake, const Reference *reference)
{
	const Visible *column;

	if (reference->qualifier)
		return source_named(mistake, reference);
	column = column_named(mistake, reference);
	return column ? column->source : NULL;
}

static bool
is_sound(Mistake *mistake, const Reference *reference)
{
	return column_named(mistake, reference) ||
		   !sight_from(mistake, reference->scope, reference->qualifier).is_whole;
}

static List *
group_of(List *groups, const Source *source)
{
	ListCell *cell;

	foreach(cell, groups)
		if (list_member_ptr(lfirst(cell), source))
			return lfirst(cell);
	return NIL;
}

static List *
unite(List *groups, const Source *a, const Source *b)
{
	List *first = group_of(groups, a);
	List *second = group_of(groups, b);

	if (!first || !second || first == second)
		return groups;
	return lappend(list_delete_ptr(list_delete_ptr(groups, first), second),
				   list_concat_copy(first, second));
}

/* Whether the join is complete before the condition of "own" is applied.  NULL stands for WHERE. */
static bool
comes_before(const JoinClause *join, const JoinClause *own)
{
	return join && (!own || (join != own && join->first >= own->first && join->end <= own->end));
}

/* The sources that the reference can see, in groups that are joined without its equality. */
static List *
joined_groups(Mistake *mistake, const Reference *reference)
{
	const Scope *scope = reference->scope;
	List *sources = sight_from(mistake, scope, NULL).sources;
	List *groups = NIL;
	List *understood = NIL; /* the joins whose equalities name both sources */
	ListCell *cell;

	if (list_length(sources) > MAX_JOINED_SOURCES)
		return NIL;
	foreach(cell, sources)
		if (can_see(reference, lfirst(cell)))
			groups = lappend(groups, list_make1(lfirst(cell)));
	foreach(cell, first_references(mistake->outline))
	{
		const Reference *other = lfirst(cell);
		const Source *a;
		const Source *b;

		if (other->scope != scope || other->pairing != PAIRING_JOIN || other == reference ||
			other->counterpart == reference)
			continue;

		/* An earlier join will be mended if need be. */
		if (!comes_before(other->join, reference->join) &&
			!(other->join == reference->join && is_sound(mistake, other) &&
			  is_sound(mistake, other->counterpart)))
			continue;
		a = source_of(mistake, other);
		b = source_of(mistake, other->counterpart);
		groups = unite(groups, a, b);
		if (a && b && a != b)
			understood = lappend(understood, unconstify(JoinClause *, other->join));
	}
	foreach(cell, scope->joins)
	{
		const JoinClause *join = lfirst(cell);

		if (comes_before(join, reference->join) && !join->is_cross &&
			!list_member_ptr(understood, join))
			groups = unite(groups, list_nth(scope->sources, join->first),
						   list_nth(scope->sources, join->end - 1));
	}
	return groups;
}

/* If there are two groups, the one that this is not. */
static List *
opposite_group(List *groups, const List *group)
{
	if (list_length(groups) != 2 || !group)
		return NIL;
	return linitial(groups) == group ? lsecond(groups) : linitial(groups);
}

Sides
sides_of(Mistake *mistake, const Reference *reference)
{
	List *groups = joined_groups(mistake, reference);
	Sides sides = {group_of(groups, source_of(mistake, reference)),
				   group_of(groups, source_of(mistake, reference->counterpart))};

	if (!sides.own && !reference->qualifier)
		sides.own = opposite_group(groups, sides.other);
	else if (!sides.other && !reference->counterpart->qualifier)
		sides.other = opposite_group(groups, sides.own);
	return sides;
}

/* The same column of a second reading of the table counts too, unless the reference names that. */
static bool
is_same_column(const Visible *column, const Visible *other, const Source *named)
{
	return other && strcmp(column->name, other->name) == 0 &&
		   (column->source == other->source ||
			(column->source != named && OidIsValid(other->source->relid) &&
			 column->source->relid == other->source->relid));
}

Sight
sight_in_place_of(Mistake *mistake, const Reference *reference, Sight sight)
{
	const Reference *counterpart = reference->counterpart;
	const Visible *compared = counterpart ? column_named(mistake, counterpart) : NULL;
	const Source *named = source_named(mistake, reference);
	const Source *opposite =
		counterpart && reference->pairing >= PAIRING_EQUAL && reference->qualifier
			? source_of(mistake, counterpart)
			: NULL;
	bool has_sides = named && opposite && named != opposite;
	List *own_side = has_sides ? sides_of(mistake, reference).own : NIL;
	List *columns = sight.columns;
	ListCell *cell;

	/* An outer column is a constant to a subquery, and so is never what that selects. */
	bool is_inner_only = reference->clause == CLAUSE_SELECT_LIST && reference->scope->sources &&
						 (!named || named->scope == reference->scope);

	sight.columns = NIL;
	foreach(cell, columns)
	{
		const Visible *column = lfirst(cell);
		const Source *source = column->source;

		CHECK_FOR_INTERRUPTS();
		if (is_same_column(column, compared, named))
			continue;
		if (source == named ||
			(source != opposite && can_see(reference, source) && !is_in_doubt(reference) &&
			 (!has_sides || list_member_ptr(own_side, source)) &&
			 (!is_inner_only || source->scope == reference->scope)))
			sight.columns = lappend(sight.columns, lfirst(cell));
	}
	return sight;
}
