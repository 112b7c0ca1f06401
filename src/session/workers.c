/*
 * workers.c
 *		Passes the guarded role, and the facts of its query, to parallel workers.
 *
 * Each client backend has a note that only it writes.  No lock is needed: it
 * writes before it launches workers, and not again until they have finished.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/proc.h"

#include "session/workers.h"

#define MAX_WATCHED 16

typedef struct Note
{
	Oid role;
	int flags;
	int num_watched;
	Oid watched[MAX_WATCHED];
} Note;

static Size
notes_size(void)
{
	return mul_size(MaxConnections, sizeof(Note));
}

SharedArea workers_area = {"guard workers", notes_size};

/* Client backends come first among the processes.  NULL for any other. */
static Note *
note_of(const PGPROC *process)
{
	if (!process || process - ProcGlobal->allProcs >= MaxConnections)
		return NULL;
	return (Note *) workers_area.memory + (process - ProcGlobal->allProcs);
}

void
tell_workers_role(Oid role)
{
	Note *note = note_of(MyProc);

	if (note)
		note->role = role;
}

void
tell_workers_facts(const Facts *facts)
{
	Note *note = note_of(MyProc);

	if (!note || IsInParallelMode())
		return;
	note->flags = facts->flags;
	note->num_watched = Min(list_length(facts->watched), MAX_WATCHED);
	for (int i = 0; i < note->num_watched; i++)
		note->watched[i] = list_nth_oid(facts->watched, i);

	/* With too many to list, all SQL that the workers run is judged. */
	if (list_length(facts->watched) > MAX_WATCHED)
		note->flags &= ~FACT_VOUCHED;
}

Oid
leader_role(void)
{
	const Note *note = note_of(MyProc->lockGroupLeader);

	return note ? note->role : InvalidOid;
}

void
leader_facts(Facts *facts)
{
	const Note *note = note_of(MyProc->lockGroupLeader);

	*facts = (Facts){.kind = QUERY_DATA, .flags = note ? note->flags : 0, .limit = NO_LIMIT};
	for (int i = 0; note && i < note->num_watched; i++)
		facts->watched = lappend_oid(facts->watched, note->watched[i]);
}
