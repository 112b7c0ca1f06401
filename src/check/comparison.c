/*
 * comparison.c
 *		How far one comparison with a value bounds a column.
 *
 * Nothing is evaluated, so no function runs and no error can arise.  Operators
 * go by name: the function rule has judged what stands behind them.
 */
#include "postgres.h"

#include <math.h>

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/rangetypes.h"
#include "utils/timestamp.h"

#include "advice/advice.h"
#include "check/bounds.h"
#include "names.h"

static bool
keeps_order(const FuncExpr *call)
{
	if (list_length(call->args) == 0)
		return false;
	if (call->funcformat == COERCE_IMPLICIT_CAST)
		return true;

	/* date(x) is a cast too. */
	return list_length(call->args) == 1 && is_date_type(call->funcresulttype) &&
		   is_date_type(exprType(linitial(call->args))) && call->funcid < FirstNormalObjectId;
}

Node *
without_casts(Node *node)
{
	for (;;)
	{
		if (IsA(node, RelabelType))
			node = (Node *) ((RelabelType *) node)->arg;
		else if (IsA(node, CollateExpr))
			node = (Node *) ((CollateExpr *) node)->arg;
		else if (IsA(node, CoerceToDomain))
			node = (Node *) ((CoerceToDomain *) node)->arg;
		else if (IsA(node, FuncExpr) && keeps_order((FuncExpr *) node))
			node = linitial(((FuncExpr *) node)->args);
		else
			return node;
	}
}

/* NULL unless it is a constant other than the null value. */
static const Const *
as_constant(Node *node)
{
	node = without_casts(node);
	return IsA(node, Const) && !((Const *) node)->constisnull ? (Const *) node : NULL;
}

List *
array_elements(Node *array)
{
	const Const *constant;
	List *elements = NIL;
	ArrayType *values;
	ArrayIterator iterator;
	Datum value;
	bool is_null;
	int16 length;
	bool by_value;

	while (IsA(array, ArrayCoerceExpr))
		array = (Node *) ((ArrayCoerceExpr *) array)->arg;
	if (IsA(array, ArrayExpr))
		return ((ArrayExpr *) array)->elements;
	constant = as_constant(array);
	if (!constant || !type_is_array(constant->consttype))
		return list_make1(array);

	values = DatumGetArrayTypeP(constant->constvalue);
	get_typlenbyval(ARR_ELEMTYPE(values), &length, &by_value);
	iterator = array_create_iterator(values, 0, NULL);
	while (array_iterate(iterator, &value, &is_null))
		elements = lappend(elements, makeConst(ARR_ELEMTYPE(values), -1, InvalidOid, length, value,
											   is_null, by_value));
	array_free_iterator(iterator);
	return elements;
}

/* Whether no value of the type lies beyond it. */
static bool
is_extreme_datum(Oid type, Datum value)
{
	switch (type)
	{
		case DATEOID:
			return DATE_NOT_FINITE(DatumGetDateADT(value));
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return TIMESTAMP_NOT_FINITE(DatumGetTimestamp(value));
		case FLOAT4OID:
			return !isfinite(DatumGetFloat4(value));
		case FLOAT8OID:
			return !isfinite(DatumGetFloat8(value));
		case NUMERICOID:
			return numeric_is_inf(DatumGetNumeric(value)) || numeric_is_nan(DatumGetNumeric(value));
		case INT4OID:
			return DatumGetInt32(value) == PG_INT32_MIN || DatumGetInt32(value) == PG_INT32_MAX;
		case INT8OID:
			return DatumGetInt64(value) == PG_INT64_MIN || DatumGetInt64(value) == PG_INT64_MAX;
		case TEXTOID:
		case VARCHAROID:
		case BPCHAROID:
			return *TextDatumGetCString(value) == '\0';
		default:
			return false;
	}
}

static bool is_extreme(Node *value);

static bool
any_is_extreme(List *values)
{
	ListCell *cell;

	foreach(cell, values)
		if (is_extreme(lfirst(cell)))
			return true;
	return false;
}

static bool
spells_infinity(Node *value)
{
	const Const *word = as_constant(value);

	return word && word->consttype == TEXTOID &&
		   strstr(asc_tolower(TextDatumGetCString(word->constvalue), NAMEDATALEN), "infinity");
}

