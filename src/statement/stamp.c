/*
 * stamp.c
 *		Keeps a query's facts inside its tree and its plan, as a node of guard's own.
 *
 * What a query names is known only before views are expanded, but it is needed
 * at each execution, and a cached plan passes through no earlier hook.  Neither
 * Query nor PlannedStmt has a field for extensions, and both are copied freely,
 * so the node rides in lists that are copied along:
 *
 * - Query.constraintDeps, which only CREATE VIEW and its like ever read.  Its
 *   list of OIDs is put back before planning.
 * - PlannedStmt.invalItems.  Its one reader compares each item's cacheId with a
 *   cache's, and in that place a stamp has zeroed padding or a pointer.
 *
 * A plan without a stamp has not been judged, so the executor can fail closed.
 */
#include "postgres.h"

#include "nodes/extensible.h"
#include "nodes/readfuncs.h"

#include "base/problem.h"
#include "statement/stamp.h"

static const char stamp_name[] = "guard";

typedef struct Stamp
{
	ExtensibleNode node;
	Facts facts;
} Stamp;

static void
copy_stamp(ExtensibleNode *to, const ExtensibleNode *from)
{
	Facts *facts = &((Stamp *) to)->facts;

	*facts = ((const Stamp *) from)->facts;
	facts->relations = list_copy(facts->relations);
	if (unlikely(facts->watched))
		facts->watched = list_copy(facts->watched);
	if (unlikely(facts->masked))
		facts->masked = list_copy(facts->masked);
	if (unlikely(facts->findings))
		facts->findings = copy_problems_without_locations(facts->findings);
}

/* As the server's own nodes, for debugging output.  Of a finding, only its code is kept. */
static List *
stamp_as_list(const ExtensibleNode *stamp)
{
	const Facts *facts = &((const Stamp *) stamp)->facts;
	List *numbers = list_make2_int(facts->kind, facts->flags);
	ListCell *cell;

	foreach(cell, facts->findings)
		numbers = lappend_int(numbers, ((const Problem *) lfirst(cell))->code);
	return list_make5(numbers, makeString(psprintf(INT64_FORMAT, facts->limit)), facts->relations,
					  facts->watched, facts->masked);
}

static bool
stamps_are_equal(const ExtensibleNode *a, const ExtensibleNode *b)
{
	return equal(stamp_as_list(a), stamp_as_list(b));
}

static void
write_stamp(StringInfo text, const ExtensibleNode *stamp)
{
	appendStringInfoChar(text, ' ');
	outNode(text, stamp_as_list(stamp));
}

static void
read_stamp(ExtensibleNode *stamp)
{
	List *parts = nodeRead(NULL, 0);
	List *numbers = linitial(parts);
	Facts *facts = &((Stamp *) stamp)->facts;

	*facts = (Facts){
		linitial_int(numbers), lsecond_int(numbers), strtoll(strVal(lsecond(parts)), NULL, 10),
		lthird(parts),		   lfourth(parts),		 .masked = llast(parts)};
	for (int i = 2; i < list_length(numbers); i++)
		add_problem(&facts->findings, list_nth_int(numbers, i), NULL, -1,
					problem_code_name(list_nth_int(numbers, i)), NULL);
}

void
register_stamp(void)
{
	static const ExtensibleNodeMethods methods = {stamp_name,		sizeof(Stamp), copy_stamp,
												  stamps_are_equal, write_stamp,   read_stamp};

	RegisterExtensibleNodeMethods(&methods);
}

static Stamp *
make_stamp(const Facts *facts)
{
	Stamp *stamp = (Stamp *) newNode(sizeof(Stamp), T_ExtensibleNode);

	stamp->node.extnodename = stamp_name;
	stamp->facts = *facts;
	return stamp;
}

static bool
is_stamp(const Node *node)
{
	const char *name =
		IsA(node, ExtensibleNode) ? ((const ExtensibleNode *) node)->extnodename : NULL;

	return name == stamp_name || (name && strcmp(name, stamp_name) == 0);
}

pg_attribute_always_inline void
stamp_query(Query *query, const Facts *facts)
{
	query->constraintDeps = list_make2(make_stamp(facts), query->constraintDeps);
}

pg_attribute_always_inline bool
query_is_stamped(const Query *query)
{
	return query->constraintDeps && IsA(query->constraintDeps, List) &&
		   is_stamp(linitial(query->constraintDeps));
}

const Facts *
take_query_stamp(Query *query)
{
	const Stamp *stamp;

	if (!query_is_stamped(query))
		return NULL;
	stamp = linitial(query->constraintDeps);
	query->constraintDeps = lsecond(query->constraintDeps);
	return &stamp->facts;
}

void
stamp_plan(PlannedStmt *plan, const Facts *facts)
{
	plan->invalItems = lappend(plan->invalItems, make_stamp(facts));
}

const Facts *
read_plan_stamp(const PlannedStmt *plan)
{
	ListCell *cell;

	foreach(cell, plan->invalItems)
		if (is_stamp(lfirst(cell)))
			return &((const Stamp *) lfirst(cell))->facts;
	return NULL;
}
