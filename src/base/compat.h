/*
 * compat.h
 *		Every difference between PostgreSQL 14 to 18 that guard meets.
 */
#ifndef GUARD_COMPAT_H
#define GUARD_COMPAT_H

#include "catalog/pg_class.h"
#include "fmgr.h"
#include "nodes/parsenodes.h"
#include "utils/guc_tables.h"

#if PG_VERSION_NUM < 140000
#error "guard needs PostgreSQL 14 or later"
#endif

#if PG_VERSION_NUM >= 150000
#include "access/xlogrecovery.h"
#else
#include "access/xlog.h"
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

/* Before 16 the server's macro does not export the function itself. */
#define SQL_FUNCTION(name) \
	extern PGDLLEXPORT Datum name(PG_FUNCTION_ARGS); \
	PG_FUNCTION_INFO_V1(name)

#if PG_VERSION_NUM < 150000
#define MarkGUCPrefixReserved(prefix) EmitWarningsOnPlaceholders(prefix)
#define A_CONST_VALUE(constant) ((Node *) &(constant)->val)
#define A_CONST_IS_NULL(constant) IsA(&(constant)->val, Null)
#define FLOAT_TEXT(value) strVal(value)
#define TextPrefixOperator 3877 /* ^@ */

#define setup_parse_fixed_parameters parse_fixed_parameters
#define setup_parse_variable_parameters parse_variable_parameters
#define DECONSTRUCT_FOREIGN_KEY(tuple, count, own, referenced) \
	DeconstructFkConstraintRow(tuple, count, own, referenced, NULL, NULL, NULL)

/* Shared memory is requested at once, from _PG_init(). */
typedef void (*shmem_request_hook_type)(void);
#define INSTALL_SHMEM_REQUEST_HOOK(hook, previous) (hook)()
#else
#define A_CONST_VALUE(constant) ((constant)->isnull ? NULL : (Node *) &(constant)->val)
#define A_CONST_IS_NULL(constant) ((constant)->isnull)
#define FLOAT_TEXT(value) (castNode(Float, value)->fval)
#define DECONSTRUCT_FOREIGN_KEY(tuple, count, own, referenced) \
	DeconstructFkConstraintRow(tuple, count, own, referenced, NULL, NULL, NULL, NULL, NULL)
#define INSTALL_SHMEM_REQUEST_HOOK(hook, previous) \
	((previous) = shmem_request_hook, shmem_request_hook = (hook))
#endif

/* The server's record of a setting, or NULL; and memory for a setting's value. */
#if PG_VERSION_NUM < 160000
static inline int
compare_setting_name(const void *name, const void *setting)
{
	return pg_strcasecmp(name, (*(struct config_generic *const *) setting)->name);
}

static inline struct config_generic *
find_setting(const char *name)
{
	struct config_generic **found = bsearch(name, get_guc_variables(), GetNumConfigOptions(),
											sizeof(struct config_generic *), compare_setting_name);

	return found ? *found : NULL;
}

#define guc_malloc(level, size) malloc(size)
#define guc_strdup(level, text) strdup(text)
#define guc_free(text) free(text)
#else
#define find_setting(name) find_option(name, false, true, ERROR)
#endif

/* Further entries for the list of harmless settings. */
#if PG_VERSION_NUM < 170000
#define NEWER_HARMLESS_SETTINGS
#else
#define NEWER_HARMLESS_SETTINGS "transaction_timeout",
#endif

#if PG_VERSION_NUM < 170000
#define ERRCODE_TRANSACTION_TIMEOUT MAKE_SQLSTATE('2', '5', 'P', '0', '4')
#endif

/* From 16 inheritance belongs to each grant, not to the member. */
#if PG_VERSION_NUM < 160000
#define MEMBERSHIP_INHERITS(member, grant) ((member)->rolinherit)
#else
#define MEMBERSHIP_INHERITS(member, grant) ((grant)->inherit_option)
#endif

/* The columns that a query reads of a relation in its range table. */
#if PG_VERSION_NUM < 160000
#define SELECTED_COLUMNS(query, entry) ((entry)->selectedCols)
#define SET_SELECTED_COLUMNS(query, entry, columns) ((entry)->selectedCols = (columns))
#else
#define SELECTED_COLUMNS(query, entry) \
	((entry)->perminfoindex ? getRTEPermissionInfo((query)->rteperminfos, entry)->selectedCols \
							: NULL)
#define SET_SELECTED_COLUMNS(query, entry, columns) \
	(getRTEPermissionInfo((query)->rteperminfos, entry)->selectedCols = (columns))
#endif

/* For a range table entry that moves from one query to another. */
#if PG_VERSION_NUM < 160000
#define MOVE_PERMISSIONS(entry, from, to) ((void) 0)
#else
#define MOVE_PERMISSIONS(entry, from, to) \
	((to)->rteperminfos = list_make1(copyObject( \
		 list_nth_node(RTEPermissionInfo, (from)->rteperminfos, (entry)->perminfoindex - 1))), \
	 (entry)->perminfoindex = 1)
