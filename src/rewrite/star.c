/*
 * star.c
 *		Takes denied columns out of SELECT * FROM relation LIMIT 1.
 *
 * Django learns a table's columns so, and fails on any that the catalogs did not show.
 * Any other "*" is refused, with the columns to use in its place.  No secret rests on
 * this: the checks judge whatever is left.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_relation.h"

#include "base/compat.h"
#include "rewrite/star.h"

/* The columns of a "*" share its location. */
static bool
is_one_star(List *targets)
{
	ListCell *cell;

	foreach(cell, targets)
	{
		Node *column = (Node *) lfirst_node(TargetEntry, cell)->expr;

		if (!IsA(column, Var) || exprLocation(column) != exprLocation(linitial(targets)))
			return false;
	}
	return true;
}

bool
is_column_probe(const Query *query)
{
	const Const *limit = (Const *) strip_implicit_coercions(query->limitCount);

	return limit && IsA(limit, Const) && limit->consttype == INT4OID && !limit->constisnull &&
		   DatumGetInt32(limit->constvalue) == 1 && list_length(query->rtable) == 1 &&
		   linitial_node(RangeTblEntry, query->rtable)->rtekind == RTE_RELATION &&
		   !query->jointree->quals && !query->groupClause && !query->havingQual &&
		   !query->distinctClause && !query->sortClause && !query->windowClause &&
		   !query->limitOffset && is_one_star(query->targetList);
}

void
narrow_star(Policy *policy, Query *probe)
{
	RangeTblEntry *entry = linitial(probe->rtable);
	const RelationVerdict *verdict = relation_verdict(policy, entry->relid);
	List *kept = NIL;
	Bitmapset *read = NULL;
	ListCell *cell;

	if (verdict->access != RELATION_ALLOWED || !verdict->denied_columns)
		return;
	foreach(cell, probe->targetList)
	{
		TargetEntry *target = lfirst(cell);

		if (list_member_int(verdict->denied_columns, ((Var *) target->expr)->varattno))
			continue;
		kept = lappend(kept, target);
		target->resno = (AttrNumber) list_length(kept);
	}

	/* With no column to show, it is left to be refused. */
	if (kept == NIL)
		return;
	probe->targetList = kept;
	pull_varattnos((Node *) kept, 1, &read);
	SET_SELECTED_COLUMNS(probe, entry, read);
}
