/*
 * paths.c
 *		Finds how the foreign keys join one allowed relation to another.
 *
 * The shortest path is not always the one that is meant.  A client and an account both lie
 * in a district, but joining them through it pairs each client with the neighbours' accounts.
 * So a path pays for going up to a parent and down again.
 *
 * Where the policy closes the path that is meant, the next best means something else.  So the
 * search follows closed keys too, and gives up if they lead the better way.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/hsearch.h"

#include "advice/offer.h"
#include "advice/paths.h"
#include "advice/wording.h"
#include "policy/keys.h"

#define MAX_HOPS 4
#define MAX_TIES 32

/* How many keys one search may follow, since a table can have thousands that refer to it. */
#define MAX_STEPS 50000

#define HOP_COST 4
#define FAN_COST 6
#define DOUBT_COST 1

typedef struct Table
{
	Oid relid;
	List *keys; /* from it and to it */
	bool has_parent;
	Stop *stop; /* from stop_for(), or NULL as yet */
} Table;

struct KeyMap
{
	Policy *policy;
	HTAB *tables;
};

typedef struct Search
{
	KeyMap *map;
	List *starts;
	List *goals;
	int length; /* of the paths that are being tried */
	int steps;
	Hop hops[MAX_HOPS];
	List *best;
	int best_cost;
	int blocked_cost; /* of the best path that is closed */
} Search;

static Table *
table_in(KeyMap *map, Oid relid)
{
	bool found;
	Table *table = hash_search(map->tables, &relid, HASH_ENTER, &found);

	if (!found)
		*table = (Table){relid};
	return table;
}

KeyMap *
read_key_map(Policy *policy)
{
	HASHCTL layout = {
		.keysize = sizeof(Oid), .entrysize = sizeof(Table), .hcxt = CurrentMemoryContext};
	KeyMap *map = palloc(sizeof(KeyMap));
	ListCell *cell;

	*map = (KeyMap){policy,
					hash_create("guard keys", 64, &layout, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT)};
	foreach(cell, foreign_keys())
	{
		ForeignKey *key = lfirst(cell);
		Table *child = table_in(map, key->child.table);
		Table *parent = table_in(map, key->parent.table);

		CHECK_FOR_INTERRUPTS();
		child->keys = lappend(child->keys, key);
		if (parent == child)
			continue;
		parent->keys = lappend(parent->keys, key);
		child->has_parent = true;
	}
	return map;
}

Stop *
make_stop(Oid relid, const char *alias)
{
	Stop *stop = palloc(sizeof(Stop));

	*stop = (Stop){relid, alias};
	return stop;
}

static void
trace_columns(const KeyMap *map, Stop *stop)
{
	ListCell *cell;

	stop->origins = column_origins(stop->relid, columns_to_offer(map->policy, stop->relid));
	foreach(cell, stop->origins)
		stop->tables = list_append_unique_oid(stop->tables, ((Origin *) lfirst(cell))->table);
}

/* The table itself, or the view that its deny rule names.  It has no columns if it is closed. */
static const Stop *
stop_for(KeyMap *map, Table *table)
{
	if (!table->stop)
	{
		const RelationVerdict *verdict = relation_verdict(map->policy, table->relid);
		Oid relid = verdict->is_denied ? substitute_for(verdict) : table->relid;

		if (is_allowed(map->policy, relid) && !exposure_of(map->policy, relid).is_indirect)
			trace_columns(map, table->stop = make_stop(relid, NULL));
		else
			(table->stop = make_stop(table->relid, NULL))->tables = list_make1_oid(table->relid);
	}
	return table->stop;
}

/* The stop's one column that shows the table's; NULL if none does, or two do as in a self-join. */
static const Column *
column_showing(const Stop *stop, Oid table, AttrNumber number)
{
	const Column *found = NULL;
	ListCell *cell;

	foreach(cell, stop->origins)
	{
		const Origin *origin = lfirst(cell);

		if (origin->table != table || origin->number != number)
			continue;
		if (found)
			return NULL;
		found = origin->column;
	}
	return found;
}

/* Fills in the hop's columns.  False if its two stops cannot be joined by this key. */
static bool
fit_key(Hop *hop, const KeyEnd *from, const KeyEnd *to)
{
	hop->from_columns = hop->to_columns = NIL;
	for (int i = 0; i < list_length(from->columns); i++)
	{
		const Column *there =
			column_showing(hop->to, to->table, (AttrNumber) list_nth_int(to->columns, i));
		const Column *here = there ? column_showing(hop->from, from->table,
													(AttrNumber) list_nth_int(from->columns, i))
								   : NULL;

		if (!here || !columns_can_join(here, there))
			return false;
		hop->from_columns = lappend(hop->from_columns, unconstify(Column *, here));
		hop->to_columns = lappend(hop->to_columns, unconstify(Column *, there));
	}
	return true;
}

