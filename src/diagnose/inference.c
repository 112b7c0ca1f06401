/*
 * inference.c
 *		Works out the types of raw expressions, where they are certain.
 */
#include "postgres.h"

#include "catalog/heap.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"

#include "advice/spelling.h"
#include "base/compat.h"
#include "diagnose/habits.h"
#include "diagnose/inference.h"
#include "diagnose/literals.h"
#include "diagnose/resolve.h"
#include "diagnose/visible.h"

/* Past this many, every further expression is of no known type. */
#define MAX_NODES_TYPED 10000

/* Searching so many columns counts as typing one more node. */
#define COLUMNS_PER_NODE 100

/* Each unknown name is compared with every column in sight. */
#define MAX_NAMES_GUESSED 20

/* Any number of so many digits is a bigint. */
#define BIGINT_DIGITS 18

static Oid
constant_type(A_Const *constant)
{
	Node *value = A_CONST_VALUE(constant);
	const char *digits;

	if (A_CONST_IS_NULL(constant) || IsA(value, String))
		return UNKNOWNOID;
	if (IsA(value, Integer))
		return INT4OID;
	if (!IsA(value, Float))
		return IsA(value, BitString) ? BITOID : BOOLOID;
	digits = FLOAT_TEXT(value);
	if (strpbrk(digits, ".eE"))
		return NUMERICOID;
	return strlen(digits) <= BIGINT_DIGITS ? INT8OID : InvalidOid;
}

static Oid
keyword_type(const SQLValueFunction *keyword)
{
	switch (keyword->op)
	{
		case SVFOP_CURRENT_DATE:
			return DATEOID;
		case SVFOP_CURRENT_TIMESTAMP:
		case SVFOP_CURRENT_TIMESTAMP_N:
			return TIMESTAMPTZOID;
		case SVFOP_LOCALTIMESTAMP:
		case SVFOP_LOCALTIMESTAMP_N:
			return TIMESTAMPOID;
		default:
			return InvalidOid;
	}
}

/* A string that a subquery returns has become text. */
static Oid
output_type(Inference *inference, Node *select, int position)
{
	const Scope *scope = scope_of_select(inference->mistake->outline, select);
	Node *value = ((SelectStmt *) select)->larg ? NULL : selected_expression(scope, position);
	Oid type = value ? type_of(inference, scope, value) : InvalidOid;

	return type == UNKNOWNOID ? TEXTOID : type;
}

/* A source's columns are in sight in the order of its select list. */
static Oid
visible_type(Inference *inference, const Sight *sight, int index)
{
	const Visible *column = list_nth(sight->columns, index);
	int first = index;

	if (OidIsValid(column->type) || !column->source->select)
		return column->type;
	while (first > 0 && ((Visible *) list_nth(sight->columns, first - 1))->source == column->source)
		first--;
	return output_type(inference, (Node *) column->source->select, index - first);
}

/* The type of the one column in sight that an unknown name can be a slip for. */
static Oid
misspelt_type(Mistake *mistake, const Scope *scope, const char *qualifier, const char *name)
{
	Sight all = sight_from(mistake, scope, NULL);
	List *nearest = all.is_whole ? nearest_columns(&all, name, UNLIKE_BY_ONE_SLIP) : NIL;
	const Visible *column = list_length(nearest) == 1 ? linitial(nearest) : NULL;

	if (!column || column->is_exposed || (qualifier && !goes_by(column->source, qualifier)) ||
		is_date_unit(name) || SystemAttributeByName(name) ||
		sight_from(mistake, scope, name).sources)
		return InvalidOid;
	return column->type;
}

static Oid
column_type(Inference *inference, const Scope *scope, const ColumnRef *reference)
{
	Sight sight;
	bool is_near = false;
	Oid type = InvalidOid;
	ListCell *cell;

	if (!scope || !IsA(llast(reference->fields), String))
		return InvalidOid;
	sight = sight_from(inference->mistake, scope, qualifier_in(reference->fields));
	inference->nodes_typed += list_length(sight.columns) / COLUMNS_PER_NODE;
	foreach(cell, sight.columns)
	{
		const Visible *column = lfirst(cell);
		bool is_own;
		Oid found;

		if (strcmp(column->name, strVal(llast(reference->fields))) != 0)
			continue;
		is_own = list_member_ptr(scope->sources, column->source);
		if (is_near && !is_own)
			break;
		is_near = is_own;

		/* A source whose columns are not known might hide an outer one of this name. */
		found = is_own || sight.is_whole
					? visible_type(inference, &sight, foreach_current_index(cell))
					: InvalidOid;
		if (!OidIsValid(found) || (OidIsValid(type) && found != type))
			return InvalidOid;
		type = found;
	}
	if (OidIsValid(type) || ++inference->names_guessed > MAX_NAMES_GUESSED)
		return type;
	return misspelt_type(inference->mistake, scope, qualifier_in(reference->fields),
						 strVal(llast(reference->fields)));
}

