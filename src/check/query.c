/*
 * query.c
 *		Walks an analyzed query and judges all that it names.
 */
#include "postgres.h"

#include "access/transam.h"
#include "commands/prepare.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_expr.h"
#include "tcop/utility.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "check/check.h"
#include "check/implied.h"
#include "check/kind.h"

typedef struct Walk
{
	Check *check;
	int seen;			 /* SAW_* flags */
	int location;		 /* of the node whose functions are being judged */
	int call;			 /* what an ordinary function of that node counts as */
	FunctionReach reach; /* of all that node's functions */
	bool needs_filters;
	Implied implied;
	Node *tested;		/* the query of the last EXISTS that was met */
	List *under_exists; /* of FromEntry: those with protected columns, right under an EXISTS */
} Walk;

static bool walker(Node *node, Walk *walk);
static bool visit_list(List *nodes, Walk *walk);

static bool
visit_function(Oid function, void *arg)
{
	Walk *walk = arg;

	walk->reach |= function_reach(function);

	/* SELECT now() is as common a ping as SELECT 1. */
	walk->seen |= seen_in_call(check_function(walk->check, function, walk->location),
							   function == F_NOW ? SAW_OPERATOR : walk->call);
	return false;
}

static pg_attribute_always_inline void
visit_functions_of(Node *node, int location, int call, Walk *walk)
{
	walk->location = location;
	walk->call = call;
	walk->reach = 0;
	check_functions_in_node(node, visit_function, walk);
	if (unlikely(walk->reach))
		imply_from_call(&walk->implied, node, walk->reach);
}

/* Sorting and grouping call the operators of the type's operator class. */
static FunctionReach
visit_sort_clause(const SortGroupClause *clause, Walk *walk)
{
	Oid operator= OidIsValid(clause->sortop) ? clause->sortop : clause->eqop;

	CHECK_FOR_INTERRUPTS();
	if (operator>= FirstNormalObjectId)
		check_function(walk->check, get_opcode(operator), -1);
	else if (function_reach(get_opcode(clause->eqop)))
		return FINDS_EQUALITY | (OidIsValid(clause->sortop) ? FINDS_ORDER : 0);
	return 0;
}

static void
visit_sort_clauses(List *clauses, List *targets, Walk *walk)
{
	ListCell *cell;

	foreach(cell, clauses)
	{
		FunctionReach reach = visit_sort_clause(lfirst(cell), walk);

		if (reach)
			imply_from_argument(&walk->implied,
								exprType(get_sortgroupclause_expr(lfirst(cell), targets)), reach);
	}
}

static void
visit_set_operation(const SetOperationStmt *operation, Walk *walk)
{
	ListCell *clause;
	ListCell *type;

	forboth(clause, operation->groupClauses, type, operation->colTypes)
		imply_from_argument(&walk->implied, lfirst_oid(type),
							visit_sort_clause(lfirst(clause), walk));
}

static void
visit_window(const WindowClause *window, List *targets, Walk *walk)
{
	visit_sort_clauses(window->partitionClause, targets, walk);
	visit_sort_clauses(window->orderClause, targets, walk);

	/* For RANGE with an offset. */
	if (window->startInRangeFunc >= FirstNormalObjectId)
		check_function(walk->check, window->startInRangeFunc, -1);
	if (window->endInRangeFunc >= FirstNormalObjectId)
		check_function(walk->check, window->endInRangeFunc, -1);
}

static void
visit_extremum(const MinMaxExpr *extremum, Walk *walk)
{
	Oid type = extremum->minmaxtype;
	Oid compare = type >= FirstNormalObjectId
					  ? lookup_type_cache(type, TYPECACHE_CMP_PROC)->cmp_proc
					  : InvalidOid;

	if (compare >= FirstNormalObjectId)
		check_function(walk->check, compare, extremum->location);
	else
		imply_from_argument(&walk->implied, type, FINDS_ORDER);
}

