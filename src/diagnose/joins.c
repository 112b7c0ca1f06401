/*
 * joins.c
 *		Advice on what to join on, from the foreign keys.
 *
 * All the fixes of one error are to be applied together.  So a relation that one of them
 * adds is where the next can start from.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "advice/spelling.h"
#include "diagnose/fixes.h"
#include "diagnose/join_text.h"
#include "diagnose/joins.h"
#include "diagnose/sides.h"

#define MAX_SEARCHES 8
#define MAX_USING_EXAMINED 64

/* A relation that a fix adds to a FROM clause. */
typedef struct Addition
{
	const Scope *scope;
	const char *anchor; /* the alias that it is joined to */
	const char *alias;
	Oid relid;
	bool is_optional;
} Addition;

static KeyMap *
key_map(Mistake *mistake)
{
	if (!mistake->keys)
		mistake->keys = read_key_map(mistake->policy);
	return mistake->keys;
}

/* NULL if the keys cannot be followed from it. */
static Stop *
stop_at(const Mistake *mistake, const Source *source, const char *hint)
{
	Stop *stop;

	if (!source || source->column_aliases || !list_member_oid(mistake->relations, source->relid))
		return NULL;
	stop = make_stop(source->relid, source->alias);
	stop->hint = hint;
	stop->is_optional = is_optional(source);
	return stop;
}

static bool
has_stop_called(List *stops, const char *alias)
{
	ListCell *cell;

	foreach(cell, stops)
		if (strcmp(((Stop *) lfirst(cell))->alias, alias) == 0)
			return true;
	return false;
}

/* "named" is the one of the Sources that the query asked for, or NULL. */
static List *
stops_at(const Mistake *mistake, const Scope *scope, List *sources, const Source *named,
		 const char *hint)
{
	List *stops = NIL;
	ListCell *cell;

	foreach(cell, list_length(sources) > MAX_JOINED_SOURCES ? NIL : sources)
	{
		const Source *source = lfirst(cell);
		Stop *stop = source->is_missing ? NULL : stop_at(mistake, source, hint);

		if (!stop)
			continue;
		stop->is_named = source == named;
		stops = lappend(stops, stop);
	}
	foreach(cell, mistake->additions)
	{
		const Addition *added = lfirst(cell);
		Stop *stop;

		if (added->scope != scope || !has_stop_called(stops, added->anchor))
			continue;
		stop = make_stop(added->relid, added->alias);
		stop->hint = hint;
		stop->is_optional = added->is_optional;
		stops = lappend(stops, stop);
	}
	return stops;
}

static List *
search_paths(Mistake *mistake, List *starts, List *goals)
{
	if (!starts || !goals || ++mistake->key_searches > MAX_SEARCHES)
		return NIL;
	return best_paths(key_map(mistake), starts, goals);
}

/* The words for some paths.  Of several, the model will choose one, so only their end is sure. */
static char *
tell(const Place *place, List *paths)
{
	const JoinPath *path = linitial(paths);
	const char *anchor = ((Hop *) linitial(path->hops))->from->alias;
	ListCell *cell;

	foreach(cell, list_length(paths) > 1 ? list_make1(llast(path->hops)) : path->hops)
	{
		const Stop *stop = ((Hop *) lfirst(cell))->to;
		Addition *added;

		if (stop->alias || reader_of(place, stop))
			continue;
		added = palloc(sizeof(Addition));
		*added = (Addition){place->scope, anchor, alias_at_place(place, stop), stop->relid,
							place->type != JOIN_INNER};
		place->mistake->additions = lappend(place->mistake->additions, added);
	}
	return paths_in_words(place, paths);
}

