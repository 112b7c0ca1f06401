/*
 * origin.c
 *		Tells the parts of a plan that the agent wrote from those that a view brought in.
 *
 * The planner dissolves views, but two traces remain.  A stored expression has no
 * location in any text.  And what a plan scans keeps the alias that the view gave it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "parser/parsetree.h"

#include "advice/narrowing.h"
#include "advice/origin.h"
#include "base/plan_node.h"

/* Views that each read another twice double the count at every level. */
#define MAX_VIEW_ENTRIES 1000

static bool
written_walker(Node *node, void *context)
{
	CHECK_FOR_INTERRUPTS();
	return node &&
		   (exprLocation(node) > 0 || expression_tree_walker(node, written_walker, context));
}

bool
expression_is_written(Node *expression)
{
	return written_walker(expression, NULL);
}

static bool
written_plan_walker(PlanState *node, void *context)
{
	return expression_is_written((Node *) node->plan->targetlist) ||
		   expression_is_written((Node *) node->plan->qual) ||
		   expression_is_written((Node *) own_conditions(node->plan)) ||
		   planstate_tree_walker(node, written_plan_walker, context);
}

bool
plan_is_written(PlanState *node)
{
	return written_plan_walker(node, NULL);
}

/* What a part of a plan reads. */
typedef struct Sources
{
	const Index *parents; /* by place in the range table; 0 for what is no partition or child */
	Bitmapset *places;
} Sources;

static bool
sources_walker(PlanState *node, Sources *sources)
{
	Index place = scanned_place(node->plan);

	CHECK_FOR_INTERRUPTS();
	while (sources->parents[place])
		place = sources->parents[place];
	if (place)
		sources->places = bms_add_member(sources->places, (int) place);
	return planstate_tree_walker(node, sources_walker, sources);
}

static Index *
parents_in(const PlannedStmt *plan)
{
	Index *parents = palloc0(sizeof(Index) * (list_length(plan->rtable) + 1));
	ListCell *cell;

	foreach(cell, plan->appendRelations)
	{
		const AppendRelInfo *link = lfirst(cell);

		if (OidIsValid(link->parent_reloid))
			parents[link->child_relid] = link->parent_relid;
	}
	return parents;
}

/* The range table entries of a view and of the views beneath it, once for each use. */
typedef struct Expansion
{
	Oid view;
	bool is_collecting; /* if not, it starts to within each subquery of an expression */
	int entries_seen;
	List *entries;
} Expansion;

static bool
expansion_walker(Node *node, Expansion *expansion)
{
	RangeTblEntry *entry = (RangeTblEntry *) node;
	Expansion outer = *expansion;

	CHECK_FOR_INTERRUPTS();
	if (!node)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, expansion_walker, expansion,
								 QTW_EXAMINE_RTES_BEFORE);
	if (!IsA(node, RangeTblEntry))
	{
		expansion->is_collecting |= IsA(node, SubLink);
		(void) expression_tree_walker(node, expansion_walker, expansion);
	}
	else if (entry->relid != outer.view) /* before 16 a view's query lists the view itself */
	{
		if (expansion->is_collecting)
			expansion->entries = lappend(expansion->entries, entry);
		expansion->view = entry->relid;
		if (++expansion->entries_seen < MAX_VIEW_ENTRIES && entry->rtekind == RTE_RELATION)
			(void) expansion_walker((Node *) view_query(entry->relid), expansion);
	}
	expansion->view = outer.view;
	expansion->is_collecting = outer.is_collecting;
	return expansion->entries_seen >= MAX_VIEW_ENTRIES;
}

static int
count_alike(List *entries, const RangeTblEntry *entry)
{
	int count = 0;
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	foreach(cell, entries)
	{
		const RangeTblEntry *other = lfirst(cell);

		count += other->rtekind == entry->rtekind && other->relid == entry->relid &&
				 strcmp(other->eref->aliasname, entry->eref->aliasname) == 0;
	}
	return count;
}

/* "parts" has a Bitmapset of places for each. */
static bool
accounts_for(Oid view, const PlannedStmt *plan, List *parts, bool is_subquery)
{
	Expansion expansion = {view, !is_subquery};
	List *matched = NIL;
	ListCell *cell;

	(void) expansion_walker((Node *) view_query(view), &expansion);
	foreach(cell, parts)
	{
		int matched_before = list_length(matched);
		int place = -1;

		while ((place = bms_next_member(lfirst(cell), place)) >= 0)
		{
			RangeTblEntry *entry = rt_fetch(place, plan->rtable);
			int in_view = count_alike(expansion.entries, entry);

			if (in_view == 0)
				continue;

			/* More of them than the view has: the query has joined it to itself. */
			matched = lappend(matched, entry);
			if (count_alike(matched, entry) > in_view)
				return false;
		}
		if (list_length(matched) == matched_before)
			return false;
	}
	return true;
}

Oid
view_behind(const PlannedStmt *plan, List *parts, bool is_subquery, List *named)
{
	const Index *parents = parents_in(plan);
	List *places = NIL;
	ListCell *cell;

	foreach(cell, parts)
	{
		Sources sources = {parents};

		(void) sources_walker(lfirst(cell), &sources);
		places = lappend(places, sources.places);
	}
	foreach(cell, named)
		if (accounts_for(lfirst_oid(cell), plan, places, is_subquery))
			return lfirst_oid(cell);
	return InvalidOid;
}
