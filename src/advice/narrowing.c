/*
 * narrowing.c
 *		Finds the columns that would narrow a scan, as the agent can name them.
 *
 * A plan scans tables, but the query may have named only a view over them, and
 * the table itself may be forbidden.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_index.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteHandler.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "advice/narrowing.h"
#include "advice/offer.h"
#include "base/date_type.h"

/* Of a table's columns that have no index, only the first so many are considered. */
#define MAX_PLAIN_COLUMNS 32

Query *
view_query(Oid relid)
{
	Relation view;
	Query *query;

	if (get_rel_relkind(relid) != RELKIND_VIEW)
		return NULL;
	view = relation_open(relid, AccessShareLock);
	query = copyObject(get_view_query(view));
	relation_close(view, AccessShareLock);
	return query;
}

typedef struct Search
{
	Oid table;
	List *views_seen;
} Search;

static bool reads_table(Oid relid, Search *search);

static bool
reads_table_walker(Node *node, Search *search)
{
	if (!node)
		return false;
	if (IsA(node, RangeTblEntry))
		return ((RangeTblEntry *) node)->rtekind == RTE_RELATION &&
			   reads_table(((RangeTblEntry *) node)->relid, search);
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, reads_table_walker, search,
								 QTW_EXAMINE_RTES_BEFORE);
	return expression_tree_walker(node, reads_table_walker, search);
}

static bool
reads_table(Oid relid, Search *search)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (relid == search->table)
		return true;
	if (list_member_oid(search->views_seen, relid))
		return false;
	search->views_seen = lappend_oid(search->views_seen, relid);
	return reads_table_walker((Node *) view_query(relid), search);
}

Oid
named_relation_over(Oid table, List *named)
{
	Search search = {table, NIL};
	ListCell *cell;

	if (list_member_oid(named, table))
		return table;
	foreach(cell, named)
		if (reads_table(lfirst_oid(cell), &search))
			return lfirst_oid(cell);
	return InvalidOid;
}

/* Whether the planner may have to compute all the query's rows before it applies a filter. */
static bool
is_fence(const Query *query)
{
	ListCell *cell;

	check_stack_depth();
	if (query->limitCount || query->limitOffset || query->hasWindowFuncs || query->hasDistinctOn ||
		query->cteList)
		return true;
	foreach(cell, query->rtable)
		if (lfirst_node(RangeTblEntry, cell)->rtekind == RTE_SUBQUERY &&
			is_fence(lfirst_node(RangeTblEntry, cell)->subquery))
			return true;
	return false;
}

/* A table's column, and what lies on its way up through views. */
typedef struct Route
{
	Oid table;
	AttrNumber column;
	bool is_fenced;
	bool is_merged;
} Route;

static AttrNumber column_over(Oid relid, Route *route);

static AttrNumber
column_of_query(const Query *query, Route *route)
{
	Oid last_source = InvalidOid;
	AttrNumber in_source = InvalidAttrNumber;
	ListCell *cell;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	foreach(cell, query->setOperations ? query->rtable : NIL)
	{
		const RangeTblEntry *branch = lfirst(cell);

		if (branch->subquery &&
			(in_source = column_of_query(branch->subquery, route)) != InvalidAttrNumber)
		{
			route->is_merged = true;
			route->is_fenced |= is_fence(query);
			return in_source;
		}
	}
	foreach(cell, query->targetList)
	{
		TargetEntry *target = lfirst(cell);

		if (target->resjunk || !OidIsValid(target->resorigtbl))
			continue;
		if (target->resorigtbl != last_source)
			in_source = column_over(target->resorigtbl, route);
		last_source = target->resorigtbl;
		if (in_source != InvalidAttrNumber && target->resorigcol == in_source)
		{
			route->is_fenced |= is_fence(query);
			return target->resno;
		}
	}
	return InvalidAttrNumber;
}

/* The column of the relation that shows the table's column unchanged, if any. */
static AttrNumber
column_over(Oid relid, Route *route)
{
	Query *query;

	if (relid == route->table)
		return route->column;
	query = view_query(relid);
	return query ? column_of_query(query, route) : InvalidAttrNumber;
}