static Oid
array_type(Inference *inference, const Scope *scope, const A_ArrayExpr *array)
{
	List *types = NIL;
	ListCell *cell;

	foreach(cell, array->elements)
	{
		types = list_append_unique_oid(types, type_of(inference, scope, lfirst(cell)));
		if (list_member_oid(types, InvalidOid))
			return InvalidOid;
	}
	return types ? get_array_type(common_type(types)) : InvalidOid;
}

static Oid
subscripted_type(Inference *inference, const Scope *scope, const A_Indirection *indirection)
{
	Oid container = type_of(inference, scope, indirection->arg);
	ListCell *cell;

	foreach(cell, indirection->indirection)
		if (!IsA(lfirst(cell), A_Indices) || lfirst_node(A_Indices, cell)->is_slice)
			return InvalidOid;
	return container == JSONBOID ? JSONBOID : get_element_type(container);
}

static Oid
conjunction_type(Inference *inference, const Scope *scope, const BoolExpr *conjunction)
{
	ListCell *cell;

	foreach(cell, inference->is_strict ? conjunction->args : NIL)
		if (type_of(inference, scope, lfirst(cell)) != BOOLOID)
			return InvalidOid;
	return BOOLOID;
}

static Oid
result_type(Inference *inference, const Scope *scope, Node *node)
{
	List *sites = sites_of(inference->mistake->outline, scope, node);
	Site *site = sites ? llast(sites) : NULL;

	if (!site)
		return InvalidOid;
	type_operands(inference, site);
	judge_site(inference, site);
	return site->result;
}

static Oid
infer(Inference *inference, const Scope *scope, Node *node)
{
	switch (nodeTag(node))
	{
		case T_A_Const:
			return constant_type((A_Const *) node);
		case T_SQLValueFunction:
			return keyword_type((SQLValueFunction *) node);
		case T_ColumnRef:
			return column_type(inference, scope, (ColumnRef *) node);
		case T_A_ArrayExpr:
			return array_type(inference, scope, (A_ArrayExpr *) node);
		case T_A_Indirection:
			return subscripted_type(inference, scope, (A_Indirection *) node);
		case T_BoolExpr:
			return conjunction_type(inference, scope, (BoolExpr *) node);
		case T_BooleanTest:
		case T_NullTest:
			return BOOLOID;
		case T_RowExpr:
			return RECORDOID;
		case T_ParamRef:
		{
			int number = ((ParamRef *) node)->number;

			return number >= 1 && number <= list_length(inference->parameters)
					   ? list_nth_oid(inference->parameters, number - 1)
					   : InvalidOid;
		}
		case T_SubLink:
		{
			SubLink *link = (SubLink *) node;

			if (link->subLinkType == EXPR_SUBLINK)
				return output_type(inference, link->subselect, 0);
			return link->subLinkType == ARRAY_SUBLINK ? InvalidOid : BOOLOID;
		}
		default:
			return result_type(inference, scope, node);
	}
}

void
assume_type(Inference *inference, const Node *node, Oid type)
{
	Oid *known = palloc(sizeof(Oid));

	*known = type;
	*name_map_slot(&inference->types, node, "") = known;
}

Oid
type_of(Inference *inference, const Scope *scope, Node *node)
{
	const Oid *known = *name_map_slot(&inference->types, node, "");
	Oid type;

	if (known)
		return *known;
	if (++inference->nodes_typed > MAX_NODES_TYPED)
		return InvalidOid;
	check_stack_depth();

	/* A recursive CTE can lead back to this node. */
	assume_type(inference, node, InvalidOid);
	type = infer(inference, scope, node);
	assume_type(inference, node, type);
	return type;
}

void
type_operands(Inference *inference, Site *site)
{
	ListCell *cell;

	foreach(cell, site->operands)
	{
		Operand *operand = lfirst(cell);

		operand->type = type_of(inference, operand->scope, operand->node);
	}
}

Oid
compared_type(const Operand *operand)
{
	if (!operand->is_quantified || operand->type == UNKNOWNOID || !OidIsValid(operand->type))
		return operand->type;
	return get_base_element_type(operand->type);
}

static bool
may_call(const Inference *inference, Oid function)
{
	return !OidIsValid(function) ||
		   function_verdict(inference->mistake->policy, function) != FUNCTION_FORBIDDEN;
}

static void
note_misfit(Site *site, Operand *operand)
{
	operand->fits = false;
	site->is_wrong = true;
}

static bool
is_bad_value(const Inference *inference, const Node *node, Oid type)
{
	return string_in(node) && OidIsValid(type) &&
		   (node == inference->rejected ? TypeCategory(type) != TYPCATEGORY_STRING
										: cannot_be_value(string_in(node), type));
}

