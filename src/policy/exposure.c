/*
 * exposure.c
 *		Finds the denied data that an allowed relation shows all the same.
 *
 * A rule covers only the relation that it names, so a view or a parent may still
 * show the data.  Advice must not send the model there.  Only catalogs are read:
 * no relation is opened or locked.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_class.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_rewrite.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteSupport.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "policy/protection.h"

typedef struct SeenRelation
{
	Oid relid;
	List *sensitive; /* as sensitive_columns() gives them */
	bool was_searched;
} SeenRelation;

typedef struct Search
{
	Policy *policy;
	Oid start;
	HTAB *seen; /* of SeenRelation */
	Exposure found;
} Search;

/* Copies of pg_depend's rows for what the object depends on, or else for what depends on it. */
static List *
dependencies(bool is_depender, Oid catalog, Oid object)
{
	Relation table = table_open(DependRelationId, AccessShareLock);
	List *rows = NIL;
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&keys[0], is_depender ? Anum_pg_depend_classid : Anum_pg_depend_refclassid,
				BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(catalog));
	ScanKeyInit(&keys[1], is_depender ? Anum_pg_depend_objid : Anum_pg_depend_refobjid,
				BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(object));
	scan = systable_beginscan(table, is_depender ? DependDependerIndexId : DependReferenceIndexId,
							  true, NULL, lengthof(keys), keys);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
		rows = lappend(rows, GETSTRUCT(heap_copytuple(tuple)));
	systable_endscan(scan);
	table_close(table, AccessShareLock);
	return rows;
}

/* The column that a row of pg_depend is about, if it is for a generated column's expression. */
static AttrNumber
generated_column(Form_pg_depend row)
{
	ListCell *cell;

	/* In 14 the column itself depends on those that it is computed from. */
	if (row->classid == RelationRelationId && row->objid == row->refobjid)
		return (AttrNumber) row->objsubid;
	if (row->classid != AttrDefaultRelationId || row->deptype != DEPENDENCY_NORMAL)
		return InvalidAttrNumber;
	foreach(cell, dependencies(true, AttrDefaultRelationId, row->objid))
		if (((Form_pg_depend) lfirst(cell))->deptype != DEPENDENCY_NORMAL)
			return (AttrNumber) ((Form_pg_depend) lfirst(cell))->refobjsubid;
	return InvalidAttrNumber;
}

/* The denied columns, and those that are generated from them. */
static List *
sensitive_columns(const RelationVerdict *verdict)
{
	List *columns = list_copy(verdict->denied_columns);
	AttrNumber generated;
	ListCell *cell;

	foreach(cell, columns ? dependencies(false, RelationRelationId, verdict->relid) : NIL)
		if (list_member_int(verdict->denied_columns,
							((Form_pg_depend) lfirst(cell))->refobjsubid) &&
			(generated = generated_column(lfirst(cell))) != InvalidAttrNumber)
			columns = lappend_int(columns, generated);
	return columns;
}

static SeenRelation *
see_relation(Search *search, Oid relid)
{
	bool found;
	SeenRelation *seen = hash_search(search->seen, &relid, HASH_ENTER, &found);

	if (!found)
		*seen = (SeenRelation){relid, sensitive_columns(relation_verdict(search->policy, relid))};
	return seen;
}

static bool
denies_column_named(Policy *policy, Oid relid, const char *name)
{
	return list_member_int(relation_verdict(policy, relid)->denied_columns,
						   get_attnum(relid, name));
}

/*
 * Records that "reader" shows a sensitive column of "relid".  If the reader, or the
 * relation that the search began at, has a denied column of the same name, that is
 * taken to be this column, and nothing is exposed.
 */
static void
note_column(Search *search, Oid reader, Oid relid, AttrNumber column)
{
	char *name = get_attname(relid, column, true);

	if (name && !denies_column_named(search->policy, search->start, name) &&
		!denies_column_named(search->policy, reader, name))
		search->found.columns = list_append_unique(search->found.columns, makeString(name));
}

static void search_beneath(Search *search, Oid relid);

