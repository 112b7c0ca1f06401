/*
 * origin.c
 *		Tells the parts of a plan that the agent wrote from those that a view brought in.
 *
 * The planner dissolves views, but two traces remain.  A stored expression has no
 * location in any text.  And what a plan scans keeps the alias that the view gave it.
 *
 * An SQL function that the planner inlines brings locations in its own body.  So where the
 * query's tree is at hand, a node must also have its like at the same place in that.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "parser/parsetree.h"

#include "advice/narrowing.h"
#include "advice/origin.h"
#include "base/plan_node.h"

/* Views that each read another twice double the count at every level. */
#define MAX_VIEW_ENTRIES 1000

#define FINGERPRINTS (1 << 20)

int
condition_location(const Node *condition)
{
	if (IsA(condition, OpExpr))
		return ((const OpExpr *) condition)->location;
	if (IsA(condition, ScalarArrayOpExpr))
		return ((const ScalarArrayOpExpr *) condition)->location;
	return -1;
}

/* Unlike exprLocation(), never that of an argument. */
static int
own_location(const Node *node)
{
	switch (nodeTag(node))
	{
		case T_Var:
		case T_Const:
		case T_Aggref:
		case T_CaseExpr:
		case T_CoalesceExpr:
			return exprLocation(node);
		case T_FuncExpr:
			return ((const FuncExpr *) node)->location;
		case T_CoerceViaIO:
			return ((const CoerceViaIO *) node)->location;
		case T_NullTest:
			return ((const NullTest *) node)->location;
		default:
			return condition_location(node);
	}
}

/* A hash of the node's location, tag and type; 0 if it has no location. */
static int
fingerprint_of(const Node *node)
{
	int location = own_location(node);
	uint32 kind;

	if (location <= 0)
		return 0;
	kind = hash_combine(murmurhash32(nodeTag(node)), exprType(node));
	return (int) (murmurhash32(murmurhash32(kind) + location) % FINGERPRINTS) + 1;
}

static bool
fingerprints_walker(Node *node, Bitmapset **fingerprints)
{
	CHECK_FOR_INTERRUPTS();
	if (!node)
		return false;
	*fingerprints = bms_add_member(*fingerprints, fingerprint_of(node));
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, fingerprints_walker, fingerprints, 0);
	return expression_tree_walker(node, fingerprints_walker, fingerprints);
}

Bitmapset *
fingerprints_of(Query *query)
{
	Bitmapset *fingerprints = NULL;

	(void) fingerprints_walker((Node *) query, &fingerprints);
	return fingerprints;
}

bool
expression_is_written(Node *expression, Bitmapset *written)
{
	int fingerprint;

	CHECK_FOR_INTERRUPTS();
	if (!expression)
		return false;
	fingerprint = fingerprint_of(expression);
	return (fingerprint && (!written || bms_is_member(fingerprint, written))) ||
		   expression_tree_walker(expression, expression_is_written, written);
}

bool
plan_is_written(PlanState *node, Bitmapset *written)
{
	return expression_is_written((Node *) node->plan->targetlist, written) ||
		   expression_is_written((Node *) node->plan->qual, written) ||
		   expression_is_written((Node *) own_conditions(node->plan), written) ||
		   planstate_tree_walker(node, plan_is_written, written);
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
	bool is_collecting; /* if not, only the subqueries of expressions add entries */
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

/* As view_behind(), for one view.  Here each part is a Bitmapset of places in the range table. */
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
