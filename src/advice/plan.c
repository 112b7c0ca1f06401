/*
 * plan.c
 *		Names what makes a plan expensive, and what would make it cheap.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"

#include "advice/narrowing.h"
#include "advice/origin.h"
#include "advice/paths.h"
#include "advice/plan.h"
#include "advice/scans.h"
#include "base/plan_node.h"

/* Of a view's tables, only the costliest so many are searched for a column to filter on. */
#define MAX_TABLES_SEARCHED 4

/* The suspects that one walk over a plan, or over a part of it, has found. */
typedef struct Survey
{
	PlannedStmt *plan;
	Refused refused;
	List *tables;			/* of TableScans, the costliest first */
	SubPlanState *repeated; /* the costliest subquery that runs again for each row */
	Cost repeated_cost;
	PlanState *product; /* the largest join that pairs every row with every row */
	double pairs;
	PlanState *recursion;
} Survey;

/* Invalid if the node scans no table. */
static Oid
scanned_relation(const Survey *survey, const Plan *plan)
{
	Index place = scanned_place(plan);

	return place ? rt_fetch(place, survey->plan->rtable)->relid : InvalidOid;
}

/* The table that a partition or child is read through. */
static Oid
whole_table(const Survey *survey, Oid relid)
{
	List *ancestors;
	ListCell *cell;

	if (list_member_oid(survey->refused.named, relid))
		return relid;
	ancestors = relation_ancestors(relid);
	foreach(cell, ancestors)
		if (list_member_oid(survey->refused.named, lfirst_oid(cell)))
			return lfirst_oid(cell);
	return ancestors && get_rel_relispartition(relid) ? llast_oid(ancestors) : relid;
}

static void
note_scan(Survey *survey, Scan *scan, Oid relid, Cost cost)
{
	Oid table = whole_table(survey, relid);
	TableScans *scans = NULL;
	ListCell *cell;

	foreach(cell, survey->tables)
		if (((TableScans *) lfirst(cell))->table == table)
			scans = lfirst(cell);
	if (!scans)
	{
		scans = palloc(sizeof(TableScans));
		*scans = (TableScans){table, .biggest = scan, .biggest_relid = relid};
		survey->tables = lappend(survey->tables, scans);
	}
	scans->cost += cost;
	scans->parts = list_append_unique_oid(scans->parts, relid);
	if (scan->plan.total_cost > scans->biggest->plan.total_cost)
	{
		scans->biggest = scan;
		scans->biggest_relid = relid;
	}
}

double
rows_examined(PlanState *node)
{
	Relation table = IsA(node, SeqScanState) ? ((ScanState *) node)->ss_currentRelation : NULL;

	if (table && node->plan->qual)
		return Max(node->plan->plan_rows, table->rd_rel->reltuples);
	return Max(node->plan->plan_rows, outerPlan(node->plan) ? outerPlan(node->plan)->plan_rows : 0);
}

static bool
survey_walker(PlanState *node, Survey *survey)
{
	Plan *plan = node->plan;
	Oid relid = scanned_relation(survey, plan);
	Cost own_cost = plan->total_cost;
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	foreach(cell, node->subPlan)
	{
		SubPlanState *subquery = lfirst(cell);
		Cost cost = subquery->subplan->per_call_cost * rows_examined(node);

		own_cost -= cost;
		if (!subquery->subplan->useHashTable && cost > survey->repeated_cost)
		{
			survey->repeated = subquery;
			survey->repeated_cost = cost;
		}
	}
	if (IsA(plan, RecursiveUnion))
		survey->recursion = node;

	if (OidIsValid(relid))
		note_scan(survey, (Scan *) plan, relid, Max(own_cost, 0));
	else if (IsA(plan, NestLoop) && !((NestLoop *) plan)->nestParams)
	{
		double outer = outerPlan(plan)->plan_rows;
		double inner = innerPlan(plan)->plan_rows;

		if (outer > 1 && inner > 1 && outer * inner > survey->pairs)
		{
			survey->product = node;
			survey->pairs = outer * inner;
		}
	}
	return planstate_tree_walker(node, survey_walker, survey);
}

static int
compare_costs(const ListCell *a, const ListCell *b)
{
	Cost difference = ((TableScans *) lfirst(b))->cost - ((TableScans *) lfirst(a))->cost;

	return (difference > 0) - (difference < 0);
}

static void
survey_plan(PlanState *node, Survey *survey)
{
	(void) survey_walker(node, survey);
	list_sort(survey->tables, compare_costs);
}

/* The OIDs of the query's own relations on one side of a join. */
static List *
relations_of_side(const Survey *survey, PlanState *side)
{
	Survey part = {survey->plan, survey->refused};
	List *relations = NIL;

	survey_plan(side, &part);
	for (int i = 0; i < Min(list_length(part.tables), MAX_TABLES_SEARCHED); i++)
	{
		Oid named = named_relation_over(((TableScans *) list_nth(part.tables, i))->table,
										survey->refused.named);

		if (OidIsValid(named))
			relations = list_append_unique_oid(relations, named);
	}
	return relations;
}

static const char *
side_name(List *relations)
{
	return relations ? relation_display_name(linitial_oid(relations)) : "a subquery or function";
}

/* For a join, a subquery or a recursion that the agent cannot rewrite. */
static PlanAdvice
advise_on_view(const Survey *survey, Oid view)
{
	const char *name = relation_display_name(view);
	const char *fix = NULL;

	for (int i = 0; !fix && i < Min(list_length(survey->tables), MAX_TABLES_SEARCHED); i++)
		fix = filter_for_view(&survey->refused, list_nth(survey->tables, i), view);
	return (PlanAdvice){
		name, psprintf(", because of the work that is done inside the view %s", name),
		fix ? fix : "the view is too costly as it is, so use another relation or tell the user"};
}