const char *
alias_of_added(const Mistake *mistake, const Scope *scope, Oid relid)
{
	ListCell *cell;

	foreach(cell, mistake->additions)
	{
		const Addition *added = lfirst(cell);

		if (added->scope == scope && added->relid == relid)
			return added->alias;
	}
	return NULL;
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

/* A detour needs one relation to end at, and a side of the join that it can go on. */
static List *
fitting_paths(const JoinClause *join, List *paths)
{
	if (join && has_detour(paths) &&
		(join->middle != join->end - 1 || join->syntax->jointype == JOIN_FULL))
		return NIL;
	return paths;
}

static List *
stops_on_side(Mistake *mistake, const Reference *reference, List *side)
{
	const Visible *column = column_named(mistake, reference);

	return stops_at(mistake, reference->scope, side, source_of(mistake, reference),
					column ? column->name : NULL);
}

/* The paths that could take the place of the equality with this left side. */
static List *
paths_in_place_of(Mistake *mistake, const Reference *left)
{
	const JoinClause *join = left->join;
	Sides sides = left->pairing == PAIRING_JOIN ? sides_of(mistake, left) : (Sides){NIL};
	List *on_left;
	List *on_right;

	if (sides.own == sides.other)
		return NIL;
	on_left = stops_on_side(mistake, left, sides.own);
	on_right = stops_on_side(mistake, left->counterpart, sides.other);

	/* A path must end at the relation that the JOIN adds. */
	if (join && list_member_ptr(sides.other, list_nth(left->scope->sources, join->end - 1)))
		return fitting_paths(join, search_paths(mistake, on_left, on_right));
	return fitting_paths(join, search_paths(mistake, on_right, on_left));
}

static Place
place_of(Mistake *mistake, const Reference *reference, List *paths)
{
	return (Place){mistake, reference->scope, reference->join && has_detour(paths),
				   reference->join ? reference->join->syntax->jointype : JOIN_INNER};
}

/* The stop of the column that the reference names, with that as its hint; else NULL. */
static Stop *
stop_at_column(Mistake *mistake, const Reference *reference)
{
	const Visible *column = column_named(mistake, reference);

	return column ? stop_at(mistake, column->source, column->name) : NULL;
}

/* False if this side of an equality shows that it is to match cities or amounts, say. */
static bool
seeks_key(Mistake *mistake, const Reference *side)
{
	Stop *stop = stop_at_column(mistake, side);
	size_t length = strlen(side->column);

	return !stop || (length >= 2 && is_bare_id(side->column + length - 2)) ||
		   hints_at_key(key_map(mistake), stop);
}

const char *
fix_join_condition(Mistake *mistake, const Reference *reference)
{
	const Reference *left = reference->is_right ? reference->counterpart : reference;
	List *paths;
	Place place;

	if (reference->pairing != PAIRING_JOIN)
		return NULL;

	paths = seeks_key(mistake, reference->counterpart) ? paths_in_place_of(mistake, left) : NIL;
	if (!paths)
		return NULL;
	place = place_of(mistake, left, paths);
	mistake->settled =
		list_concat(mistake->settled, list_make2(unconstify(Reference *, left), left->counterpart));
	return psprintf("for %s%s = %s, follow the foreign keys: %s",
					place.as_joins ? "the join on " : "", as_typed(left),
					as_typed(left->counterpart), tell(&place, paths));
}

const Visible *
key_opposite(Mistake *mistake, const Reference *reference)
{
	Stop *from = reference->pairing >= PAIRING_EQUAL && reference->qualifier
					 ? stop_at_column(mistake, reference->counterpart)
					 : NULL;
	Stop *to = from ? stop_at(mistake, source_of(mistake, reference), NULL) : NULL;
	const Column *column = to ? partner_in_key(key_map(mistake), from, to) : NULL;

	return column ? column_in_sight(mistake, reference->scope, reference->qualifier, column->name)
				  : NULL;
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
		List *paths;
		Place place;

		if (!left->counterpart || left->is_right || !left->parent || !IsA(left->parent, A_Expr) ||
			((const A_Expr *) left->parent)->location != mistake->location)
			continue;
		paths = paths_in_place_of(mistake, left);
		place = place_of(mistake, left, paths);
		if (paths && !((JoinPath *) linitial(paths))->fans_out)
			add_fix(mistake, psprintf("the foreign keys join those tables by %s",
									  paths_in_words(&place, paths)));
	}
}

/* True unless it is certain that none of the Sources has the column, even as a denied one. */
static bool
may_have_column(Mistake *mistake, List *sources, const char *name)
{
	ListCell *cell;

	foreach(cell, sources)
	{
		const Source *source = lfirst(cell);
		Sight own = sight_of(mistake, source);

		if (!own.is_whole || nearest_columns(&own, name, UNLIKE_NOT_AT_ALL) ||
			(!source->column_aliases && get_attnum(source->relid, name) > 0))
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
	bool is_on_left = may_have_column(mistake, left, name);
	List *lacking = is_on_left ? right : left;
	List *paths = NIL;

	if (is_on_left && may_have_column(mistake, right, name))
		return NULL;
	if (list_length(right) == 1)
		paths =
			fitting_paths(join, search_paths(mistake, stops_at(mistake, scope, left, NULL, name),
											 stops_at(mistake, scope, right, NULL, name)));
	if (paths)
		return psprintf("for the join USING (%s), follow the foreign keys: %s",
						quote_identifier(name),
						tell(&(Place){mistake, scope, true, join->syntax->jointype}, paths));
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
		foreach(join, list_length(select->sources) > MAX_JOINED_SOURCES ? NIL : select->joins)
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
	const Scope *scope = reference->scope;
	Place place = {mistake, scope, list_length(scope->select->fromClause) <= 1, JOIN_INNER};
	const Source *named = source_named(mistake, reference);
	List *goals = NIL;
	List *paths;
	Oid nearest;
	ListCell *cell;

	/* In ON, the relation would have to be joined earlier than the words say. */
	if (reference->join || is_in_doubt(reference))
		return "";
	foreach(cell, *relations)
		goals = lappend(goals, make_stop(lfirst_oid(cell), NULL));
	paths = search_paths(mistake, stops_at(mistake, scope, scope->sources, named, NULL), goals);

	/* An inner join would drop the rows that an outer one has kept. */
	foreach(cell, paths)
		if (((Hop *) linitial(((JoinPath *) lfirst(cell))->hops))->from->is_optional)
			place.type = JOIN_LEFT;
	if (!paths || (place.type == JOIN_LEFT && !place.as_joins))
		return "";

	nearest = ((Hop *) llast(((JoinPath *) linitial(paths))->hops))->to->relid;
	*relations = lcons_oid(nearest, list_delete_oid(*relations, nearest));
	return psprintf(", %s %s", place.as_joins ? "with" : "on", tell(&place, paths));
}