#endif

/* From 16 JSON_OBJECT() and its kin are nodes of their own. */
#if PG_VERSION_NUM < 160000
#define JSON_CONSTRUCTOR_ARGUMENTS(node) NIL
#else
#define JSON_CONSTRUCTOR_ARGUMENTS(node) \
	(IsA(node, JsonConstructorExpr) ? ((JsonConstructorExpr *) (node))->args : NIL)
#endif

/* JSON_TABLE() in a raw FROM clause. */
#if PG_VERSION_NUM < 170000
#define JSON_TABLE_ALIAS(node) NULL
#else
#define JSON_TABLE_ALIAS(node) (IsA(node, JsonTable) ? ((JsonTable *) (node))->alias : NULL)
#endif

/* For expandRTE(): no location, and no dropped columns. */
#if PG_VERSION_NUM < 180000
#define EXPAND_RTE_OPTIONS -1, false
#else
#define EXPAND_RTE_OPTIONS VAR_RETURNING_DEFAULT, -1, false
#endif

/* From 17 an interval can be infinite. */
#if PG_VERSION_NUM < 170000
#define INTERVAL_NOT_FINITE(interval) false
#endif

/* From 18 a grouped column refers to an entry of its own in the range table. */
#if PG_VERSION_NUM < 180000
#define GROUPED_EXPRESSIONS(entry) NIL
#else
#define GROUPED_EXPRESSIONS(entry) ((entry)->groupexprs)
#endif

/* The view that a subquery in the range table was expanded from; else invalid. */
#if PG_VERSION_NUM < 160000
static inline Oid
expanded_view(const RangeTblEntry *entry)
{
	/* Only the placeholder for OLD, with which a view's query begins, is left unexpanded. */
	const RangeTblEntry *first = entry->subquery->rtable ? linitial(entry->subquery->rtable) : NULL;

	return first && first->rtekind == RTE_RELATION && first->relkind == RELKIND_VIEW ? first->relid
																					 : InvalidOid;
}
#else
#define expanded_view(entry) ((entry)->relid)
#endif

/* From 15 a filter on row_number() and its kin can become part of the window's node. */
#if PG_VERSION_NUM < 150000
#define WINDOW_HAS_RUN_CONDITION(window) false
#else
#define WINDOW_HAS_RUN_CONDITION(window) ((window)->runCondition != NIL)
#endif

#if PG_VERSION_NUM < 160000
#define JOIN_IS_ANTI(type) ((type) == JOIN_ANTI)
#else
#define JOIN_IS_ANTI(type) ((type) == JOIN_ANTI || (type) == JOIN_RIGHT_ANTI)
#endif

/* For a column with attnotnull.  From 18 its constraint can be NOT VALID. */
#if PG_VERSION_NUM < 180000
#define not_null_is_proven(relid, column) true
#else
#include "access/htup_details.h"
#include "catalog/pg_constraint.h"

static inline bool
not_null_is_proven(Oid relid, AttrNumber column)
{
	HeapTuple constraint = findNotNullConstraintAttnum(relid, column);

	return constraint && ((Form_pg_constraint) GETSTRUCT(constraint))->convalidated;
}
#endif

/* What COPY relation TO takes. */
#if PG_VERSION_NUM < 180000
#define RELKIND_CAN_BE_COPIED(kind) ((kind) == RELKIND_RELATION)
#else
#define RELKIND_CAN_BE_COPIED(kind) ((kind) == RELKIND_RELATION || (kind) == RELKIND_MATVIEW)
#endif

/* MOVE and EXPLAIN ANALYZE discard their rows.  From 17 the latter may convert them first. */
#if PG_VERSION_NUM < 170000
#define SENDS_ROWS(dest) ((dest)->mydest != DestNone)
#else
#define SENDS_ROWS(dest) ((dest)->mydest != DestNone && (dest)->mydest != DestExplainSerialize)
#endif

/* From 16 an apply worker can hand large transactions to others. */
#if PG_VERSION_NUM < 160000
#define IS_PARALLEL_APPLY_WORKER() false
#else
#define IS_PARALLEL_APPLY_WORKER() am_parallel_apply_worker()
#endif

#if PG_VERSION_NUM < 170000
#define LOCAL_TRANSACTION_OF(process) ((process)->lxid)
#else
#define LOCAL_TRANSACTION_OF(process) ((process)->vxid.lxid)
#endif

#if PG_VERSION_NUM < 180000
#define EXECUTOR_RUN_PARAMS QueryDesc *desc, ScanDirection direction, uint64 count, bool once
#define EXECUTOR_RUN_ARGS desc, direction, count, once
#else
#define EXECUTOR_RUN_PARAMS QueryDesc *desc, ScanDirection direction, uint64 count
#define EXECUTOR_RUN_ARGS desc, direction, count
#endif

#endif /* GUARD_COMPAT_H */
