/*
 * join_text.c
 *		Puts paths along the foreign keys into words.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "advice/spelling.h"
#include "advice/wording.h"
#include "base/text.h"
#include "diagnose/join_text.h"
#include "diagnose/visible.h"

#define MAX_PATH_BYTES 300

static const Source *
source_for(const Place *place, const Stop *stop)
{
	ListCell *cell;

	foreach(cell, stop->alias ? NIL : place->scope->sources)
	{
		const Source *source = lfirst(cell);

		if (source->relid == stop->relid && !source->column_aliases)
			return source;
	}
	return NULL;
}

const Source *
reader_of(const Place *place, const Stop *stop)
{
	const Source *source = source_for(place, stop);

	return source && !source->is_missing ? source : NULL;
}

const char *
alias_at_place(const Place *place, const Stop *stop)
{
	const Source *source = source_for(place, stop);
	const char *name;
	const char *alias;

	if (stop->alias || source)
		return source ? source->alias : stop->alias;
	alias = name = get_rel_name(stop->relid);
	for (int i = 2; alias && sight_from(place->mistake, place->scope, alias).sources; i++)
		alias = psprintf("%s%d", name, i);
	return alias ? alias : "t";
}

static char *
from_item(const Place *place, const Stop *stop)
{
	return aliased_name(stop->relid, alias_at_place(place, stop));
}

static char *
condition_of(const Place *place, const Hop *hop)
{
	StringInfoData text;
	ListCell *from;
	ListCell *to;

	initStringInfo(&text);
	forboth(from, hop->from_columns, to, hop->to_columns)
		appendStringInfo(&text, "%s%s = %s", text.len ? " AND " : "",
						 quote_qualified_identifier(alias_at_place(place, hop->to),
													((Column *) lfirst(to))->name),
						 quote_qualified_identifier(alias_at_place(place, hop->from),
													((Column *) lfirst(from))->name));
	return text.data;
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

		if (!hop->to->alias && !reader_of(place, hop->to))
			added = lappend(added, from_item(place, hop->to));
		appendStringInfo(&text, "%s%s", text.len ? " AND " : "", condition_of(place, hop));
	}
	return added ? psprintf("%s, with %s added to FROM", text.data,
							join_words(added, "and", MAX_PATH_BYTES))
				 : text.data;
}

static const char *
join_keyword(JoinType type)
{
	return type == JOIN_LEFT	? "LEFT JOIN"
		   : type == JOIN_RIGHT ? "RIGHT JOIN"
		   : type == JOIN_FULL	? "FULL JOIN"
								: "JOIN";
}

/*
 * The relations on the way belong to the side of an outer join that may be NULL.  A chain of
 * LEFT JOINs would give a row for each of them that leads nowhere.
 */
static char *
path_as_joins(const Place *place, const JoinPath *path)
{
	const Hop *first = linitial(path->hops);
	bool is_nested = place->type == JOIN_LEFT && list_length(path->hops) > 1;
	List *moved = NIL;
	StringInfoData text;
	ListCell *cell;

	initStringInfo(&text);
	foreach(cell, path->hops)
	{
		const Hop *hop = lfirst(cell);

		if (reader_of(place, hop->to))
			moved = with_word(moved, quote_identifier(alias_at_place(place, hop->to)));
		if (is_nested && hop == first)
			appendStringInfo(&text, "LEFT JOIN (%s", from_item(place, hop->to));
		else
			appendStringInfo(
				&text, "%s%s %s ON %s", text.len ? " " : "",
				join_keyword(hop == llast(path->hops) && !is_nested ? place->type : JOIN_INNER),
				from_item(place, hop->to), condition_of(place, hop));
	}
	if (is_nested)
		appendStringInfo(&text, ") ON %s", condition_of(place, first));
	if (moved)
		appendStringInfo(&text, ", and join %s only there",
						 join_words(moved, "and", MAX_PATH_BYTES));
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

			if (!stop->alias && !source_for(place, stop) &&
				get_attnum(stop->relid, reference->column) > 0)
				names = with_word(names, quote_identifier(reference->column));
		}
	}
	return names;
}

char *
paths_in_words(const Place *place, List *paths)
{
	List *ways = NIL;
	List *ambiguous = NIL;
	ListCell *cell;

	foreach(cell, paths)
	{
		CHECK_FOR_INTERRUPTS();
		ways = with_word(ways, place->as_joins ? path_as_joins(place, lfirst(cell))
											   : path_as_conditions(place, lfirst(cell)));
		ambiguous = names_to_qualify(place, lfirst(cell), ambiguous);
	}
	return psprintf(
		"%s%s%s%s", list_length(ways) > 1 ? "whichever is meant of " : "",
		join_words(ways, "or else", MAX_PATH_BYTES),
		((JoinPath *) linitial(paths))->fans_out ? ", which can pair many rows with many" : "",
		ambiguous ? psprintf(", and then qualify %s", join_words(ambiguous, "and", 100)) : "");
}
