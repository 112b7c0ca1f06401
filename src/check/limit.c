/*
 * limit.c
 *		The rules limit_required and limit_too_high.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"

#include "base/expression.h"
#include "base/name_map.h"
#include "check/check.h"

/* A query level, and the levels around it whose CTEs it can see. */
typedef struct Level
{
	Query *query;
	struct Level *outer;
	bool ctes_are_listed;
} Level;

/* Each CTE is worked out once, or a chain of them could take exponential time. */
typedef struct Cte
{
	Query *query;
	bool is_measured;
	bool is_bounded;
} Cte;

typedef struct Measure
{
	Check *check;
	bool compute;
	NameMap *ctes; /* of Cte, by the query that has the WITH */
} Measure;

static bool query_is_bounded(Measure *measure, Query *query, Level *outer);

/* NO_LIMIT for none, for ALL or NULL, and for a value that is not known. */
static int64
limit_of(Measure *measure, Query *query)
{
	Node *limit = query->limitCount;
	Const *value;

	if (!limit)
		return NO_LIMIT;
	if (IsA(limit, FuncExpr) && ((FuncExpr *) limit)->funcid == F_INT8_INT4 &&
		IsA(linitial(((FuncExpr *) limit)->args), Const))
		limit = linitial(((FuncExpr *) limit)->args);
	else if (!IsA(limit, Const) && measure->compute && !checkExprHasSubLink(limit))
		limit = estimated_value(limit, measure->check->params);

	if (!IsA(limit, Const))
	{
		measure->check->facts.flags |= FACT_COMPUTED_LIMIT;
		return NO_LIMIT;
	}
	value = (Const *) limit;
	if (value->constisnull)
		return NO_LIMIT;

	/* The executor has its own error for a negative one. */
	return Max(0, value->consttype == INT4OID ? DatumGetInt32(value->constvalue)
											  : DatumGetInt64(value->constvalue));
}

static bool
limit_is_low_enough(const Measure *measure, int64 limit)
{
	int max_rows = measure->check->subject->limits.max_rows;

	return limit != NO_LIMIT && (max_rows == NO_LIMIT || limit <= max_rows);
}

static bool
limit_bounds(const Measure *measure, int64 limit)
{
	if (limit != NO_LIMIT && limit == measure->check->subject->limits.max_rows)
		measure->check->facts.flags |= FACT_HIGHEST_LIMIT;
	return limit_is_low_enough(measure, limit);
}

static Cte *
find_cte(Measure *measure, Level *level, const char *name)
{
	ListCell *cell;

	foreach(cell, level->ctes_are_listed ? NIL : level->query->cteList)
	{
		const CommonTableExpr *written = lfirst(cell);
		Cte *cte = palloc0(sizeof(Cte));

		cte->query = castNode(Query, written->ctequery);
		*name_map_slot(&measure->ctes, level->query, written->ctename) = cte;
	}
	level->ctes_are_listed = true;
	return *name_map_slot(&measure->ctes, level->query, name);
}

static bool
cte_is_bounded(Measure *measure, RangeTblEntry *entry, Level *level)
{
	Cte *cte;

	for (Index up = 0; level && up < entry->ctelevelsup; up++)
		level = level->outer;
	if (!level || entry->self_reference || !(cte = find_cte(measure, level, entry->ctename)))
		return false;
	if (!cte->is_measured)
		cte->is_bounded = query_is_bounded(measure, cte->query, level);
	cte->is_measured = true;
	return cte->is_bounded;
}

static bool
entry_is_bounded(Measure *measure, RangeTblEntry *entry, Level *level)
{
	ListCell *cell;

	switch (entry->rtekind)
	{
		case RTE_SUBQUERY:
			return query_is_bounded(measure, entry->subquery, level);
		case RTE_CTE:
			return cte_is_bounded(measure, entry, level);
		case RTE_VALUES:
			return limit_is_low_enough(measure, list_length(entry->values_lists));
		case RTE_FUNCTION:
			foreach(cell, entry->functions)
				if (expression_returns_set(lfirst_node(RangeTblFunction, cell)->funcexpr))
					return false;
			return true;
		default:
			return false;
	}
}

