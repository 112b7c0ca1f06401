/*
 * offer.c
 *		Chooses the relations and columns that a fix may offer.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "advice/offer.h"
#include "advice/spelling.h"
#include "advice/wording.h"

#define MAX_NEAREST 16
#define MAX_NEAREST_NAMED 3
#define MAX_LISTED 8
#define MAX_LISTED_EXAMINED 64

char *
allowed_name(const AllowedRelation *relation)
{
	return quote_qualified_identifier(relation->schema, NameStr(relation->name));
}

bool
column_is_exposed(const Exposure *exposure, const char *name)
{
	ListCell *cell;

	foreach(cell, exposure->columns)
		if (same_letters(strVal(lfirst(cell)), name))
			return true;
	return false;
}

List *
columns_to_offer(Policy *policy, Oid relid)
{
	Exposure exposure = exposure_of(policy, relid);
	List *columns = usable_columns(policy, relid);
	ListCell *cell;

	foreach(cell, columns)
		if (column_is_exposed(&exposure, ((Column *) lfirst(cell))->name))
			columns = foreach_delete_current(columns, cell);
	return columns;
}

/*
 * The OIDs of the allowed relations that are spelled most like this.
 * One that shows denied data is offered only if the name is a slip of the pen
 * for it, no other is as near, and the agent was not after denied data.
 */
static List *
nearest_relations(Policy *policy, const char *name, bool seeks_denied)
{
	List *nearest = NIL;
	int best = MAX_UNLIKENESS;
	bool best_is_exposed = false;
	ListCell *cell;

	foreach(cell, allowed_relations(policy))
	{
		const AllowedRelation *relation = lfirst(cell);
		int distance = unlikeness(name, NameStr(relation->name));
		bool is_exposed;

		CHECK_FOR_INTERRUPTS();
		if (distance > best || (distance == best && list_length(nearest) == MAX_NEAREST))
			continue;
		is_exposed = exposure_of(policy, relation->relid).is_indirect;
		if (is_exposed && (seeks_denied || distance > UNLIKE_BY_SLIPS || distance == best))
			continue;
		nearest = lappend_oid(distance < best || best_is_exposed ? NIL : nearest, relation->relid);
		best = distance;
		best_is_exposed = is_exposed;
	}
	return nearest;
}

static const char *
list_relations(Policy *policy)
{
	List *allowed = allowed_relations(policy);
	List *names = NIL;

	if (!allowed)
		return "no relation is allowed at present, so stop and tell the user";

	for (int i = 0;
		 i < Min(list_length(allowed), MAX_LISTED_EXAMINED) && list_length(names) < MAX_LISTED; i++)
	{
		const AllowedRelation *relation = list_nth(allowed, i);

		if (!exposure_of(policy, relation->relid).is_indirect)
			names = lappend(names, allowed_name(relation));
	}
	if (!names)
		return "use only the relations that guard.describe() lists";
	if (list_length(names) == list_length(allowed))
		return psprintf("use only %s", join_words(names, "and", 300));
	return psprintf("use only the %d relations that guard.describe() lists, such as %s",
					list_length(allowed), join_words(list_truncate(names, 4), "and", 300));
}

List *
relations_named_like(Policy *policy, const char *name)
{
	return nearest_relations(policy, name, false);
}

Oid
replaced_named_like(Policy *policy, const char *name, int worst)
{
	Oid nearest = InvalidOid;
	ListCell *cell;

	foreach(cell, replaced_relations(policy))
	{
		const char *denied = get_rel_name(lfirst_oid(cell));
		int distance = denied ? unlikeness(name, denied) : worst + 1;

		CHECK_FOR_INTERRUPTS();
		if (distance > worst ||
			!is_allowed(policy, substitute_for(relation_verdict(policy, lfirst_oid(cell)))))
			continue;
		nearest = lfirst_oid(cell);
		worst = distance - 1;
	}
	return nearest;
}

bool
is_allowed(Policy *policy, Oid relid)
{
	return OidIsValid(relid) && relation_verdict(policy, relid)->access == RELATION_ALLOWED;
}

List *
relations_in_place_of(Policy *policy, const RelationVerdict *forbidden)
{
	char *name = get_rel_name(forbidden->relid);
	Oid substitute = substitute_for(forbidden);
	bool seeks_denied;
	ListCell *cell;

	if (is_allowed(policy, substitute))
		return list_make1_oid(substitute);

	seeks_denied = forbidden->is_denied || forbidden->denied_columns ||
				   exposure_of(policy, forbidden->relid).is_indirect;
	foreach(cell, relation_ancestors(forbidden->relid))
		if (is_allowed(policy, lfirst_oid(cell)) &&
			!(seeks_denied && exposure_of(policy, lfirst_oid(cell)).is_indirect))
			return list_make1_oid(lfirst_oid(cell));

	return nearest_relations(policy, name ? name : "", seeks_denied);
}

const char *
offer_relations(Policy *policy, List *relations)
{
	List *names = NIL;

	if (!relations)
		return list_relations(policy);
	for (int i = 0; i < Min(list_length(relations), MAX_NEAREST_NAMED); i++)
		names = lappend(names, relation_display_name(list_nth_oid(relations, i)));
	return psprintf("use %s instead", join_words(names, "or", 300));
}

const char *
advise_other_relation(Policy *policy, const RelationVerdict *forbidden)
{
	List *others = relations_in_place_of(policy, forbidden);

	if (others && linitial_oid(others) != substitute_for(forbidden) &&
		list_member_oid(relation_ancestors(forbidden->relid), linitial_oid(others)))
		return psprintf("use its parent %s instead", relation_display_name(linitial_oid(others)));
	return offer_relations(policy, others);
}