static void
judge_string(Inference *inference, Site *site, Operand *operand, Oid wanted)
{
	if (operand->is_quantified)
		wanted = get_array_type(wanted);
	if (operand->type != UNKNOWNOID || !is_bad_value(inference, operand->node, wanted))
		return;
	operand->wanted = wanted;
	note_misfit(site, operand);
}

/* In doc ->> 'key'::int the cast takes only the key, and the operator does take an integer. */
static bool
is_miscast_key(const Inference *inference, const Site *site, const Operand *operand)
{
	return strncmp(site->name, "->", 2) == 0 && IsA(operand->node, TypeCast) &&
		   is_bad_value(inference, ((TypeCast *) operand->node)->arg, operand->type);
}

static void
judge_operator(Inference *inference, Site *site)
{
	const char *name = strcmp(site->name, "between") == 0 ? "<=" : site->name;
	bool gives_left = IsA(site->node, A_Expr) && ((A_Expr *) site->node)->kind == AEXPR_NULLIF;
	Operand *left = linitial(site->operands);
	Resolved resolved;
	ListCell *cell;

	for_each_from(cell, site->operands, 1)
	{
		Operand *right = lfirst(cell);

		if (!resolve_operator(name, left->type, compared_type(right), &resolved) ||
			is_miscast_key(inference, site, right))
		{
			note_misfit(site, right);
			continue;
		}
		judge_string(inference, site, left, resolved.wanted[0]);
		judge_string(inference, site, right, resolved.wanted[1]);
		right->fits &= left->fits;
		if (may_call(inference, resolved.function))
			site->result = gives_left ? resolved.wanted[0] : resolved.result;
	}
}

static void
judge_call(Inference *inference, Site *site)
{
	Oid types[FUNC_MAX_ARGS];
	Resolved resolved;
	ListCell *cell;

	foreach(cell, site->operands)
		types[foreach_current_index(cell)] = ((Operand *) lfirst(cell))->type;
	if (!resolve_call(((FuncCall *) site->node)->funcname, list_length(site->operands), types,
					  &resolved))
	{
		site->is_wrong = true;
		return;
	}
	foreach(cell, site->operands)
		judge_string(inference, site, lfirst(cell), resolved.wanted[foreach_current_index(cell)]);
	if (may_call(inference, resolved.function))
		site->result = resolved.result;
}

static void
judge_choice(Inference *inference, Site *site)
{
	List *types = list_make1_oid(UNKNOWNOID);
	ListCell *cell;

	foreach(cell, site->operands)
	{
		Operand *operand = lfirst(cell);

		if (list_member_oid(types, operand->type))
			continue;
		types = lappend_oid(types, operand->type);
		if (OidIsValid(common_type(types)))
			continue;
		types = list_delete_last(types);
		note_misfit(site, operand);
	}
	site->result = common_type(types);
	foreach(cell, site->operands)
	{
		Operand *operand = lfirst(cell);

		judge_string(inference, site, operand, site->result);
		operand->side = !operand->fits ? 1 : operand->type == UNKNOWNOID ? NO_SIDE : 0;
	}
}

static void
judge_cast(Inference *inference, Site *site)
{
	Operand *operand = linitial(site->operands);
	Oid function = InvalidOid;

	site->result = find_type(((TypeCast *) site->node)->typeName);
	if (!OidIsValid(site->result))
		return;

	/* The target decides the types within ARRAY[]. */
	if (OidIsValid(operand->type) && !IsA(operand->node, A_ArrayExpr) &&
		!cast_exists(operand->type, site->result, &function))
		note_misfit(site, operand);
	judge_string(inference, site, operand, site->result);
	if (!may_call(inference, function) ||
		(inference->is_strict && (site->is_wrong || !OidIsValid(operand->type))))
		site->result = InvalidOid;
}

void
judge_site(Inference *inference, Site *site)
{
	const FuncCall *call = site->kind == SITE_CALL ? (FuncCall *) site->node : NULL;
	bool is_known = true;
	ListCell *cell;

	site->is_wrong = false;
	site->result = InvalidOid;
	foreach(cell, site->operands)
	{
		Operand *operand = lfirst(cell);

		operand->fits = true;
		operand->wanted = InvalidOid;
		is_known &= OidIsValid(compared_type(operand));
	}

	/* A cast has its type whatever becomes of its operand. */
	if (site->kind == SITE_CAST)
	{
		judge_cast(inference, site);
		return;
	}
	if (call && (!is_known || call->func_variadic))
		site->is_wrong = !call_candidates(call->funcname, list_length(site->operands));
	else if (call)
		judge_call(inference, site);
	else if (is_known && site->kind == SITE_OPERATOR)
		judge_operator(inference, site);
	else if (is_known)
		judge_choice(inference, site);
	if (site->is_wrong)
		site->result = InvalidOid;
}
