/*
 * elsewhere.c
 *		Finds the allowed relations that have a column which the query's own lack.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_attribute.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "advice/offer.h"
#include "advice/spelling.h"
#include "advice/wording.h"
#include "diagnose/elsewhere.h"
#include "diagnose/joins.h"

#define MAX_NAMES_SOUGHT 6
#define MAX_PLACES 64

/* An unknown name, and the allowed relations that have such a column. */
typedef struct Sought
{
	const char *name;
	List *relations; /* OIDs */
	List *columns;	 /* the Column of each */
} Sought;

static Sought *
find_sought(const Mistake *mistake, const char *name)
{
	ListCell *cell;

	foreach(cell, mistake->sought)
		if (same_letters(((Sought *) lfirst(cell))->name, name))
			return lfirst(cell);
	return NULL;
}

static void
seek(Mistake *mistake, const char *name)
{
	Sought *sought = palloc0(sizeof(Sought));

	sought->name = name;
	if (!find_sought(mistake, name))
		mistake->sought = lappend(mistake->sought, sought);
}

static void
note_place(const Mistake *mistake, Sought *sought, Oid relid, AttrNumber number)
{
	ListCell *cell;

	if (list_length(sought->relations) == MAX_PLACES || !is_allowed(mistake->policy, relid) ||
		exposure_of(mistake->policy, relid).is_indirect)
		return;
	foreach(cell, columns_to_offer(mistake->policy, relid))
	{
		const Column *column = lfirst(cell);

		if (column->number != number)
			continue;
		sought->relations = lappend_oid(sought->relations, relid);
		sought->columns = lappend(sought->columns, lfirst(cell));
	}
}

/*
 * One pass over pg_attribute is far cheaper than looking into each allowed
 * relation, and it serves all the text's unknown names at once.
 */
static void
search_policy(Mistake *mistake, const Reference *first)
{
	Relation catalog;
	SysScanDesc scan;
	HeapTuple tuple;
	ListCell *cell;

	seek(mistake, first->column);
	foreach(cell, first_references(mistake->outline))
	{
		const Reference *reference = lfirst(cell);
		Sight own;

		if (list_length(mistake->sought) == MAX_NAMES_SOUGHT)
			break;
		own = sight_from(mistake, reference->scope, reference->qualifier);
		if (reference->column && !nearest_columns(&own, reference->column, UNLIKE_IN_CASE))
			seek(mistake, reference->column);
	}

	catalog = table_open(AttributeRelationId, AccessShareLock);
	scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_attribute column = (Form_pg_attribute) GETSTRUCT(tuple);
		Sought *sought;

		CHECK_FOR_INTERRUPTS();
		if (column->attnum > 0 && column->attrelid >= FirstNormalObjectId &&
			(sought = find_sought(mistake, NameStr(column->attname))) != NULL)
			note_place(mistake, sought, column->attrelid, column->attnum);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

static bool
is_in_sight(const Sight *sight, Oid relid)
{
	ListCell *cell;

	foreach(cell, sight->sources)
		if (((Source *) lfirst(cell))->relid == relid)
			return true;
	return false;
}

static const char *
column_in(const Sought *sought, Oid relid)
{
	int i = 0;

	while (list_nth_oid(sought->relations, i) != relid)
		i++;
	return ((Column *) list_nth(sought->columns, i))->name;
}

List *
other_relations_with(Mistake *mistake, const Reference *reference)
{
	Sight all = sight_from(mistake, reference->scope, NULL);
	const Sought *sought;
	List *relations = NIL;
	ListCell *cell;

	if (!mistake->sought)
		search_policy(mistake, reference);
	sought = find_sought(mistake, reference->column);
	foreach(cell, sought ? sought->relations : NIL)
		if (!is_in_sight(&all, lfirst_oid(cell)))
			relations = lappend_oid(relations, lfirst_oid(cell));
	return relations;
}

const char *
offer_other_relation(Mistake *mistake, const Reference *reference)
{
	List *relations;
	const Sought *sought;
	List *places = NIL;
	const char *way;
	ListCell *cell;

	if (is_in_doubt(reference) || is_bare_id(reference->column))
		return NULL;
	relations = other_relations_with(mistake, reference);
	sought = find_sought(mistake, reference->column);
	if (!sought || !relations)
		return NULL;
	foreach(cell, reference->join ? NIL : relations)
	{
		const char *alias = alias_of_added(mistake, reference->scope, lfirst_oid(cell));

		if (alias)
			return psprintf("for %s write %s", as_typed(reference),
							quote_qualified_identifier(alias, column_in(sought, lfirst_oid(cell))));
	}

	way = way_to_join(mistake, reference, &relations);
	foreach(cell, relations)
		places = lappend(places, psprintf("%s (%s)", relation_display_name(lfirst_oid(cell)),
										  quote_identifier(column_in(sought, lfirst_oid(cell)))));
	return psprintf("for %s, join or use %s%s", as_typed(reference),
					join_words(places, "or", *way ? 100 : 300), way);
}
