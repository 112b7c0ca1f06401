/*
 * check_lists.c
 *		Finds "column IN (...)" in a constraint, however it was written or restored.
 *
 * Any other condition is left out: the server deparses one only with the table locked.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "agent/agent.h"
#include "agent/check_lists.h"
#include "base/expression.h"
#include "policy/statistics.h"

static List *
checks_of(Oid index, AttrNumber field, Oid owner)
{
	Relation catalog = table_open(ConstraintRelationId, AccessShareLock);
	SysScanDesc scan = scan_by_oid(catalog, index, field, owner);
	List *checks = NIL;
	HeapTuple tuple;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_constraint constraint = (Form_pg_constraint) GETSTRUCT(tuple);
		bool isnull;
		Datum condition =
			heap_getattr(tuple, Anum_pg_constraint_conbin, RelationGetDescr(catalog), &isnull);

		if (constraint->contype == CONSTRAINT_CHECK && constraint->convalidated && !isnull &&
			!(constraint->connoinherit && has_subclass(owner)))
			checks = lappend(checks, stringToNode(TextDatumGetCString(condition)));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return checks;
}

List *
relation_checks(Oid relid)
{
	return checks_of(ConstraintRelidTypidNameIndexId, Anum_pg_constraint_conrelid, relid);
}

static bool
is_column(Node *node, AttrNumber column)
{
	node = without_relabeling(node);
	return IsA(node, CoerceToDomainValue) || (IsA(node, Var) && ((Var *) node)->varattno == column);
}

/* NULL unless the expression is a constant, or an integer that is cast to another number. */
static Const *
constant_of(Node *node)
{
	const FuncExpr *cast = (FuncExpr *) (node = without_relabeling(node));

	if (IsA(node, FuncExpr) && cast->funcformat != COERCE_EXPLICIT_CALL &&
		list_length(cast->args) == 1 && exprType(linitial(cast->args)) == INT4OID &&
		is_plain_number(cast->funcresulttype))
		node = linitial(cast->args);
	return IsA(node, Const) && !((Const *) node)->constisnull ? (Const *) node : NULL;
}

/* NIL unless every element is a constant.  With a NULL among them, any value passes the check. */
static List *
elements_of(Node *array)
{
	List *elements = NIL;
	const Const *whole;
	ListCell *cell;

	if (IsA(array, ArrayCoerceExpr) && IsA(((ArrayCoerceExpr *) array)->elemexpr, RelabelType))
		array = (Node *) ((ArrayCoerceExpr *) array)->arg;
	if (IsA(array, ArrayExpr))
		elements = list_copy(((ArrayExpr *) array)->elements);
	else if ((whole = constant_of(array)) != NULL && type_is_array(whole->consttype))
	{
		ArrayType *values = DatumGetArrayTypeP(whole->constvalue);
		ArrayIterator iterator = array_create_iterator(values, 0, NULL);
		Const element = *makeNullConst(ARR_ELEMTYPE(values), -1, InvalidOid);

		while (array_iterate(iterator, &element.constvalue, &element.constisnull))
			elements = lappend(elements, copyObject(&element));
	}
	foreach(cell, elements)
		if (!(lfirst(cell) = constant_of(lfirst(cell))))
			return NIL;
	return elements;
}

static bool
compares_column(Oid operator, List * operands, AttrNumber column)
{
	const char *name = get_opname(operator);

	return name && strcmp(name, "=") == 0 && list_length(operands) == 2 &&
		   is_column(linitial(operands), column);
}

static List *
list_in(Node *condition, AttrNumber column)
{
	List *values = NIL;
	ListCell *cell;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (IsA(condition, ScalarArrayOpExpr))
	{
		const ScalarArrayOpExpr *test = (ScalarArrayOpExpr *) condition;

		if (test->useOr && compares_column(test->opno, test->args, column))
			return elements_of(lsecond(test->args));
	}
	if (IsA(condition, OpExpr))
	{
		const OpExpr *test = (OpExpr *) condition;

		if (compares_column(test->opno, test->args, column) && constant_of(lsecond(test->args)))
			return list_make1(constant_of(lsecond(test->args)));
	}
	foreach(cell, is_andclause(condition) ? ((BoolExpr *) condition)->args : NIL)
		if ((values = list_in(lfirst(cell), column)) != NIL)
			return values;
	foreach(cell, is_orclause(condition) ? ((BoolExpr *) condition)->args : NIL)
	{
		const NullTest *test = lfirst(cell);
		List *more = list_in(lfirst(cell), column);

		if (!more && !(IsA(test, NullTest) && test->nulltesttype == IS_NULL &&
					   is_column((Node *) test->arg, column)))
			return NIL;
		values = list_concat(values, more);
	}
	return values;
}

List *
listed_values(List *checks, const Column *column)
{
	List *shortest = NIL;
	ListCell *cell;

	if (get_typtype(column->type) == TYPTYPE_DOMAIN)
		checks = list_concat_copy(
			checks, checks_of(ConstraintTypidIndexId, Anum_pg_constraint_contypid, column->type));
	foreach(cell, checks)
	{
		List *values = list_in(lfirst(cell), column->number);

		if (values && (!shortest || list_length(values) < list_length(shortest)))
			shortest = values;
	}
	return shortest;
}
