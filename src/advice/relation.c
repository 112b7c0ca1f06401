/*
 * relation.c
 *		Which allowed relation to use for one that is forbidden.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "advice/advice.h"
#include "advice/outline.h"
#include "names.h"

#define MAX_NEAREST 3

const char *
relation_noun(Oid relid)
{
	switch (get_rel_relkind(relid))
	{
		case RELKIND_VIEW:
		case RELKIND_MATVIEW:
			return "view";
		case RELKIND_SEQUENCE:
			return "sequence";
		default:
			return "table";
	}
}

char *
allowed_name(const AllowedRelation *relation)
{
	return quote_qualified_identifier(relation->schema, NameStr(relation->name));
}

/* The display names of the allowed relations that are spelled most like this. */
static List *
nearest_relations(Policy *policy, const char *name)
{
	List *nearest = NIL;
	int best = MAX_UNLIKENESS;
	ListCell *cell;

	foreach(cell, allowed_relations(policy))
	{
		const AllowedRelation *relation = lfirst(cell);
		int distance = unlikeness(name, NameStr(relation->name));

		if (distance < best)
			nearest = NIL;
		best = Min(best, distance);
		if (distance == best && list_length(nearest) < MAX_NEAREST)
			nearest = lappend(nearest, allowed_name(relation));
	}
	return nearest;
}

const char *
advise_by_name(Policy *policy, const char *name)
{
	List *allowed = allowed_relations(policy);
	List *names = nearest_relations(policy, name);
	const int most_listed = 8;

	if (names)
		return psprintf("use %s instead", join_words(names, "or", 300));
	if (!allowed)
		return "no relation is allowed at present, so stop and tell the user";

	for (int i = 0; i < Min(list_length(allowed), most_listed); i++)
		names = lappend(names, allowed_name(list_nth(allowed, i)));
	if (list_length(allowed) <= most_listed)
		return psprintf("use only %s", join_words(names, "and", 300));
	return psprintf("use only the %d relations that guard.describe() lists, such as %s",
					list_length(allowed), join_words(list_truncate(names, 4), "and", 300));
}

static bool
is_allowed(Policy *policy, Oid relid)
{
	return OidIsValid(relid) && relation_verdict(policy, relid)->access == RELATION_ALLOWED;
}

const char *
advise_other_relation(Policy *policy, const RelationVerdict *forbidden)
{
	char *name = get_rel_name(forbidden->relid);
	ObjectName other;
	ListCell *cell;

	if (forbidden->use_instead && !parse_object_name(forbidden->use_instead, &other) &&
		other.schema && is_allowed(policy, find_relation(other.schema, other.name)))
		return psprintf("use %s instead", other.display);

	foreach(cell, relation_ancestors(forbidden->relid))
		if (is_allowed(policy, lfirst_oid(cell)))
			return psprintf("use its parent %s instead", relation_display_name(lfirst_oid(cell)));

	return advise_by_name(policy, name ? name : "");
}