/* False if the key does not join the hop's stops, or would not if the policy let it. */
static bool
take_key(Hop *hop, const KeyEnd *from, const KeyEnd *to)
{
	if (!list_member_oid(hop->to->tables, to->table))
		return false;
	hop->is_blocked = !fit_key(hop, from, to);

	/* A view of several tables is not expected to show the keys of each. */
	return !hop->is_blocked ||
		   (list_length(hop->from->tables) == 1 && list_length(hop->to->tables) == 1);
}

static int
doubt_about(const Stop *end, List *columns)
{
	bool misses_hint = end->hint && columns;
	ListCell *cell;

	foreach(cell, end->hint ? columns : NIL)
		misses_hint &= strcmp(((Column *) lfirst(cell))->name, end->hint) != 0;
	return (misses_hint + !end->is_named) * DOUBT_COST;
}

/*
 * On a long path, a parent that refers to nothing is probably a mere list, such as of
 * districts.  Between two tables that share several parents there is no telling.
 */
static int
fan_cost(const Search *search, const Stop *parent)
{
	bool is_list = !table_in(search->map, parent->relid)->has_parent;

	return FAN_COST + (search->length > 2 && is_list ? DOUBT_COST : 0);
}

static void
note_path(Search *search)
{
	const Hop *first = &search->hops[0];
	const Hop *last = &search->hops[search->length - 1];
	int cost = search->length * HOP_COST + doubt_about(first->from, first->from_columns) +
			   doubt_about(last->to, last->to_columns);
	int begun_fans = (!first->is_to_parent && first->from->is_parent && !first->from->is_named) +
					 (last->is_to_parent && last->to->is_parent && !last->to->is_named);
	bool fans_out = begun_fans > 0;
	JoinPath *path;

	/* A path also fans out if it goes down from a parent that the query has gone up to. */
	cost += begun_fans * (HOP_COST + FAN_COST - DOUBT_COST);
	for (const Hop *hop = first; hop < last; hop++)
		if (hop->is_to_parent && !hop[1].is_to_parent)
		{
			fans_out = true;
			cost += fan_cost(search, hop->to);
		}

	/*
	 * A closed path rules out the open ones that cost as much or more.  One of several hops
	 * may only pass through some unlisted table, so it rules out none that cost the same.
	 */
	for (const Hop *hop = first; hop <= last; hop++)
		if (hop->is_blocked)
		{
			search->blocked_cost = Min(search->blocked_cost, cost + (first != last) * DOUBT_COST);
			return;
		}
	if (cost < search->best_cost)
		search->best = NIL;
	else if (cost > search->best_cost || list_length(search->best) == MAX_TIES)
		return;

	path = palloc(sizeof(JoinPath));
	*path = (JoinPath){NIL, fans_out};
	for (const Hop *hop = first; hop <= last; hop++)
		path->hops = lappend(path->hops, memcpy(palloc(sizeof(Hop)), hop, sizeof(Hop)));
	search->best = lappend(search->best, path);
	search->best_cost = cost;
}

static bool
has_stop_at(List *stops, Oid relid)
{
	ListCell *cell;

	foreach(cell, stops)
		if (((Stop *) lfirst(cell))->relid == relid)
			return true;
	return false;
}

static bool
is_new_stop(const Search *search, const Stop *stop, int depth)
{
	for (int i = 0; i < depth; i++)
		if (search->hops[i].to == stop)
			return false;
	return !has_stop_at(search->starts, stop->relid) && !has_stop_at(search->goals, stop->relid);
}

static void extend_path(Search *search, const Stop *stop, int depth);

static void
follow_key(Search *search, int depth, const KeyEnd *from, const KeyEnd *to)
{
	Hop *hop = &search->hops[depth];
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	if (++search->steps > MAX_STEPS)
		return;
	if (depth + 1 == search->length)
	{
		foreach(cell, search->goals)
		{
			hop->to = lfirst(cell);
			if (take_key(hop, from, to))
				note_path(search);
		}
		return;
	}
	hop->to = stop_for(search->map, table_in(search->map, to->table));
	if (is_new_stop(search, hop->to, depth) && take_key(hop, from, to))
		extend_path(search, hop->to, depth + 1);
}

static void
extend_path(Search *search, const Stop *stop, int depth)
{
	Hop *hop = &search->hops[depth];
	ListCell *table;
	ListCell *cell;

	hop->from = stop;
	foreach(table, stop->tables)
		foreach(cell, table_in(search->map, lfirst_oid(table))->keys)
		{
			const ForeignKey *key = lfirst(cell);

			if (search->steps > MAX_STEPS)
				return;

			/* Going back by the same key leads to the same row, or to its siblings. */
			if (depth > 0 && hop[-1].key == key)
				continue;
			hop->key = key;
			hop->is_to_parent = true;
			if (key->child.table == lfirst_oid(table))
				follow_key(search, depth, &key->child, &key->parent);
			hop->is_to_parent = false;
			if (key->parent.table == lfirst_oid(table))
				follow_key(search, depth, &key->parent, &key->child);
		}
}

