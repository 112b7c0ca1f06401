/*
 * joins.c
 *		Advice on what to join on, from the foreign keys.
 *
 * A wrong join condition runs, and gives a wrong answer.  So before one is mended, the
 * FROM clause is sorted into the sides that the rest of the query has joined already.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "advice/paths.h"
#include "advice/spelling.h"
#include "advice/wording.h"
#include "diagnose/fixes.h"
#include "diagnose/joins.h"

#define MAX_SOURCES 64
#define MAX_SEARCHES 8
#define MAX_USING_EXAMINED 64
#define MAX_PATH_BYTES 300

/* The two groups of Sources that an equality is to join.  NIL if it is not known. */
typedef struct Sides
{
	List *own;
	List *other; /* the same List if something else joins them too */
} Sides;

static Source *
source_of(Mistake *mistake, const Reference *reference)
{
	List *sources = sight_from(mistake, reference->scope, reference->qualifier).sources;

	return sources ? linitial(sources) : NULL;
}

/* The column that the reference names, or misspells only in case; NULL if there is none. */
static const char *
column_named(Mistake *mistake, const Reference *reference)
{
	Sight own = sight_from(mistake, reference->scope, reference->qualifier);
	List *columns = nearest_columns(&own, reference->column, UNLIKE_IN_CASE);

	return columns ? ((Visible *) linitial(columns))->name : NULL;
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

/* The sources that the reference can see, in groups that are joined without its equality. */
static List *
joined_groups(Mistake *mistake, const Reference *reference)
{
	const Scope *scope = reference->scope;
	const JoinClause *own = reference->join;
	List *sources = sight_from(mistake, scope, NULL).sources;
	List *groups = NIL;
	ListCell *cell;

	if (list_length(sources) > MAX_SOURCES)
		return NIL;
	foreach(cell, sources)
		if (can_see(reference, lfirst(cell)))
			groups = lappend(groups, list_make1(lfirst(cell)));
	foreach(cell, scope->joins)
	{
		const JoinClause *join = lfirst(cell);

		if (!own || (join != own && join->first >= own->first && join->end <= own->end))
			groups = unite(groups, list_nth(scope->sources, join->first),
						   list_nth(scope->sources, join->end - 1));
	}
	foreach(cell, first_references(mistake->outline))
	{
		const Reference *other = lfirst(cell);

		if (other->scope == scope && other->join == own && other->counterpart &&
			other != reference && other->counterpart != reference && is_sound(mistake, other) &&
			is_sound(mistake, other->counterpart))
			groups =
				unite(groups, source_of(mistake, other), source_of(mistake, other->counterpart));
	}
	return groups;
}

static Sides
sides_of(Mistake *mistake, const Reference *reference)
{
	List *groups = joined_groups(mistake, reference);

	return (Sides){group_of(groups, source_of(mistake, reference)),
				   group_of(groups, source_of(mistake, reference->counterpart))};
}

Sight
sight_in_place_of(Mistake *mistake, const Reference *reference)
{
	const Reference *counterpart = reference->counterpart;
	const Source *opposite = counterpart ? source_of(mistake, counterpart) : NULL;
	const Source *source = opposite ? source_of(mistake, reference) : NULL;
	List *own_side = source ? sides_of(mistake, reference).own : NIL;
	Sight sight = sight_from(mistake, reference->scope, NULL);
	List *columns = sight.columns;
	ListCell *cell;

	if (!opposite && !reference->join)
		return sight;
	sight.columns = NIL;
	foreach(cell, columns)
	{
		const Visible *column = lfirst(cell);
		bool is_same_column = opposite && OidIsValid(opposite->relid) &&
							  column->source->relid == opposite->relid &&
							  same_letters(column->name, counterpart->column);

		CHECK_FOR_INTERRUPTS();
		if (column->source != opposite && !is_same_column && can_see(reference, column->source) &&
			(!source || list_member_ptr(own_side, column->source)))
			sight.columns = lappend(sight.columns, lfirst(cell));
	}
	return sight;
}

/* "named" is the one of the Sources that the query asked for, or NULL. */
static List *
stops_at(const Mistake *mistake, List *sources, const Source *named, const char *hint)
{
	List *stops = NIL;
	ListCell *cell;

	foreach(cell, list_length(sources) > MAX_SOURCES ? NIL : sources)
	{
		const Source *source = lfirst(cell);
		Stop *stop;

		if (!list_member_oid(mistake->relations, source->relid) || source->column_aliases)
			continue;
		stop = make_stop(source->relid, source->alias);
		stop->hint = hint;
		stop->is_named = source == named;
		stops = lappend(stops, stop);
	}
	return stops;
}

static List *
search_paths(Mistake *mistake, List *starts, List *goals)
{
	if (!starts || !goals || ++mistake->key_searches > MAX_SEARCHES)
		return NIL;
	if (!mistake->keys)
		mistake->keys = read_key_map(mistake->policy);
	return best_paths(mistake->keys, starts, goals);
}

/* Where a path's words are to go. */
typedef struct Place
{
	Mistake *mistake;
	const Scope *scope;
	const JoinClause *join; /* whose condition it replaces; NULL for none, or one in WHERE */
} Place;

static const char *
alias_of(const Place *place, const Stop *stop)
{
	const char *name = stop->alias ? NULL : get_rel_name(stop->relid);
	const char *alias = name;

	for (int i = 2; alias && sight_from(place->mistake, place->scope, alias).sources; i++)
		alias = psprintf("%s%d", name, i);
	return alias ? alias : stop->alias ? stop->alias : "t";
}

static char *
from_item(const Place *place, const Stop *stop)
{
	const char *name = get_rel_name(stop->relid);
	const char *alias = alias_of(place, stop);

	if (!name || strcmp(name, alias) == 0)
		return relation_display_name(stop->relid);
	return psprintf("%s %s", relation_display_name(stop->relid), quote_identifier(alias));
}

static void
append_condition(StringInfo text, const Place *place, const Hop *hop)
{
	ListCell *from;
	ListCell *to;

	forboth(from, hop->from_columns, to, hop->to_columns)
		appendStringInfo(
			text, "%s%s = %s", from == list_head(hop->from_columns) ? "" : " AND ",
			quote_qualified_identifier(alias_of(place, hop->to), ((Column *) lfirst(to))->name),
			quote_qualified_identifier(alias_of(place, hop->from),
									   ((Column *) lfirst(from))->name));
}

/* For a FROM clause of commas, or a condition in WHERE. */
static char *
path_as_conditions(const Place *place, const JoinPath *path)
{
	List *added = NIL;
	StringInfoData text;
	ListCell *cell;

	initStringInfo(&text);
	foreach(cell, path->hops)
	{
		const Hop *hop = lfirst(cell);

		if (!hop->to->alias)
			added = lappend(added, from_item(place, hop->to));
		appendStringInfoString(&text, text.len ? " AND " : "");
		append_condition(&text, place, hop);
	}
	return added ? psprintf("%s, with %s added to FROM", text.data,
							join_words(added, "and", MAX_PATH_BYTES))
				 : text.data;
}

static char *
path_as_joins(const Place *place, const JoinPath *path)
{
	bool is_outer = place->join && place->join->syntax->jointype == JOIN_LEFT;
	StringInfoData text;
	ListCell *cell;

	initStringInfo(&text);
	foreach(cell, path->hops)
	{
		const Hop *hop = lfirst(cell);

		appendStringInfo(&text, "%s%sJOIN %s ON ", text.len ? " " : "", is_outer ? "LEFT " : "",
						 from_item(place, hop->to));
		append_condition(&text, place, hop);
	}
	return text.data;
}

/* The names without a qualifier that the path's new relations would make ambiguous. */
static List *
names_to_qualify(const Place *place, const JoinPath *path, List *names)
{
	Sight sight = sight_from(place->mistake, place->scope, NULL);
	ListCell *hop;
	ListCell *cell;

	foreach(cell, first_references(place->mistake->outline))
	{
		const Reference *reference = lfirst(cell);

		if (reference->scope != place->scope || reference->qualifier || !reference->column ||
			!nearest_columns(&sight, reference->column, UNLIKE_NOT_AT_ALL))
			continue;
		foreach(hop, path->hops)
		{
			const Stop *stop = ((Hop *) lfirst(hop))->to;

			if (!stop->alias && get_attnum(stop->relid, reference->column) > 0)
				names = with_word(names, quote_identifier(reference->column));
		}
	}
	return names;
}

static char *
paths_in_words(const Place *place, List *paths, bool as_joins)
{
	List *ways = NIL;
	List *ambiguous = NIL;
	ListCell *cell;

	foreach(cell, paths)
	{
		ways = with_word(ways, as_joins ? path_as_joins(place, lfirst(cell))
										: path_as_conditions(place, lfirst(cell)));
		ambiguous = names_to_qualify(place, lfirst(cell), ambiguous);
	}
	return psprintf(
		"%s%s%s%s", list_length(ways) > 1 ? "whichever is meant of " : "",
		join_words(ways, "or else", MAX_PATH_BYTES),
		((JoinPath *) linitial(paths))->fans_out ? ", which can pair many rows with many" : "",
		ambiguous ? psprintf(", and then qualify %s", join_words(ambiguous, "and", 100)) : "");
}

/* Whether some path adds a relation. */
static bool
has_detour(List *paths)
{
	ListCell *cell;

	foreach(cell, paths)
		if (list_length(((JoinPath *) lfirst(cell))->hops) > 1)
			return true;
	return false;
}

/* The paths that could take the place of the equality with this left side. */
static List *
paths_in_place_of(Mistake *mistake, const Reference *left)
{
	const Reference *right = left->counterpart;
	const JoinClause *join = left->join;
	const Source *joined = join ? list_nth(left->scope->sources, join->end - 1) : NULL;
	Sides sides = sides_of(mistake, right);
	List *starts;
	List *goals;
	List *paths;

	if (sides.own == sides.other)
		return NIL;
	starts = stops_at(mistake, sides.own, source_of(mistake, right), column_named(mistake, right));
	goals = stops_at(mistake, sides.other, source_of(mistake, left), column_named(mistake, left));

	/* A path must end at the relation that the JOIN adds. */
	paths = list_member_ptr(sides.own, joined) ? search_paths(mistake, goals, starts)
											   : search_paths(mistake, starts, goals);
	return join && has_detour(paths) && join->middle != join->end - 1 ? NIL : paths;
}

const char *
fix_join_condition(Mistake *mistake, const Reference *reference)
{
	const Place place = {mistake, reference->scope, reference->join};
	const Reference *left = reference->is_value ? reference->counterpart : reference;
	const Reference *right = left ? left->counterpart : NULL;
	List *paths = right ? paths_in_place_of(mistake, left) : NIL;
	bool as_joins = place.join && has_detour(paths);

	if (!paths)
		return NULL;
	mistake->settled = list_concat(mistake->settled, list_make2(unconstify(Reference *, left),
																unconstify(Reference *, right)));
	return psprintf("for %s%s = %s, follow the foreign keys: %s", as_joins ? "the join on " : "",
					as_typed(left), as_typed(right), paths_in_words(&place, paths, as_joins));
}

void
advise_on_mismatched_join(Mistake *mistake)
{
	ListCell *cell;

	if (mistake->error->sqlerrcode != ERRCODE_UNDEFINED_FUNCTION)
		return;
	foreach(cell, first_references(mistake->outline))
	{
		const Reference *left = lfirst(cell);
		const Place place = {mistake, left->scope, left->join};
		List *paths;

		if (!left->counterpart || left->is_value || !left->parent ||
			((const A_Expr *) left->parent)->location != mistake->location)
			continue;
		paths = paths_in_place_of(mistake, left);
		if (paths && !((JoinPath *) linitial(paths))->fans_out)
			add_fix(mistake,
					psprintf("the foreign keys join those tables by %s",
							 paths_in_words(&place, paths, place.join && has_detour(paths))));
	}
}

/* True unless it is certain that none of the Sources has the column. */
static bool
may_have_column(Mistake *mistake, const Scope *scope, List *sources, const char *name)
{
	ListCell *cell;

	foreach(cell, sources)
	{
		const char *alias = ((Source *) lfirst(cell))->alias;
		Sight own = alias ? sight_from(mistake, scope, alias) : (Sight){NIL};

		if (!own.is_whole || nearest_columns(&own, name, UNLIKE_NOT_AT_ALL))
			return true;
	}
	return false;
}

static const char *
fix_using(Mistake *mistake, const Scope *scope, const JoinClause *join, const char *name)
{
	List *left =
		list_copy_tail(list_truncate(list_copy(scope->sources), join->middle), join->first);
	List *right = list_copy_tail(list_truncate(list_copy(scope->sources), join->end), join->middle);
	bool is_on_left = may_have_column(mistake, scope, left, name);
	List *lacking = is_on_left ? right : left;
	List *paths;

	if (is_on_left && may_have_column(mistake, scope, right, name))
		return NULL;
	paths = list_length(right) > 1 ? NIL
								   : search_paths(mistake, stops_at(mistake, left, NULL, name),
												  stops_at(mistake, right, NULL, name));
	if (paths)
		return psprintf("for the join USING (%s), follow the foreign keys: %s",
						quote_identifier(name),
						paths_in_words(&(Place){mistake, scope, join}, paths, true));
	return psprintf("USING needs %s on both sides, and %s lacks it, so name each side's column "
					"with ON",
					quote_identifier(name),
					list_length(lacking) == 1 ? source_name(linitial(lacking)) : "one side");
}

void
advise_on_using(Mistake *mistake)
{
	int examined = 0;
	ListCell *scope;
	ListCell *join;
	ListCell *name;

	foreach(scope, mistake->outline->scopes)
	{
		const Scope *select = lfirst(scope);

		CHECK_FOR_INTERRUPTS();
		foreach(join, list_length(select->sources) > MAX_SOURCES ? NIL : select->joins)
			foreach(name, ((JoinClause *) lfirst(join))->syntax->usingClause)
			{
				if (!has_room_for_fix(mistake) || ++examined > MAX_USING_EXAMINED)
					return;
				add_fix(mistake, fix_using(mistake, select, lfirst(join), strVal(lfirst(name))));
			}
	}
}

const char *
way_to_join(Mistake *mistake, const Reference *reference, List **relations)
{
	const Place place = {mistake, reference->scope};
	const Source *named = reference->qualifier ? source_of(mistake, reference) : NULL;
	List *goals = NIL;
	List *paths;
	Oid nearest;
	ListCell *cell;

	/* In ON, the relation would have to be joined earlier than the words say. */
	if (reference->join)
		return "";
	foreach(cell, *relations)
		goals = lappend(goals, make_stop(lfirst_oid(cell), NULL));
	paths = search_paths(mistake, stops_at(mistake, place.scope->sources, named, NULL), goals);
	if (!paths)
		return "";

	nearest = ((Hop *) llast(((JoinPath *) linitial(paths))->hops))->to->relid;
	*relations = lcons_oid(nearest, list_delete_oid(*relations, nearest));
	if (list_member_oid(mistake->joined, nearest))
		return "";
	mistake->joined = lappend_oid(mistake->joined, nearest);
	if (list_length(place.scope->select->fromClause) > 1)
		return psprintf(", on %s", paths_in_words(&place, paths, false));
	return psprintf(", with %s", paths_in_words(&place, paths, true));
}