static PlanAdvice
advise_on_product(const Survey *survey)
{
	PlanState *outer = outerPlanState(survey->product);
	PlanState *inner = innerPlanState(survey->product);
	bool has_condition = ((Join *) survey->product->plan)->joinqual != NIL;
	Oid view = view_behind(survey->plan, list_make2(outer, inner), false, survey->refused.named);
	List *left = relations_of_side(survey, outer);
	List *right = relations_of_side(survey, inner);
	const char *keys;

	if (OidIsValid(view))
		return advise_on_view(survey, view);
	keys = has_condition ? NULL : keys_between(survey->refused.policy, left, right);
	return (PlanAdvice){
		NULL,
		psprintf(", because the join of %s with %s has no %s and so pairs about %.0f rows",
				 side_name(left), side_name(right),
				 has_condition ? "equality condition" : "condition", survey->pairs),
		keys ? psprintf("add a join condition by the foreign keys, %s", keys)
			 : "add a join condition (JOIN ... ON a.key = b.key), or filter both sides first"};
}

/* Row security adds subqueries that are neither the agent's nor a view's. */
static bool
has_row_security(const Survey *survey)
{
	ListCell *cell;

	foreach(cell, survey->tables)
		if (check_enable_rls(((TableScans *) lfirst(cell))->table, InvalidOid, true) != RLS_NONE)
			return true;
	return false;
}

/* Whether the subquery is that of a NOT IN or a <> ALL which all the node's rows must pass. */
static bool
is_not_in(const Plan *plan, const SubPlan *subquery)
{
	ListCell *cell;

	foreach(cell, list_concat_copy(own_conditions(plan), plan->qual))
	{
		bool is_negated = is_notclause(lfirst(cell));
		Node *tested = is_negated ? (Node *) get_notclausearg(lfirst(cell)) : lfirst(cell);
		Node *test = subquery->testexpr;
		const char *name;

		if (!IsA(tested, SubPlan) || ((SubPlan *) tested)->plan_id != subquery->plan_id ||
			subquery->subLinkType != (is_negated ? ANY_SUBLINK : ALL_SUBLINK))
			continue;

		/* A row is compared column by column. */
		if (IsA(test, BoolExpr))
			test = linitial(((BoolExpr *) test)->args);
		name = IsA(test, OpExpr) ? get_opname(((OpExpr *) test)->opno) : NULL;
		return name && strcmp(name, is_negated ? "=" : "<>") == 0;
	}
	return false;
}

static PlanAdvice
advise_on_not_in(const Survey *survey, const char *source)
{
	PlanAdvice advice = {
		NULL, psprintf(", because NOT IN searches %s again for every row", source),
		"for a.x NOT IN (SELECT y FROM b) write NOT EXISTS (SELECT 1 FROM b WHERE b.y = a.x), which "
		"differs only for NULLs: it keeps a row whose x is NULL, and it ignores a NULL y, for which "
		"NOT IN returns no rows"};

	if (try_not_exists(survey->refused.trials) == OUTCOME_TOO_COSTLY)
	{
		PlanAdvice more = advise_on_scans(&survey->refused, survey->tables, 0);

		advice.fix =
			psprintf("%s. It would still cost too much%s, so the question must be narrowed; %s",
					 advice.fix, more.cause, more.fix);
	}
	return advice;
}

static PlanAdvice
advise_on_repetition(const Survey *survey)
{
	const SubPlan *subquery = survey->repeated->subplan;
	PlanState *body = survey->repeated->planstate;
	const char *source;

	if (!expression_is_written(subquery->testexpr, survey->refused.written) &&
		!plan_is_written(body, survey->refused.written))
	{
		/* The planner may also have derived all its conditions anew from the agent's. */
		Oid view = view_behind(survey->plan, list_make1(body), true, survey->refused.named);

		if (OidIsValid(view))
			return advise_on_view(survey, view);
		if (has_row_security(survey))
			return advise_on_scans(&survey->refused, survey->tables, 0);
	}
	source = side_name(relations_of_side(survey, body));
	if (is_not_in(survey->repeated->parent->plan, subquery))
		return advise_on_not_in(survey, source);
	if (!subquery->parParam)
		return (PlanAdvice){
			NULL, psprintf(", because a subquery searches %s again for every row", source),
			"filter the subquery so that it returns far fewer rows"};
	return (PlanAdvice){
		NULL, psprintf(", because a correlated subquery reads %s again for every row", source),
		"rewrite it as a join with GROUP BY or as a window function, and filter it"};
}

PlanAdvice
advise_on_plan(const Subject *subject, QueryDesc *desc, List *named, Cost notable, Trials *trials)
{
	Survey survey = {
		desc->plannedstmt,
		{policy_for(subject), named, trials, trials ? fingerprints_of(trials->query) : NULL}};
	PlanAdvice advice;
	Cost scan_cost;
	Oid view;

	survey_plan(desc->planstate, &survey);
	scan_cost = survey.tables ? ((TableScans *) linitial(survey.tables))->cost : 0;

	if (survey.pairs * cpu_tuple_cost > Max(Max(scan_cost, survey.repeated_cost), notable))
		return advise_on_product(&survey);
	if (survey.repeated_cost > Max(2 * scan_cost, notable))
		return advise_on_repetition(&survey);

	advice = advise_on_scans(&survey.refused, survey.tables, notable);
	if (advice.object || !survey.recursion)
		return advice;
	if (plan_is_written(survey.recursion, survey.refused.written))
		return (PlanAdvice){NULL, " in a recursive CTE", "give the recursion a much lower bound"};
	view = view_behind(survey.plan, list_make1(survey.recursion), false, named);
	return OidIsValid(view) ? advise_on_view(&survey, view) : advice;
}
