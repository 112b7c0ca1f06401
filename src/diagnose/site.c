/*
 * site.c
 *		Finds the operands that a raw node brings together.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "miscadmin.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "diagnose/resolve.h"
#include "diagnose/site.h"

#define MAX_OPERANDS FUNC_MAX_ARGS
#define MAX_COLUMNS_EXAMINED 50

const char *
string_in(const Node *node)
{
	Node *value = node && IsA(node, A_Const) ? A_CONST_VALUE((A_Const *) node) : NULL;

	return value && IsA(value, String) ? strVal(value) : NULL;
}

bool
is_operation(const Node *node, const char *name)
{
	const A_Expr *operation = (const A_Expr *) node;

	return node && IsA(node, A_Expr) && operation->kind == AEXPR_OP && operation->lexpr &&
		   strcmp(strVal(llast(operation->name)), name) == 0;
}

const Scope *
scope_of_select(Outline *outline, Node *select)
{
	return scope_within(outline, &(Source){.select = (SelectStmt *) select});
}

Node *
selected_expression(const Scope *scope, int position)
{
	ListCell *cell;

	foreach(cell, scope ? scope->select->targetList : NIL)
	{
		Node *value = lfirst_node(ResTarget, cell)->val;

		CHECK_FOR_INTERRUPTS();
		if ((IsA(value, ColumnRef) && IsA(llast(((ColumnRef *) value)->fields), A_Star)) ||
			(IsA(value, A_Indirection) &&
			 IsA(llast(((A_Indirection *) value)->indirection), A_Star)))
			break;
		if (foreach_current_index(cell) == position)
			return value;
	}
	return NULL;
}

bool
has_stray_within_group(const FuncCall *call)
{
	FuncCandidateList all = call->agg_within_group ? call_candidates(call->funcname, -1) : NULL;

	for (FuncCandidateList candidate = all; candidate; candidate = candidate->next)
	{
		HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(candidate->oid));
		char kind;

		if (!HeapTupleIsValid(tuple))
			return false;
		kind = ((Form_pg_aggregate) GETSTRUCT(tuple))->aggkind;
		ReleaseSysCache(tuple);
		if (AGGKIND_IS_ORDERED_SET(kind))
			return false;
	}
	return all != NULL;
}

bool
is_doubled_equals(const A_Expr *operation)
{
	return list_length(operation->name) == 1 && strcmp(strVal(llast(operation->name)), "==") == 0 &&
		   !OpernameGetCandidates(operation->name, 'b', true);
}

static Site *
new_site(SiteKind kind, void *node, int location, const char *name)
{
	Site *site = palloc(sizeof(Site));

	*site = (Site){kind, node, location, name};
	return site;
}

/* The node may be NULL, for a value that cannot be found. */
static Operand *
add_operand(Site *site, const Scope *scope, void *node, int side)
{
	Operand *operand = palloc(sizeof(Operand));

	CHECK_FOR_INTERRUPTS();
	*operand = (Operand){node, scope, side};
	if (list_length(site->operands) <= MAX_OPERANDS)
		site->operands = lappend(site->operands, operand);
	return operand;
}

static Site *
operation_site(const Scope *scope, A_Expr *operation)
{
	Site *site =
		new_site(SITE_OPERATOR, operation, operation->location, strVal(llast(operation->name)));
	List *right = operation->rexpr && IsA(operation->rexpr, List) ? (List *) operation->rexpr
																  : list_make1(operation->rexpr);
	ListCell *cell;

	if (list_length(operation->name) > 1)
		return NULL;
	if (strstr(site->name, "BETWEEN"))
		site->name = "between";
	else if (is_doubled_equals(operation))
		site->name = "=";
	site->is_plain = operation->kind == AEXPR_OP || operation->kind == AEXPR_LIKE ||
					 operation->kind == AEXPR_ILIKE ||
					 (operation->kind == AEXPR_IN && list_length(right) == 1);
	add_operand(site, scope, operation->lexpr, 0);
	foreach(cell, right)
		add_operand(site, scope, lfirst(cell), 1)->is_quantified =
			operation->kind == AEXPR_OP_ANY || operation->kind == AEXPR_OP_ALL;
	return site;
}

static Site *
subquery_site(Outline *outline, const Scope *scope, SubLink *link)
{
	const Scope *inner = scope_of_select(outline, link->subselect);
	Site *site = new_site(SITE_OPERATOR, link, link->location,
						  link->operName ? strVal(llast(link->operName)) : "=");

	if (!link->testexpr || list_length(link->operName) > 1 ||
		((SelectStmt *) link->subselect)->larg)
		return NULL;
	add_operand(site, scope, link->testexpr, 0);
	add_operand(site, inner, selected_expression(inner, 0), 1);
	return site;
}