/* For a node of a join tree, or of a tree of set operations. */
static bool
rows_are_bounded(Measure *measure, Node *node, Level *level)
{
	ListCell *cell;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (IsA(node, RangeTblRef))
		return entry_is_bounded(
			measure, rt_fetch(((RangeTblRef *) node)->rtindex, level->query->rtable), level);
	if (IsA(node, JoinExpr))
		return rows_are_bounded(measure, ((JoinExpr *) node)->larg, level) &&
			   rows_are_bounded(measure, ((JoinExpr *) node)->rarg, level);
	if (IsA(node, SetOperationStmt))
	{
		SetOperationStmt *operation = (SetOperationStmt *) node;
		bool left = rows_are_bounded(measure, operation->larg, level);

		if (operation->op == SETOP_UNION)
			return left && rows_are_bounded(measure, operation->rarg, level);
		return left || (operation->op == SETOP_INTERSECT &&
						rows_are_bounded(measure, operation->rarg, level));
	}
	foreach(cell, castNode(FromExpr, node)->fromlist)
		if (!rows_are_bounded(measure, lfirst(cell), level))
			return false;
	return true;
}

static bool
shape_is_bounded(Measure *measure, Query *query, Level *outer)
{
	Level level = {query, outer};

	if (query->hasTargetSRFs || query->commandType != CMD_SELECT)
		return false;
	if (!query->groupClause && (query->hasAggs || query->havingQual || query->groupingSets))
		return true;
	return rows_are_bounded(
		measure, query->setOperations ? query->setOperations : (Node *) query->jointree, &level);
}

static bool
query_is_bounded(Measure *measure, Query *query, Level *outer)
{
	return limit_bounds(measure, limit_of(measure, query)) ||
		   shape_is_bounded(measure, query, outer);
}

pg_attribute_always_inline void
measure_rows(Check *check, Query *query, bool compute)
{
	Measure measure = {check, compute};

	check->facts.flags &= ~(FACT_BOUNDED | FACT_COMPUTED_LIMIT | FACT_HIGHEST_LIMIT);
	check->facts.limit = limit_of(&measure, query);
	if (limit_bounds(&measure, check->facts.limit) || shape_is_bounded(&measure, query, NULL))
		check->facts.flags |= FACT_BOUNDED;
}

static const char *
limit_advice(const Check *check, const char *verb)
{
	int max_rows = check->subject->limits.max_rows;

	return psprintf("aggregate or filter it, or for a top-N or a sample %s%s", verb,
					max_rows == NO_LIMIT ? "" : psprintf(" of at most %d", max_rows));
}

void
check_limit(Check *check, QueryDesc *desc)
{
	const Limits *limits = &check->subject->limits;
	const Facts *facts = &check->facts;
	bool computed = facts->flags & FACT_COMPUTED_LIMIT;
	bool by_estimate =
		limits->require_limit == REQUIRE_LIMIT_AUTO || (facts->flags & FACT_TABLE_COPY);
	const char *message = "the query has no LIMIT";
	double expected_rows = desc ? desc->plannedstmt->planTree->plan_rows : -1;
	Problem *problem;

	if (facts->kind != QUERY_DATA || (facts->flags & FACT_BOUNDED) || check->explain_only ||
		check->nested || limits->require_limit == REQUIRE_LIMIT_OFF)
		return;
	if (!desc && computed)
		return;

	if (by_estimate)
	{
		if (limits->max_rows == NO_LIMIT)
			return;
		if (!desc && check->problems)
			((Problem *) llast(check->problems))->remark =
				psprintf("if the query can return more than %d rows, it also needs a LIMIT",
						 limits->max_rows);
		if (!desc || !rows_surely_exceed(desc, limits->max_rows))
			return;
		message =
			psprintf("the query has no LIMIT and would return about %.0f rows", expected_rows);
	}

	if (facts->limit != NO_LIMIT)
	{
		problem = add_problem(&check->problems, PROBLEM_LIMIT_TOO_HIGH, NULL, -1,
							  psprintf("LIMIT " INT64_FORMAT " is too high", facts->limit),
							  limit_advice(check, "use a LIMIT"));
		problem_set_numbers(problem, limits->max_rows, (double) facts->limit);
		return;
	}

	problem = add_problem(&check->problems, PROBLEM_LIMIT_REQUIRED, NULL, -1,
						  computed ? "the query's LIMIT is not known before it runs" : message,
						  limit_advice(check, computed ? "add a constant LIMIT" : "add a LIMIT"));
	if (facts->flags & FACT_TABLE_COPY)
		problem->remark = "to do so, write COPY (SELECT ...) TO STDOUT";
	if (by_estimate)
		problem_set_numbers(problem, limits->max_rows, expected_rows);
}