static void
visit_relation(Query *query, int source, Oid relid, Walk *walk)
{
	Check *check = walk->check;
	FromEntry item = {query, source};
	const RelationVerdict *verdict = relation_verdict(policy_of(check), relid);

	if (unlikely(verdict->sources) && verdict->access != RELATION_FORBIDDEN)
	{
		lock_beneath(policy_of(check), relid);

		/* The transaction that it waited for may have changed the rules too. */
		check->policy = NULL;
		verdict = relation_verdict(policy_of(check), relid);
	}
	walk->seen |= check_relation(check, verdict, -1) == RELATION_CATALOG ? SAW_CATALOG : SAW_DATA;
	if (verdict->access == RELATION_FORBIDDEN)
		return;
	walk->needs_filters |= verdict->filter_columns != NIL;
	if (!verdict->denied_columns && !verdict->masked_columns)
		return;
	if ((Node *) query == walk->tested)
		walk->under_exists = append_from_entry(walk->under_exists, item);
	else
		check_columns(check, item, columns_noted_as_read(item));
}

static void
visit_range_entry(Query *query, int source, Walk *walk)
{
	const RangeTblEntry *entry = list_nth(query->rtable, source - 1);

	if (entry->rtekind == RTE_RELATION)
		visit_relation(query, source, entry->relid, walk);
	else if (entry->rtekind != RTE_FUNCTION)
		walk->seen |= SAW_ROW_SOURCE;

	/* A join lists every column beneath it, but only those that USING merges can hold a cast. */
	for (int i = 0; entry->rtekind == RTE_JOIN && i < entry->joinmergedcols; i++)
		walker(list_nth(entry->joinaliasvars, i), walk);
}

static bool
visit_query(Query *query, Walk *walk)
{
	ListCell *cell;

	if (query->commandType != CMD_SELECT)
	{
		forbid_statement(walk->check, GetCommandTagName(CreateCommandTag((Node *) query)), -1);
		walk->seen |= SAW_DATA;
		return false;
	}
	if (query->rowMarks)
	{
		const char *lock = GetCommandTagName(CreateCommandTag((Node *) query));

		add_problem(&walk->check->problems, PROBLEM_STATEMENT_NOT_ALLOWED, lock, -1,
					psprintf("%s is not allowed", lock), "remove the locking clause");
	}
	if (query->hasSubLinks || query->cteList)
		walk->seen |= SAW_ROW_SOURCE;

	foreach(cell, query->rtable)
		visit_range_entry(query, foreach_current_index(cell) + 1, walk);
	if (query->sortClause || query->groupClause || query->distinctClause)
	{
		visit_sort_clauses(query->sortClause, query->targetList, walk);
		visit_sort_clauses(query->groupClause, query->targetList, walk);
		visit_sort_clauses(query->distinctClause, query->targetList, walk);
	}
	foreach(cell, query->windowClause)
		visit_window(lfirst(cell), query->targetList, walk);
	return query_tree_walker(query, walker, walk, QTW_IGNORE_JOINALIASES);
}

