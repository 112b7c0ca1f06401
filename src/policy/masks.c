/*
 * masks.c
 *		Analyzes the masks that are expressions, and reads the key for "hash".
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parse_expr.h"
#include "parser/parser.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/subtransaction.h"
#include "policy/masks.h"
#include "policy/rules.h"

static Node *
resolve_value(ParseState *state, ColumnRef *reference)
{
	const Mask *mask = state->p_ref_hook_state;
	Node *name = linitial(reference->fields);
	CoerceToDomainValue *value;

	if (list_length(reference->fields) != 1 || !IsA(name, String) ||
		strcmp(strVal(name), "value") != 0)
		return NULL;
	value = makeNode(CoerceToDomainValue);
	value->typeId = mask->type;
	value->typeMod = mask->typmod;
	value->collation = mask->collation;
	value->location = reference->location;
	return (Node *) value;
}

static Node *
parse_expression(const char *text)
{
	RawStmt *statement = linitial(raw_parser(text, RAW_PARSE_PLPGSQL_EXPR));
	SelectStmt *select = castNode(SelectStmt, statement->stmt);
	SelectStmt bare = {.type = T_SelectStmt, .targetList = select->targetList};
	ResTarget *target = list_length(select->targetList) == 1 ? linitial(select->targetList) : NULL;

	/* This mode of the parser takes all that may follow SELECT. */
	if (!target || target->name || !equal(select, &bare))
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("it must be a single expression"));
	return target->val;
}

/* Anything can be assigned to text, and a length would make a long mask an error. */
static Node *
coerce_to_column(ParseState *state, Node *expression, const Mask *mask)
{
	Oid type = exprType(expression);
	TYPCATEGORY category = TypeCategory(mask->type);
	Node *coerced = coerce_to_target_type(
		state, expression, type, mask->type, category == TYPCATEGORY_STRING ? -1 : mask->typmod,
		TypeCategory(type) == category ? COERCION_ASSIGNMENT : COERCION_IMPLICIT,
		COERCE_IMPLICIT_CAST, -1);

	if (!coerced)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("it gives %s, but the column is of type %s", format_type_be(type),
					   format_type_be(mask->type)));
	return coerced;
}

/* An error's abort undoes the changes of settings and user. */
Node *
analyze_mask(const Mask *mask, const char *search_path)
{
	/* The agent may set these, and they change what a text means. */
	const char *const settings[][2] = {
		{"search_path", search_path},	  {"standard_conforming_strings", "on"},
		{"transform_null_equals", "off"}, {"TimeZone", MASK_TIME_ZONE},
		{"DateStyle", "ISO, YMD"},		  {"IntervalStyle", "postgres"}};
	ParseState *state = make_parsestate(NULL);
	int nest_level = NewGUCNestLevel();
	Node *expression;
	Oid user;
	int context;

	/* The agent need not be able to look into the schema of the mask's functions. */
	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(BOOTSTRAP_SUPERUSERID,
						   context | SECURITY_LOCAL_USERID_CHANGE | SECURITY_RESTRICTED_OPERATION);
	for (int i = 0; i < lengthof(settings); i++)
		(void) set_config_option(settings[i][0], settings[i][1], PGC_USERSET, PGC_S_SESSION,
								 GUC_ACTION_SAVE, true, 0, false);

	state->p_pre_columnref_hook = resolve_value;
	state->p_ref_hook_state = unconstify(Mask *, mask);
	expression = transformExpr(state, parse_expression(mask->text), EXPR_KIND_DOMAIN_CHECK);
	expression = coerce_to_column(state, expression, mask);
	assign_expr_collations(state, expression);

	AtEOXact_GUC(true, nest_level);
	SetUserIdAndSecContext(user, context);
	return expression;
}

static void
prepare_expression(void *arg)
{
	Mask *mask = arg;
	Node *expression = analyze_mask(mask, MASK_SEARCH_PATH);
	Query query = {.type = T_Query};
	MemoryContext caller;

	query.havingQual = expression;
	mask->is_parallel_safe = max_parallel_hazard(&query) == PROPARALLEL_SAFE;
	caller = MemoryContextSwitchTo(GetMemoryChunkContext(mask));
	mask->expression = copyObject(expression);
	MemoryContextSwitchTo(caller);
}

const Mask *
ready_mask(const RelationVerdict *verdict, AttrNumber column)
{
	Mask *mask = verdict->masks[column - 1];
	ErrorData *error = NULL;

	if (mask->kind != MASK_EXPRESSION || mask->expression || mask->fault)
		return mask;
	if (IsInParallelMode())
		prepare_expression(mask);
	else
		error = try_in_subtransaction(prepare_expression, mask);

	if (error && ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_INSUFFICIENT_RESOURCES)
		ReThrowError(error);
	if (error)
		mask->fault = MemoryContextStrdup(GetMemoryChunkContext(mask), error->message);
	return mask;
}

const char *
mask_fault(const RelationVerdict *verdict, AttrNumber column)
{
	const Mask *mask = column <= verdict->num_columns ? verdict->masks[column - 1] : NULL;

	return mask ? mask->fault : NULL;
}

static const bytea *
read_key(Relation table, MemoryContext context)
{
	Snapshot snapshot = RegisterSnapshot(GetCatalogSnapshot(RelationGetRelid(table)));
	TableScanDesc scan = table_beginscan(table, snapshot, 0, NULL);
	TupleTableSlot *row = table_slot_create(table, NULL);
	bytea *key = NULL;
	bool isnull = true;
	Datum value = 0;

	if (table_scan_getnextslot(scan, ForwardScanDirection, row))
		value = slot_getattr(row, 1, &isnull);
	if (!isnull)
	{
		MemoryContext caller = MemoryContextSwitchTo(context);

		key = DatumGetByteaPCopy(value);
		MemoryContextSwitchTo(caller);
	}
	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
	UnregisterSnapshot(snapshot);
	return key;
}

const bytea *
mask_key(Policy *policy)
{
	Resolved *resolved = policy_resolved(policy);
	Oid relid;
	Relation table;

	if (resolved->key)
		return resolved->key;
	relid = get_relname_relid("mask_key", get_namespace_oid(GUARD_SCHEMA, true));
	table =
		belongs_to_guard(RelationRelationId, relid) ? try_table_open(relid, AccessShareLock) : NULL;
	if (table)
	{
		if (TupleDescAttr(RelationGetDescr(table), 0)->atttypid == BYTEAOID)
			resolved->key = read_key(table, resolved->context);
		table_close(table, AccessShareLock);
	}
	return resolved->key;
}

static Oid
find_function(const char *name)
{
	static const Oid arguments[MASK_ARGUMENTS] = {ANYELEMENTOID, OIDOID, INT2OID};

	return find_own_function(name, arguments, MASK_ARGUMENTS);
}

Oid
find_hash_function(void)
{
	return find_function("hashed");
}

Oid
find_mask_function(const Mask *mask)
{
	if (mask->kind == MASK_HASH)
		return find_hash_function();
	return find_function(mask->is_parallel_safe ? "masked" : "masked_serially");
}
