/*
 * beneath.c
 *		Completes a verdict with what follows from the relations beneath it.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "policy/protection.h"

/* Returns whether any of the relations has a protected column. */
static bool
follow_view(const Trail *trail, RelationVerdict *verdict, List *relations)
{
	const Policy *policy = trail->policy;
	bool is_view = get_rel_relkind(verdict->relid) == RELKIND_VIEW;
	bool reads_protected = false;
	ListCell *cell;

	foreach(cell, relations)
	{
		Oid relid = lfirst_oid(cell);
		const RelationVerdict *source = verdict_beneath(trail, relid);

		reads_protected |= !source || source->protections;
		if (!source)
			continue;
		if (is_view)
			verdict->sources = lappend_oid(verdict->sources, relid);
		verdict->reads_catalog |= is_view && source->reads_catalog;
		verdict->hides_rows |= is_view && source->hides_rows;
		verdict->quotes_values |= is_view && source->quotes_values;

		/* The DBA vouches for a view that a rule names. */
		if (!source->is_named && OidIsValid(source->bypassed))
			verdict->bypassed = source->bypassed;
		else if (policy->is_strict &&
				 bypasses_row_security(verdict->relid, relid, linitial_oid(policy->roles)))
			verdict->bypassed = relid;
	}
	return reads_protected;
}

void
follow_beneath(const Trail *trail, RelationVerdict *verdict, MemoryContext context)
{
	const Policy *policy = trail->policy;
	Oid relid = verdict->relid;

	/* The server's own views show no user's column, and some pass whole rows of pg_attribute. */
	Query *view = relid >= FirstNormalObjectId ? stored_query(relid) : NULL;
	bool reads_protected;

	verdict->reads_catalog = relid < FirstNormalObjectId;
	verdict->hides_rows =
		policy->is_strict && (binds_role(relid, linitial_oid(policy->roles)) ||
							  (view && view_has_option(relid, "security_barrier")));
	reads_protected = view && follow_view(trail, verdict, relations_in(view, relid));

	if (reads_protected && get_rel_relkind(relid) == RELKIND_VIEW)
		verdict->quotes_values |= may_quote_values(trail, view);
	if (OidIsValid(verdict->bypassed) && !verdict->is_named)
		verdict->access = RELATION_FORBIDDEN;
	if (!policy->hides_values)
		return;
	protect_columns(trail, verdict, reads_protected ? view : NULL, context);
	if (!view)
		verdict->quotes_values = policies_may_quote_values(verdict);
}

static void
lock_sources(Policy *policy, Oid relid, List **locked)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, relation_verdict(policy, relid)->sources)
		if (!list_member_oid(*locked, lfirst_oid(cell)))
		{
			*locked = lappend_oid(*locked, lfirst_oid(cell));
			LockRelationOid(lfirst_oid(cell), AccessShareLock);
			lock_sources(policy, lfirst_oid(cell), locked);
		}
}

void
lock_beneath(Policy *policy, Oid relid)
{
	List *locked = NIL;

	lock_sources(policy, relid, &locked);
}