static Site *
call_site(const Scope *scope, FuncCall *call)
{
	Site *site = new_site(SITE_CALL, call, call->location, strVal(llast(call->funcname)));
	ListCell *cell;

	site->is_plain = !call->agg_order;
	foreach(cell, call->args)
		add_operand(site, scope, lfirst(cell), list_length(site->operands));
	foreach(cell, call->agg_within_group && !has_stray_within_group(call) ? call->agg_order : NIL)
		add_operand(site, scope, lfirst_node(SortBy, cell)->node, list_length(site->operands));
	return site;
}

static Site *
choice_site(const Scope *scope, Node *node, const char *name, List *branches)
{
	Site *site = new_site(SITE_CHOICE, node, -1, name);
	ListCell *cell;

	foreach(cell, branches)
		add_operand(site, scope, lfirst(cell), 0);
	return site;
}

static List *
case_sites(const Scope *scope, CaseExpr *choice)
{
	Site *test = new_site(SITE_OPERATOR, choice, -1, "=");
	Site *results = choice_site(scope, (Node *) choice, "choice", NIL);
	ListCell *cell;

	add_operand(test, scope, choice->arg, 0);
	foreach(cell, choice->args)
	{
		add_operand(test, scope, lfirst_node(CaseWhen, cell)->expr, 1);
		add_operand(results, scope, lfirst_node(CaseWhen, cell)->result, 0);
	}
	if (choice->defresult)
		add_operand(results, scope, choice->defresult, 0);
	return list_make2(test, results);
}

static void
add_branches(Outline *outline, Site *site, SelectStmt *select, int position)
{
	const Scope *scope = scope_of_select(outline, (Node *) select);

	check_stack_depth();
	if (list_length(site->operands) > MAX_OPERANDS)
		return;
	if (select->larg)
	{
		add_branches(outline, site, select->larg, position);
		add_branches(outline, site, select->rarg, position);
	}
	else
		add_operand(site, scope, selected_expression(scope, position), 0);
}

/* The length of the select lists, or -1 if they differ, so that their places do not correspond. */
static int
common_width(const SelectStmt *select)
{
	int width;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (!select->larg)
		return list_length(select->targetList);
	width = common_width(select->larg);
	return width == common_width(select->rarg) ? width : -1;
}

/* One site for each column, unless this set operation is itself a branch of another. */
static List *
set_operation_sites(Outline *outline, const Scope *scope, SelectStmt *select)
{
	const SelectStmt *outer = scope->outer ? scope->outer->select : NULL;
	const Scope *first = scope_of_select(outline, (Node *) select);
	List *sites = NIL;

	if (!select->larg || (outer && (outer->larg == select || outer->rarg == select)) ||
		common_width(select) < 0)
		return NIL;
	for (int i = 0; i < MAX_COLUMNS_EXAMINED && selected_expression(first, i); i++)
	{
		sites = lappend(sites, choice_site(scope, (Node *) select, "choice", NIL));
		add_branches(outline, llast(sites), select, i);
	}
	return sites;
}

static List *
all_sites_of(Outline *outline, const Scope *scope, Node *node)
{
	Site *site;

	switch (nodeTag(node))
	{
		case T_A_Expr:
			return list_make1(operation_site(scope, (A_Expr *) node));
		case T_SubLink:
			return list_make1(subquery_site(outline, scope, (SubLink *) node));
		case T_FuncCall:
			return list_make1(call_site(scope, (FuncCall *) node));
		case T_CaseExpr:
			return case_sites(scope, (CaseExpr *) node);
		case T_CoalesceExpr:
			return list_make1(choice_site(scope, node, "choice", ((CoalesceExpr *) node)->args));
		case T_MinMaxExpr:
			return list_make1(choice_site(scope, node, "greatest", ((MinMaxExpr *) node)->args));
		case T_SelectStmt:
			return set_operation_sites(outline, scope, (SelectStmt *) node);
		case T_TypeCast:
			site = new_site(SITE_CAST, node, ((TypeCast *) node)->location,
							((TypeCast *) node)->typeName->arrayBounds ? "::[]" : "::");
			site->is_plain = true;
			add_operand(site, scope, ((TypeCast *) node)->arg, 0);
			return list_make1(site);
		default:
			return NIL;
	}
}

/* Rows are compared field by field, and not by their type's operator. */
static bool
can_be_examined(const Site *site)
{
	ListCell *cell;

	foreach(cell, site ? site->operands : NIL)
	{
		const Node *node = ((Operand *) lfirst(cell))->node;

		if (!node || (site->kind == SITE_OPERATOR && IsA(node, RowExpr)))
			return false;
	}

	/* The start of a long list after IN stands for the rest. */
	return site && (site->kind == SITE_OPERATOR || list_length(site->operands) <= MAX_OPERANDS);
}

List *
sites_of(Outline *outline, const Scope *scope, Node *node)
{
	List *sites = NIL;
	ListCell *cell;

	foreach(cell, all_sites_of(outline, scope, node))
		if (can_be_examined(lfirst(cell)))
			sites = lappend(sites, lfirst(cell));
	return sites;
}
