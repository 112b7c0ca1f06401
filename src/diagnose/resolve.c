/*
 * resolve.c
 *		Asks the server which type, operator or function a name would mean.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parse_func.h"
#include "parser/parse_oper.h"
#include "parser/parser.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "diagnose/resolve.h"

bool
schema_is_usable(Oid schema)
{
	return OidIsValid(schema) &&
		   DatumGetBool(DirectFunctionCall2(has_schema_privilege_id, ObjectIdGetDatum(schema),
											CStringGetTextDatum("USAGE")));
}

/* Whether the server can look for the name without raising an error. */
static bool
can_look_up(const List *name)
{
	return list_length(name) == 1 ||
		   (list_length(name) == 2 &&
			schema_is_usable(get_namespace_oid(strVal(linitial(name)), true)));
}

Oid
find_type(const TypeName *name)
{
	Oid type;

	if (name->pct_type || !can_look_up(name->names))
		return InvalidOid;
	if (list_length(name->names) == 1)
		type = TypenameGetTypid(strVal(linitial(name->names)));
	else
		type = GetSysCacheOid2(
			TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(strVal(lsecond(name->names))),
			ObjectIdGetDatum(get_namespace_oid(strVal(linitial(name->names)), true)));
	if (!get_typisdefined(type))
		return InvalidOid;
	return name->arrayBounds ? get_array_type(type) : type;
}

Oid
find_formatted_type(const char *name)
{
	return find_type(linitial_node(TypeName, raw_parser(name, RAW_PARSE_TYPE_NAME)));
}

char *
type_to_write(Oid type)
{
	if (type == TIMESTAMPOID || type == TIMESTAMPTZOID)
		return pstrdup(type == TIMESTAMPOID ? "timestamp" : "timestamptz");
	return format_type_with_typemod(type, -1);
}

List *
functions_named(const char *name)
{
	CatCList *found = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
	List *functions = NIL;

	for (int i = 0; i < found->n_members; i++)
		functions =
			lappend_oid(functions, ((Form_pg_proc) GETSTRUCT(&found->members[i]->tuple))->oid);
	ReleaseSysCacheList(found);
	return functions;
}

FuncCandidateList
call_candidates(List *name, int count)
{
	if (!can_look_up(name) || count > FUNC_MAX_ARGS)
		return NULL;
	return FuncnameGetCandidates(name, count, NIL, count >= 0, count >= 0, false, true);
}

static bool
stands_for_element(Oid type)
{
	return type == ANYELEMENTOID || type == ANYNONARRAYOID || type == ANYENUMOID ||
		   type == ANYCOMPATIBLEOID || type == ANYCOMPATIBLENONARRAYOID;
}

static bool
stands_for_array(Oid type)
{
	return type == ANYARRAYOID || type == ANYCOMPATIBLEARRAYOID;
}

/* What a declared type comes to, as enforce_generic_type_consistency() has it in plain cases. */
static Oid
actual_type(Oid type, int count, const Oid *declared, const Oid *given)
{
	Oid element = InvalidOid;

	if (!IsPolymorphicType(type))
		return type;
	for (int i = 0; i < count; i++)
	{
		Oid implied = stands_for_array(declared[i]) ? get_base_element_type(given[i]) : given[i];

		if (given[i] == UNKNOWNOID || !IsPolymorphicType(declared[i]))
			continue;
		if ((!stands_for_array(declared[i]) && !stands_for_element(declared[i])) ||
			(OidIsValid(element) && element != implied))
			return InvalidOid;
		element = implied;
	}
	if (stands_for_array(type))
		return get_array_type(element);
	return stands_for_element(type) ? element : InvalidOid;
}

static void
settle_types(Resolved *resolved, int count, const Oid *declared, const Oid *given)
{
	resolved->result = actual_type(resolved->result, count, declared, given);
	for (int i = 0; i < count; i++)
		resolved->wanted[i] = actual_type(declared[i], count, declared, given);
}

bool
resolve_operator(const char *name, Oid left, Oid right, Resolved *resolved)
{
	Operator tuple = oper(NULL, list_make1(makeString(pstrdup(name))), left, right, true, -1);
	Form_pg_operator found;

	if (!tuple)
		return false;
	found = (Form_pg_operator) GETSTRUCT(tuple);
	resolved->function = found->oprcode;
	resolved->result = found->oprresult;
	settle_types(resolved, 2, (Oid[]){found->oprleft, found->oprright}, (Oid[]){left, right});
	ReleaseSysCache(tuple);
	return true;
}

static Node *
value_of_type(Oid type)
{
	return (Node *) makeNullConst(type, -1, InvalidOid);
}

bool
resolve_call(List *name, int count, const Oid *types, Resolved *resolved)
{
	List *arguments = NIL;
	Oid *declared = NULL;
	Oid variadic_type;
	int variadic_count;
	bool returns_set;

	if (!can_look_up(name) || count > FUNC_MAX_ARGS)
		return false;

	/* Without arguments to look at, the server would not take date(x) for a cast. */
	for (int i = 0; i < count; i++)
		arguments = lappend(arguments, value_of_type(types[i]));
	switch (func_get_detail(name, arguments, NIL, count, unconstify(Oid *, types), true, true,
							false, &resolved->function, &resolved->result, &returns_set,
							&variadic_count, &variadic_type, &declared, NULL))
	{
		case FUNCDETAIL_NOTFOUND:
		case FUNCDETAIL_MULTIPLE:
			return false;
		case FUNCDETAIL_COERCION:
			resolved->wanted[0] = resolved->result;
			return true;
		default:
			settle_types(resolved, count, declared, types);
			return true;
	}
}

bool
cast_exists(Oid source, Oid target, Oid *function)
{
	*function = InvalidOid;
	return find_coercion_pathway(target, source, COERCION_EXPLICIT, function) !=
			   COERCION_PATH_NONE ||
		   can_coerce_type(1, &source, &target, COERCION_EXPLICIT);
}

Oid
common_type(List *types)
{
	List *values = NIL;
	Oid common;
	ListCell *cell;

	foreach(cell, types)
		values = lappend(values, value_of_type(lfirst_oid(cell)));
	common = select_common_type(NULL, values, NULL, NULL);
	return OidIsValid(common) && verify_common_type(common, values) ? common : InvalidOid;
}
