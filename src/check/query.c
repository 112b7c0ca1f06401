/*
 * query.c
 *		Walks an analyzed query and judges all that it names.
 */
#include "postgres.h"

#include "access/transam.h"
#include "commands/prepare.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parse_expr.h"
#include "tcop/utility.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "check/check.h"

/* What the walk has met, from which the query's kind follows. */
#define SAW_DATA 0x01 /* a relation other than a catalog, or a vouched function */
#define SAW_CATALOG 0x02
#define SAW_CONNECTION_CALL 0x04
#define SAW_AGENT_CALL 0x08
#define SAW_OTHER_CALL 0x10
#define SAW_OPERATOR 0x20
#define SAW_ROW_SOURCE 0x40 /* a subquery, VALUES, a set-returning function, ... */

typedef struct Walk
{
	Check *check;
	int seen;
	int location; /* of the node whose functions are being judged */
	int call;	  /* what an ordinary function of that node counts as */
	bool needs_filters;
} Walk;

static bool walker(Node *node, Walk *walk);
static bool visit_list(List *nodes, Walk *walk);

bool
is_connection_keyword(const SQLValueFunction *keyword)
{
	/* CURRENT_ROLE, ..., CURRENT_SCHEMA follow those that tell the time. */
	return keyword->op >= SVFOP_CURRENT_ROLE;
}

static bool
visit_function(Oid function, void *arg)
{
	Walk *walk = arg;

	switch (check_function(walk->check, function, walk->location))
	{
		case FUNCTION_CONNECTION:
			walk->seen |= SAW_CONNECTION_CALL;
			break;
		case FUNCTION_AGENT:
			walk->seen |= SAW_AGENT_CALL;
			break;
		case FUNCTION_BUILTIN:
			/* SELECT now() is as common a ping as SELECT 1. */
			walk->seen |= function == F_NOW ? SAW_OPERATOR : walk->call;
			break;
		case FUNCTION_EXTENSION:
		case FUNCTION_FORBIDDEN:
			walk->seen |= SAW_OTHER_CALL | SAW_ROW_SOURCE;
			break;
		case FUNCTION_VOUCHED:
			walk->seen |= SAW_DATA;
			break;
	}
	return false;
}

static void
visit_functions_of(Node *node, int location, int call, Walk *walk)
{
	walk->location = location;
	walk->call = call;
	check_functions_in_node(node, visit_function, walk);
}

/* Sorting and grouping call the operators of the type's operator class. */
static void
visit_sort_clauses(List *clauses, Walk *walk)
{
	ListCell *cell;

	foreach(cell, clauses)
	{
		SortGroupClause *clause = lfirst(cell);
		Oid operator= OidIsValid(clause->sortop) ? clause->sortop : clause->eqop;

		if (operator>= FirstNormalObjectId)
			check_function(walk->check, get_opcode(operator), -1);
	}
}

static void
visit_relation(Query *query, int source, Oid relid, Walk *walk)
{
	Check *check = walk->check;
	const RelationVerdict *verdict;

	walk->seen |= check_relation(check, relid, -1) == RELATION_CATALOG ? SAW_CATALOG : SAW_DATA;

	verdict = relation_verdict(policy_of(check), relid);
	if (verdict->access == RELATION_FORBIDDEN)
		return;
	walk->needs_filters |= verdict->filter_columns != NIL;
	if (verdict->denied_columns)
		check_columns(check, query, source, verdict->denied_columns);
}

static void
visit_range_entry(Query *query, int source, Walk *walk)
{
	const RangeTblEntry *entry = list_nth(query->rtable, source - 1);

	if (entry->rtekind == RTE_RELATION)
		visit_relation(query, source, entry->relid, walk);
	else if (entry->rtekind != RTE_FUNCTION)
		walk->seen |= SAW_ROW_SOURCE;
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

		add_problem(&walk->check->problems, RULE_STATEMENT_NOT_ALLOWED, lock, -1,
					psprintf("%s is not allowed", lock), "remove the locking clause");
	}
	if (query->hasSubLinks || query->cteList)
		walk->seen |= SAW_ROW_SOURCE;

	foreach(cell, query->rtable)
		visit_range_entry(query, foreach_current_index(cell) + 1, walk);
	visit_sort_clauses(query->sortClause, walk);
	visit_sort_clauses(query->groupClause, walk);
	visit_sort_clauses(query->distinctClause, walk);
	foreach(cell, query->windowClause)
	{
		visit_sort_clauses(lfirst_node(WindowClause, cell)->partitionClause, walk);
		visit_sort_clauses(lfirst_node(WindowClause, cell)->orderClause, walk);
	}
	return query_tree_walker(query, walker, walk, 0);
}

static pg_noinline bool
visit_node(Node *node, Walk *walk)
{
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
		case T_WindowFunc:
			visit_functions_of(node, exprLocation(node), SAW_OTHER_CALL, walk);
			break;

		case T_SortGroupClause:
			visit_sort_clauses(list_make1(node), walk);
			break;
		case T_SetOperationStmt:
			visit_sort_clauses(((SetOperationStmt *) node)->groupClauses, walk);
			break;
		case T_MinMaxExpr:
			if (((MinMaxExpr *) node)->minmaxtype >= FirstNormalObjectId)
			{
				Oid compare =
					lookup_type_cache(((MinMaxExpr *) node)->minmaxtype, TYPECACHE_CMP_PROC)
						->cmp_proc;

				if (OidIsValid(compare))
					check_function(walk->check, compare, exprLocation(node));
			}
			break;
		case T_TableSampleClause:
			check_function(walk->check, ((TableSampleClause *) node)->tsmhandler, -1);
			break;
		case T_SQLValueFunction:
			walk->seen |= is_connection_keyword((SQLValueFunction *) node) ? SAW_CONNECTION_CALL
																		   : SAW_OPERATOR;
			break;
		case T_CoerceToDomain:
			walk->check->facts.flags |= FACT_VOUCHED;
			break;

			/*
			 * A cast through text needs no verdict: only a superuser can write a
			 * type's input and output functions, and every literal and result
			 * calls them anyway.
			 */
		default:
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
	if (!node || IsA(node, Var) || IsA(node, Const) || IsA(node, Param) || IsA(node, RangeTblRef))
		return false;
	return IsA(node, List) ? visit_list((List *) node, walk) : visit_node(node, walk);
}

static QueryKind
kind_of(int seen)
{
	if (seen & SAW_DATA)
		return QUERY_DATA;
	if (seen & SAW_CATALOG)
		return QUERY_CATALOG;
	if (seen & SAW_ROW_SOURCE)
		return QUERY_DATA;
	if (seen & SAW_AGENT_CALL)
		return QUERY_PING;
	if (seen & SAW_OTHER_CALL)
		return QUERY_DATA;
	return seen & SAW_CONNECTION_CALL ? QUERY_HOUSEKEEPING : QUERY_PING;
}

void
check_query(Check *check, Query *query)
{
	Walk walk = {.check = check};

	visit_query(query, &walk);
	if (walk.needs_filters && !check->explain_only)
		check_filters(check, query);
	check->facts.kind = kind_of(walk.seen);
}

/* No hook sees these, so they are analyzed here as EXECUTE is about to, and returned. */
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
	check->facts.kind = kind_of(walk.seen);
	return arguments;
}
