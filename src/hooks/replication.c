/*
 * replication.c
 *		Follows the transactions of the apply workers, for a logical replica's lag.
 */
#include "postgres.h"

#include "access/xact.h"
#include "replication/worker_internal.h"
#include "storage/ipc.h"

#include "base/compat.h"
#include "hooks/hooks.h"
#include "replica/apply.h"
#include "replica/watcher.h"

static void
leave(int code, Datum arg)
{
	note_apply_exit(code == 0);
}

static pg_noinline void
follow_apply_worker(XactEvent event)
{
	static bool started;

	/* A parallel worker that aborts and lives on only follows the publisher's rollback. */
	if (event == XACT_EVENT_ABORT && (proc_exit_inprogress || !IS_PARALLEL_APPLY_WORKER()))
		note_apply_abort();
	if (IS_PARALLEL_APPLY_WORKER() || proc_exit_inprogress)
		return;

	/* No hook marks a worker's start, but it reads its subscription in a transaction. */
	if (event == XACT_EVENT_PRE_COMMIT && !started)
	{
		before_shmem_exit(leave, 0);
		note_apply_start();
		started = true;
		start_watcher();
	}
	else if ((event == XACT_EVENT_COMMIT || event == XACT_EVENT_PREPARE) && started)
		note_apply_commit();
}

static void
follow_transaction(XactEvent event, void *arg)
{
	if (unlikely(MyLogicalRepWorker) && !OidIsValid(MyLogicalRepWorker->relid))
		follow_apply_worker(event);
}

void
install_replication_hook(void)
{
	RegisterXactCallback(follow_transaction, NULL);
}