/* Follows a read of "relid" by a view or parent.  "column" is invalid for the whole row. */
static void
note_read(Search *search, Oid reader, Oid relid, AttrNumber column)
{
	const RelationVerdict *verdict = relation_verdict(search->policy, relid);
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	if (verdict->is_denied)
	{
		Oid substitute = substitute_for(verdict);

		search->found.is_indirect |= substitute != reader && substitute != search->start;
	}
	foreach(cell, see_relation(search, relid)->sensitive)
		if (column == InvalidAttrNumber || column == lfirst_int(cell))
			note_column(search, reader, relid, (AttrNumber) lfirst_int(cell));

	/* A denied relation has been counted or excused as a whole above, so go no deeper. */
	if (!verdict->is_denied)
		search_beneath(search, relid);
}

typedef struct RowWalk
{
	List *levels; /* the queries around the node, outermost first */
	List *relations;
} RowWalk;

static bool
whole_row_walker(Node *node, RowWalk *walk)
{
	if (!node)
		return false;
	if (IsA(node, Query))
	{
		walk->levels = lappend(walk->levels, node);
		query_tree_walker((Query *) node, whole_row_walker, walk, QTW_IGNORE_JOINALIASES);
		walk->levels = list_delete_last(walk->levels);
		return false;
	}
	if (IsA(node, Var) && ((Var *) node)->varattno == InvalidAttrNumber)
	{
		const Var *var = (Var *) node;
		const Query *level =
			list_nth(walk->levels, list_length(walk->levels) - 1 - var->varlevelsup);
		const RangeTblEntry *entry = rt_fetch(var->varno, level->rtable);

		if (entry->rtekind == RTE_RELATION)
			walk->relations = list_append_unique_oid(walk->relations, entry->relid);
	}
	return expression_tree_walker(node, whole_row_walker, walk);
}

/* pg_depend does not record a whole row that a view reads beside named columns. */
static List *
relations_read_whole(Oid view)
{
	RowWalk walk = {NIL, NIL};

	(void) whole_row_walker((Node *) stored_query(view), &walk);
	return walk.relations;
}

static void
search_view(Search *search, Oid view)
{
	HeapTuple rule = SearchSysCacheCopy2(RULERELNAME, ObjectIdGetDatum(view),
										 CStringGetDatum(ViewSelectRuleName));
	bool reads_sensitive = false;
	ListCell *cell;

	if (!HeapTupleIsValid(rule))
		return;
	foreach(cell, dependencies(true, RewriteRelationId, ((Form_pg_rewrite) GETSTRUCT(rule))->oid))
	{
		Form_pg_depend read = lfirst(cell);

		if (read->refclassid != RelationRelationId || read->refobjid == view)
			continue;
		note_read(search, view, read->refobjid, (AttrNumber) read->refobjsubid);
		reads_sensitive |= see_relation(search, read->refobjid)->sensitive != NIL;
	}
	foreach(cell, reads_sensitive ? relations_read_whole(view) : NIL)
		note_read(search, view, lfirst_oid(cell), InvalidAttrNumber);
}

static void
search_beneath(Search *search, Oid relid)
{
	SeenRelation *seen = see_relation(search, relid);
	ListCell *cell;

	/* No lock is held, so the relation may have been dropped since it was found. */
	if (seen->was_searched || !SearchSysCacheExists1(RELOID, ObjectIdGetDatum(relid)))
		return;
	seen->was_searched = true;
	check_stack_depth();

	search_view(search, relid);
	foreach(cell, find_inheritance_children(relid, NoLock))
		note_read(search, relid, lfirst_oid(cell), InvalidAttrNumber);
}

Exposure
exposure_of(Policy *policy, Oid relid)
{
	HASHCTL hash = {
		.keysize = sizeof(Oid), .entrysize = sizeof(SeenRelation), .hcxt = CurrentMemoryContext};
	Search search = {policy, relid};
	ListCell *cell;

	if (!policy->has_restrictions)
		return search.found;
	search.seen = hash_create("guard exposure", 16, &hash, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	search_beneath(&search, relid);
	search.found.is_indirect |= search.found.columns != NIL;

	foreach(cell, see_relation(&search, relid)->sensitive)
		note_column(&search, relid, relid, (AttrNumber) lfirst_int(cell));
	hash_destroy(search.seen);
	return search.found;
}
