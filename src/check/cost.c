/*
 * cost.c
 *		The rule cost_too_high.
 *
 * The planner counts every partition that it could not rule out.  The executor
 * prunes more as it starts, for conditions such as "day = current_date", so the
 * verdict waits for that and takes their share off the total.
 */
#include "postgres.h"

#include <math.h>

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "advice/outline.h"
#include "advice/plan.h"
#include "base/compat.h"
#include "check/check.h"

/* The costs of one node's children: as planned, and what pruning saved of that. */
typedef struct Children
{
	PlanState *parent;
	Cost planned;
	Cost saved;
	int subqueries_seen;
} Children;

static Cost cost_saved(PlanState *node);

/* How many times the parent's cost includes this child's. */
static double
times_counted(Children *children, PlanState *child)
{
	PlanState *parent = children->parent;

	/* The server's walker meets the subqueries in their order. */
	if (children->subqueries_seen < list_length(parent->subPlan))
	{
		SubPlanState *subquery = list_nth(parent->subPlan, children->subqueries_seen);

		if (subquery->planstate == child)
		{
			children->subqueries_seen++;
			return subquery->subplan->parParam ? rows_examined(parent) : 1;
		}
	}
	if (IsA(parent, NestLoopState) && child == innerPlanState(parent) &&
		!ExecMaterializesOutput(nodeTag(child->plan)))
		return outerPlan(parent->plan)->plan_rows;
	return 1;
}

static bool
add_child(PlanState *child, Children *children)
{
	double times = times_counted(children, child);

	children->planned += times * child->plan->total_cost;
	children->saved += times * cost_saved(child);
	return false;
}

static Cost
cost_saved(PlanState *node)
{
	Children children = {.parent = node};
	List *partitions = NIL;
	Cost total = node->plan->total_cost;
	Cost all = 0;
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	planstate_tree_walker(node, add_child, &children);

	/* A pruned partition has a plan but no state, so the walk did not meet it. */
	if (IsA(node, AppendState))
		partitions = ((Append *) node->plan)->appendplans;
	else if (IsA(node, MergeAppendState))
		partitions = ((MergeAppend *) node->plan)->mergeplans;
	foreach(cell, partitions)
		all += ((Plan *) lfirst(cell))->total_cost;
	if (all > children.planned)
	{
		children.saved += all - children.planned;
		children.planned = all;
	}

	/* A node such as Limit counts only a part of its children's cost. */
	return children.planned > total ? children.saved * total / children.planned : children.saved;
}

Cost
plan_cost(QueryDesc *desc)
{
	Cost total = desc->plannedstmt->planTree->total_cost;

	return desc->plannedstmt->appendRelations ? total - cost_saved(desc->planstate) : total;
}

bool
cost_is_too_high(const Check *check, Cost cost)
{
	return check->subject->limits.max_cost != NO_LIMIT && cost > check->subject->limits.max_cost;
}

void
check_cost(Check *check, QueryDesc *desc, Cost cost, const char *circumstance, Trials *trials)
{
	double ceiling = check->subject->limits.max_cost;
	PlanAdvice advice;
	Problem *problem;

	if (!cost_is_too_high(check, cost))
		return;
	advice = advise_on_plan(check->subject, desc, check->facts.relations, cost / 50, trials);
	problem = add_problem(&check->problems, PROBLEM_COST_TOO_HIGH, advice.object, -1,
						  psprintf("%sthe estimated cost is %.0f, over the ceiling of %.15g%s",
								   circumstance, ceil(cost), ceiling, advice.cause),
						  advice.fix);
	problem_set_numbers(problem, ceiling, cost);
}