/* Those that an index begins with go first, and among their like the dates. */
static int
rank_of(const Narrowing *column)
{
	return 2 * (column->purpose ? column->leader != NULL : 2) + !is_date_type(column->type);
}

/*
 * Adds the table's column "stored" under the name that "through" gives it, unless
 * it has none there, is protected or is listed already.
 */
static List *
add_column(List *columns, Policy *policy, Oid table, AttrNumber stored, Oid through,
		   const char *purpose, const char *leader)
{
	Route route = {table, stored};
	AttrNumber shown = stored > 0 ? column_over(through, &route) : InvalidAttrNumber;
	Exposure exposure;
	Narrowing *column;
	int place = 0;
	ListCell *cell;

	if (shown == InvalidAttrNumber || get_atttype(through, shown) != get_atttype(table, stored) ||
		column_is_protected(relation_verdict(policy, through), shown) ||
		column_is_protected(relation_verdict(policy, table), stored))
		return columns;
	exposure = exposure_of(policy, through);
	if (column_is_exposed(&exposure, get_attname(through, shown, false)))
		return columns;
	column = palloc(sizeof(Narrowing));
	*column = (Narrowing){.relid = through,
						  .column = get_attname(through, shown, false),
						  .stored = get_attname(table, stored, false),
						  .purpose = purpose,
						  .leader = leader,
						  .type = get_atttype(table, stored),
						  .is_fenced = route.is_fenced,
						  .is_merged = route.is_merged};

	foreach(cell, columns)
	{
		const Narrowing *other = lfirst(cell);

		if (strcmp(other->column, column->column) == 0)
			return columns;
		place += rank_of(other) <= rank_of(column);
	}
	return list_insert_nth(columns, place, column);
}

/* The Form_pg_index of each valid index that is not partial. */
static List *
whole_indexes(Relation relation)
{
	List *indexes = NIL;
	ListCell *cell;

	foreach(cell, RelationGetIndexList(relation))
	{
		HeapTuple tuple = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(lfirst_oid(cell)));

		if (tuple && ((Form_pg_index) GETSTRUCT(tuple))->indisvalid &&
			heap_attisnull(tuple, Anum_pg_index_indpred, NULL))
			indexes = lappend(indexes, GETSTRUCT(tuple));
	}
	return indexes;
}

List *
narrowing_columns(Policy *policy, Oid table, Oid through)
{
	Relation relation;
	PartitionKey key;
	List *indexes;
	List *columns = NIL;
	ListCell *cell;

	/* A plan that scans a partition directly has no lock on its parent: do not wait for one. */
	if (!ConditionalLockRelationOid(table, AccessShareLock))
		return NIL;
	relation = relation_open(table, NoLock);
	key = RelationGetPartitionKey(relation);
	indexes = whole_indexes(relation);

	for (int i = 0; key && i < key->partnatts; i++)
		columns =
			add_column(columns, policy, table, key->partattrs[i], through, "partitioning", NULL);
	foreach(cell, indexes)
		columns =
			add_column(columns, policy, table, ((Form_pg_index) lfirst(cell))->indkey.values[0],
					   through, "indexed", NULL);
	foreach(cell, indexes)
	{
		Form_pg_index index = lfirst(cell);
		AttrNumber first = index->indkey.values[0];

		for (int i = 1; first > 0 && i < index->indnkeyatts; i++)
			columns = add_column(columns, policy, table, index->indkey.values[i], through,
								 "indexed", get_attname(table, first, false));
	}
	relation_close(relation, AccessShareLock);
	return columns;
}

List *
filterable_columns(Policy *policy, Oid table, Oid through)
{
	List *columns = narrowing_columns(policy, table, through);

	for (AttrNumber stored = 1; stored <= MAX_PLAIN_COLUMNS; stored++)
		if (OidIsValid(get_atttype(table, stored)))
			columns = add_column(columns, policy, table, stored, through, NULL, NULL);
	return columns;
}