/* Fills in the private fields of the stops at one end. */
static void
prepare_ends(KeyMap *map, List *stops, bool are_joined)
{
	ListCell *child;
	ListCell *key;
	ListCell *other;

	foreach(child, stops)
		trace_columns(map, lfirst(child));
	foreach(child, are_joined ? stops : NIL)
		foreach(key, table_in(map, ((Stop *) lfirst(child))->relid)->keys)
		{
			Oid parent = ((ForeignKey *) lfirst(key))->parent.table;

			CHECK_FOR_INTERRUPTS();
			foreach(other, parent == ((Stop *) lfirst(child))->relid ? NIL : stops)
				((Stop *) lfirst(other))->is_parent |=
					list_member_oid(((Stop *) lfirst(other))->tables, parent);
		}
}

List *
best_paths(KeyMap *map, List *starts, List *goals)
{
	Search search = {map, starts, goals, .best_cost = PG_INT32_MAX, .blocked_cost = PG_INT32_MAX};
	List *found = NIL;
	ListCell *cell;

	if (hash_get_num_entries(map->tables) == 0)
		return NIL;
	prepare_ends(map, starts, true);
	prepare_ends(map, goals, ((Stop *) linitial(goals))->alias != NULL);

	for (search.length = 1; search.length <= MAX_HOPS &&
							search.length * HOP_COST <= Min(search.best_cost, search.blocked_cost);
		 search.length++)
	{
		foreach(cell, starts)
			extend_path(&search, lfirst(cell), 0);

		/* A round that was cut short may have missed the rivals of what it found. */
		if (search.steps > MAX_STEPS)
			break;
		found = search.blocked_cost <= search.best_cost ? NIL : list_copy(search.best);
	}
	return list_length(found) > 1 && ((JoinPath *) linitial(found))->fans_out ? NIL : found;
}

static List *
add_partners(List *partners, const Origin *own, const KeyEnd *near, const KeyEnd *far)
{
	ListCell *here;
	ListCell *there;

	forboth(here, near->columns, there, far->columns)
		if (near->table == own->table && lfirst_int(here) == own->number)
		{
			Origin *partner = palloc(sizeof(Origin));

			*partner = (Origin){own->column, far->table, (AttrNumber) lfirst_int(there)};
			partners = lappend(partners, partner);
		}
	return partners;
}

/* For each key that the stop's hint is in: its Column, with the table and number at the far end. */
static List *
partners_of_hint(KeyMap *map, Stop *stop)
{
	List *partners = NIL;
	ListCell *origin;
	ListCell *cell;

	trace_columns(map, stop);
	foreach(origin, stop->origins)
	{
		const Origin *own = lfirst(origin);

		foreach(cell,
				strcmp(own->column->name, stop->hint) == 0 ? table_in(map, own->table)->keys : NIL)
		{
			const ForeignKey *key = lfirst(cell);

			CHECK_FOR_INTERRUPTS();
			partners = add_partners(partners, own, &key->child, &key->parent);
			partners = add_partners(partners, own, &key->parent, &key->child);
		}
	}
	return partners;
}

bool
hints_at_key(KeyMap *map, Stop *stop)
{
	return partners_of_hint(map, stop) != NIL;
}

const Column *
partner_in_key(KeyMap *map, Stop *from, Stop *to)
{
	const Column *found = NULL;
	ListCell *cell;

	trace_columns(map, to);
	foreach(cell, partners_of_hint(map, from))
	{
		const Origin *partner = lfirst(cell);
		const Column *column = column_showing(to, partner->table, partner->number);

		CHECK_FOR_INTERRUPTS();
		if (!column || !columns_can_join(column, partner->column))
			continue;
		if (found && found != column)
			return NULL;
		found = column;
	}
	return found;
}

static List *
joined_stops(Policy *policy, List *relations)
{
	List *stops = NIL;
	ListCell *cell;

	foreach(cell, relations)
		if (is_allowed(policy, lfirst_oid(cell)))
			stops = lappend(stops,
							make_stop(lfirst_oid(cell), relation_display_name(lfirst_oid(cell))));
	return stops;
}

const char *
keys_between(Policy *policy, List *left, List *right)
{
	List *starts = joined_stops(policy, left);
	List *goals = joined_stops(policy, right);
	List *paths = starts && goals ? best_paths(read_key_map(policy), starts, goals) : NIL;
	const JoinPath *path = list_length(paths) == 1 ? linitial(paths) : NULL;
	List *conditions = NIL;
	ListCell *cell;
	ListCell *from;
	ListCell *to;

	if (!path || path->fans_out)
		return NULL;
	foreach(cell, path->hops)
	{
		const Hop *hop = lfirst(cell);

		forboth(from, hop->from_columns, to, hop->to_columns)
			conditions = lappend(
				conditions,
				psprintf("%s = %s",
						 column_display_name(hop->from->relid, ((Column *) lfirst(from))->number),
						 column_display_name(hop->to->relid, ((Column *) lfirst(to))->number)));
	}
	return join_words(conditions, "and", PG_INT32_MAX);
}