/* Infinity stays so through casts and arithmetic.  As a COALESCE's fallback it is harmless. */
static bool
is_extreme(Node *value)
{
	check_stack_depth();
	value = without_casts(value);
	switch (nodeTag(value))
	{
		case T_Const:
			return as_constant(value) &&
				   is_extreme_datum(((Const *) value)->consttype, ((Const *) value)->constvalue);
		case T_CoerceViaIO:
			return spells_infinity((Node *) ((CoerceViaIO *) value)->arg);
		case T_FuncExpr:
			return TypeCategory(exprType(value)) != TYPCATEGORY_STRING &&
				   any_is_extreme(((FuncExpr *) value)->args);
		case T_OpExpr:
			return TypeCategory(exprType(value)) != TYPCATEGORY_STRING &&
				   any_is_extreme(((OpExpr *) value)->args);
		case T_CoalesceExpr:
			return is_extreme(linitial(((CoalesceExpr *) value)->args));
		case T_SubLink:
		{
			List *targets = castNode(Query, ((SubLink *) value)->subselect)->targetList;

			return targets && is_extreme((Node *) linitial_node(TargetEntry, targets)->expr);
		}
		default:
			return false;
	}
}

static bool
is_open_end(Node *end)
{
	end = without_casts(end);
	return (IsA(end, Const) && ((Const *) end)->constisnull) || is_extreme(end);
}

/* The bounds of what lies within the value, or overlaps it. */
static Bounds
range_bounds(Node *value)
{
	const Const *constant = as_constant(value);

	if (constant && type_is_range(constant->consttype))
	{
		TypeCacheEntry *type = lookup_type_cache(constant->consttype, TYPECACHE_RANGE_INFO);
		Oid element = type->rngelemtype->type_id;
		RangeBound lower;
		RangeBound upper;
		bool empty;

		range_deserialize(type, DatumGetRangeTypeP(constant->constvalue), &lower, &upper, &empty);
		if (empty)
			return BOUND_BOTH;
		return (lower.infinite || is_extreme_datum(element, lower.val) ? 0 : BOUND_BELOW) |
			   (upper.infinite || is_extreme_datum(element, upper.val) ? 0 : BOUND_ABOVE);
	}
	if (IsA(value, FuncExpr) && type_is_range(exprType(value)) &&
		list_length(((FuncExpr *) value)->args) >= 2)
		return (is_open_end(linitial(((FuncExpr *) value)->args)) ? 0 : BOUND_BELOW) |
			   (is_open_end(lsecond(((FuncExpr *) value)->args)) ? 0 : BOUND_ABOVE);
	return BOUND_BOTH;
}

/* Everything contains an empty array or range. */
static bool
is_empty_container(Node *value)
{
	const Const *constant = as_constant(value);

	if (constant && type_is_range(constant->consttype))
		return RangeIsEmpty(DatumGetRangeTypeP(constant->constvalue));
	return array_elements(value) == NIL;
}

/* Whether a pattern is known to begin with one of these characters, or to be empty. */
static bool
lacks_prefix(Node *pattern, const char *wildcards)
{
	const Const *constant;

	/* A concatenation, or an ESCAPE clause. */
	for (;;)
	{
		pattern = without_casts(pattern);
		if (IsA(pattern, OpExpr))
			pattern = linitial(((OpExpr *) pattern)->args);
		else if (IsA(pattern, FuncExpr) && ((FuncExpr *) pattern)->args)
			pattern = linitial(((FuncExpr *) pattern)->args);
		else
			break;
	}
	constant = as_constant(pattern);
	if (!constant || (constant->constlen != -1 && constant->consttype != UNKNOWNOID))
		return false;
	return strchr(wildcards, constant->consttype == UNKNOWNOID
								 ? *DatumGetCString(constant->constvalue)
								 : *TextDatumGetCString(constant->constvalue)) != NULL;
}

Bounds
comparison_bounds(Oid opno, Node *value, bool commuted, bool negated)
{
	static const char *const less[] = {"<", "<=", NULL};
	static const char *const greater[] = {">", ">=", NULL};
	static const char *const within[] = {"<@", "&&", "<<=", "<<", NULL};
	static const char *const containing[] = {"@>", ">>=", ">>", "-|-", "@@", "?", NULL};
	static const char *const like[] = {"~~", "~~*", NULL};
	const char *name;

	if (negated)
		opno = get_negator(opno);
	if (commuted && OidIsValid(opno))
		opno = get_commutator(opno);
	name = OidIsValid(opno) ? get_opname(opno) : NULL;
	if (!name)
		return UNBOUNDED;

	if (strcmp(name, "=") == 0)
		return BOUND_BOTH;
	if (name_is_listed(name, less))
		return is_extreme(value) ? UNBOUNDED : BOUND_ABOVE;
	if (name_is_listed(name, greater))
		return is_extreme(value) ? UNBOUNDED : BOUND_BELOW;
	if (name_is_listed(name, within))
		return range_bounds(value);
	if (name_is_listed(name, containing))
		return is_empty_container(value) ? UNBOUNDED : BOUND_BOTH;
	if (name_is_listed(name, like))
		return lacks_prefix(value, "%_") ? UNBOUNDED : BOUND_BOTH;
	if (strcmp(name, "^@") == 0)
		return lacks_prefix(value, "") ? UNBOUNDED : BOUND_BOTH;
	return UNBOUNDED;
}
