/*
 * keys.c
 *		Reads the foreign keys, and traces a view's columns to the tables that have them.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_constraint.h"
#include "miscadmin.h"
#include "parser/parsetree.h"

#include "base/compat.h"
#include "policy/keys.h"
#include "policy/masks.h"
#include "policy/protection.h"

/* Views can read each other in a circle. */
#define MAX_VIEWS 32

List *
foreign_keys(void)
{
	Relation catalog = table_open(ConstraintRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	HeapTuple tuple;
	List *keys = NIL;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_constraint constraint = (Form_pg_constraint) GETSTRUCT(tuple);
		AttrNumber own[INDEX_MAX_KEYS];
		AttrNumber referenced[INDEX_MAX_KEYS];
		int count;
		ForeignKey *key;

		CHECK_FOR_INTERRUPTS();
		if (constraint->contype != CONSTRAINT_FOREIGN || OidIsValid(constraint->conparentid))
			continue;
		DECONSTRUCT_FOREIGN_KEY(tuple, &count, own, referenced);
		key = palloc(sizeof(ForeignKey));
		*key = (ForeignKey){{constraint->conrelid}, {constraint->confrelid}};
		for (int i = 0; i < count; i++)
		{
			key->child.columns = lappend_int(key->child.columns, own[i]);
			key->parent.columns = lappend_int(key->parent.columns, referenced[i]);
		}
		keys = lappend(keys, key);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return keys;
}

/* Moves each of the view's origins to the column that it shows, and drops those that show none. */
static List *
look_through(List *origins, Oid view, const Query *query)
{
	ListCell *cell;

	foreach(cell, origins)
	{
		Origin *origin = lfirst(cell);
		const TargetEntry *target;

		CHECK_FOR_INTERRUPTS();
		if (origin->table != view)
			continue;
		target = get_tle_by_resno(query->targetList, origin->number);
		if (target && target->resorigcol > 0)
			*origin = (Origin){origin->column, target->resorigtbl, target->resorigcol};
		else
			origins = foreach_delete_current(origins, cell);
	}
	return origins;
}

List *
column_origins(Oid relid, List *columns)
{
	List *origins = NIL;
	int views_seen = 0;
	ListCell *cell;

	foreach(cell, columns)
	{
		Origin *origin = palloc(sizeof(Origin));

		*origin = (Origin){lfirst(cell), relid, ((Column *) lfirst(cell))->number};
		origins = lappend(origins, origin);
	}
	for (int i = 0; i < list_length(origins);)
	{
		Oid table = ((Origin *) list_nth(origins, i))->table;
		const Query *view = stored_query(table);

		if (!view)
			i++;
		else if (++views_seen > MAX_VIEWS)
			return NIL;
		else
			origins = look_through(origins, table, view);
	}
	return origins;
}

bool
columns_can_join(const Column *a, const Column *b)
{
	if (!a->mask || !b->mask)
		return a->mask == b->mask;
	return a->mask->kind == MASK_HASH && b->mask->kind == MASK_HASH;
}
