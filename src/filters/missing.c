/*
 * missing.c
 *		Finds the required filters that a query lacks.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "filters/missing.h"
#include "filters/walk.h"

/*
 * Passes the filters on a subquery's column down to the columns that it is made
 * of.  They count only if every use narrows it, since one that does not reads
 * all of its rows.
 */
static void
filter_from_outside(const Output *output)
{
	Gate *some = gate_open();
	Gate *every = gate_fixed(BOUND_ALL);
	Gate *bounds;
	ListCell *cell;

	foreach(cell, output->readers)
	{
		CHECK_FOR_INTERRUPTS();
		gate_feed(some, lfirst(cell));
		every = gate_and(every, gate_when(lfirst(cell), BOUND_EITHER, BOUND_ALL));
		every = gate_and(every, gate_or(lfirst(cell), gate_fixed(BOUND_VALUE)));
	}
	bounds = gate_and(some, every);
	foreach(cell, output->cells)
		gate_feed(((Cell *) lfirst(cell))->gate, below_outer_joins(lfirst(cell), NULL, bounds));
}

static pg_noinline List *
walk_for_missing(Query *query, FilterColumns filter_columns, void *arg)
{
	Walk walk = {filter_columns, arg};
	List *missing = NIL;
	ListCell *cell;

	walk_level(make_level(&walk, query), false);

	/* Only now are all the uses of a CTE known. */
	foreach(cell, walk.subqueries)
	{
		const Level *level = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < level->num_outputs && level->uses > 0 && !level->is_fenced; i++)
			if (level->outputs[i].cells && list_length(level->outputs[i].readers) == level->uses)
				filter_from_outside(&level->outputs[i]);
	}

	foreach(cell, walk.required)
		if (!(gate_bounds(((RequiredFilter *) lfirst(cell))->gate) & BOUND_EITHER))
			missing = lappend(missing, lfirst(cell));
	return missing;
}

List *
missing_filters(Query *query, FilterColumns filter_columns, void *arg)
{
	if (!is_plainly_filtered(query, filter_columns, arg))
		return walk_for_missing(query, filter_columns, arg);
	Assert(walk_for_missing(query, filter_columns, arg) == NIL);
	return NIL;
}