static pg_noinline bool
visit_node(Node *node, Walk *walk)
{
	CHECK_FOR_INTERRUPTS();
	switch (nodeTag(node))
	{
		case T_Query:
			check_stack_depth();
			return visit_query((Query *) node, walk);

		case T_FuncExpr:
		{
			FuncExpr *call = (FuncExpr *) node;
			bool is_cast = call->funcformat == COERCE_EXPLICIT_CAST ||
						   call->funcformat == COERCE_IMPLICIT_CAST;

			if (call->funcretset)
				walk->seen |= SAW_ROW_SOURCE;
			if (call->funcid != F_SET_CONFIG)
				visit_functions_of(node, call->location, is_cast ? 0 : SAW_OTHER_CALL, walk);
			else
			{
				walk->seen |= SAW_CONNECTION_CALL;
				check_set_config(walk->check, call);
			}
			break;
		}
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
			visit_functions_of(node, ((OpExpr *) node)->location, SAW_OPERATOR, walk);
			return visit_list(((OpExpr *) node)->args, walk);
		case T_ScalarArrayOpExpr:
		case T_RowCompareExpr:
			visit_functions_of(node, -1, SAW_OPERATOR, walk);
			break;
		case T_Aggref:
			visit_sort_clauses(((Aggref *) node)->aggorder, ((Aggref *) node)->args, walk);
			visit_sort_clauses(((Aggref *) node)->aggdistinct, ((Aggref *) node)->args, walk);
			/* FALLTHROUGH */
		case T_WindowFunc:
			visit_functions_of(node, exprLocation(node), SAW_OTHER_CALL, walk);
			break;

		case T_SubLink:
			if (((SubLink *) node)->subLinkType == EXISTS_SUBLINK)
				walk->tested = ((SubLink *) node)->subselect;
			break;
		case T_SetOperationStmt:
			visit_set_operation((SetOperationStmt *) node, walk);
			break;
		case T_MinMaxExpr:
			visit_extremum((MinMaxExpr *) node, walk);
			break;
		case T_CommonTableExpr:
			if (((CommonTableExpr *) node)->cycle_clause)
				imply_from_cycle(&walk->implied, (CommonTableExpr *) node);
			break;
		case T_TableSampleClause:
			check_function(walk->check, ((TableSampleClause *) node)->tsmhandler, -1);
			break;
		case T_SQLValueFunction:
			walk->seen |= seen_in_keyword((SQLValueFunction *) node);
			break;
		case T_Param:
			if (((Param *) node)->paramkind == PARAM_EXTERN)
				walk->check->facts.flags |= FACT_PARAMETERS;
			return false;
		case T_CoerceToDomain:
			walk->check->facts.flags |= FACT_VOUCHED;
			break;

			/*
			 * A cast through text needs no verdict: only a superuser can write a
			 * type's input and output functions, and every literal and result
			 * calls them anyway.
			 */
		default:
			if (JSON_CONSTRUCTOR_ARGUMENTS(node))
				imply_from_call(&walk->implied, node, FINDS_JSON_CAST);
			break;
	}
	return expression_tree_walker(node, walker, walk);
}

static pg_noinline bool
visit_list(List *nodes, Walk *walk)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, nodes)
		(void) walker(lfirst(cell), walk);
	return false;
}

/* Most nodes name nothing, and are passed here without the cost of the server's walker. */
static bool
walker(Node *node, Walk *walk)
{
	if (node && IsA(node, TargetEntry))
		node = (Node *) ((TargetEntry *) node)->expr;
	if (!node || IsA(node, Var) || IsA(node, Const) || IsA(node, RangeTblRef))
		return false;
	return IsA(node, List) ? visit_list((List *) node, walk) : visit_node(node, walk);
}

/* What can be judged only once the whole tree has been seen. */
static pg_attribute_always_inline void
finish_walk(Node *tree, Walk *walk)
{
	ListCell *cell;

	if (unlikely(walk->under_exists))
		check_columns_under_exists(walk->check, tree, walk->under_exists);
	if (unlikely(walk->check->masked))
		check_mask_comparisons(walk->check, tree);
	if (unlikely(walk->implied.in_records))
		imply_from_records(&walk->implied, tree);
	foreach(cell, walk->implied.functions)
		if (check_implied_function(walk->check, lfirst_oid(cell)) == FUNCTION_VOUCHED)
			walk->seen |= SAW_DATA;
}

pg_attribute_always_inline void
check_query(Check *check, Query *query)
{
	Walk walk = {.check = check};

	visit_query(query, &walk);
	finish_walk((Node *) query, &walk);
	if (walk.needs_filters && !check->explain_only)
		check_filters(check, query);
	check->facts.kind = kind_of(walk.seen);
}

List *
check_execute_arguments(Check *check, ExecuteStmt *statement, const char *source)
{
	CachedPlanSource *prepared = FetchPreparedStatement(statement->name, true)->plansource;
	ParseState *state = make_parsestate(NULL);
	Walk walk = {.check = check};
	List *arguments = NIL;

	state->p_sourcetext = source;
	for (int i = 0; i < Min(list_length(statement->params), prepared->num_params); i++)
	{
		Node *raw = copyObject((Node *) list_nth(statement->params, i));
		Node *given = transformExpr(state, raw, EXPR_KIND_EXECUTE_PARAMETER);
		Node *cast = coerce_to_target_type(state, given, exprType(given), prepared->param_types[i],
										   -1, COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);

		arguments = lappend(arguments, cast ? cast : given);
	}
	free_parsestate(state);

	walker((Node *) arguments, &walk);
	finish_walk((Node *) arguments, &walk);
	check->facts.kind = kind_of(walk.seen);
	return arguments;
}
