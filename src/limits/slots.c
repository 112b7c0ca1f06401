/*
 * slots.c
 *		A semaphore for each listed role, whose waiters are served in order.
 *
 * Locking: "running" is changed atomically, so a query that finds nobody waiting
 * takes no lock.  The area's lock, always held briefly, protects the rest.  A
 * waiter raises "num_waiting" before it tries for a slot, and a query that ends
 * lowers "running" before it reads that, so one of them always sees the other.
 *
 * A free slot is not handed to the first waiter: it would lie idle until that
 * process got a core, short queries would pile up behind it, and the queue would
 * never drain.  The waiter is only woken, and newcomers may overtake it until it
 * has waited for OVERTAKING_MS.
 *
 * A backend has one seat and uses one queue at a time, so max_connections of
 * each always suffice.
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "miscadmin.h"
#include "port/atomics.h"
#include "storage/ipc.h"
#include "storage/proc.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "limits/slots.h"

#define OVERTAKING_MS 20

typedef struct Queue
{
	Oid role;
	int users; /* backends whose queue this is; without any, it can go to another role */
	pg_atomic_uint32 running;
	pg_atomic_uint32 num_waiting;
	dlist_head waiting;
} Queue;

typedef struct Seat
{
	dlist_node link;
	Latch *latch;
	TimestampTz since;
} Seat;

typedef struct Slots
{
	int num_queues;
	struct
	{
		Queue queue;
		Seat seat;
	} entries[FLEXIBLE_ARRAY_MEMBER];
} Slots;

#define shared ((Slots *) slots_area.memory)
#define first_waiter(queue) dlist_head_element(Seat, link, &(queue)->waiting)

static Size
slots_size(void)
{
	return add_size(offsetof(Slots, entries), mul_size(MaxConnections, sizeof(shared->entries[0])));
}

SharedArea slots_area = {"guard slots", slots_size};

static Seat *my_seat;
static Queue *my_queue;
static int my_slots; /* members of one role can have different limits */
static bool is_running;
static bool is_waiting;

/* Under the exclusive lock. */
static Queue *
queue_of(Oid role)
{
	Queue *unused = NULL;

	for (int i = 0; i < shared->num_queues; i++)
	{
		Queue *queue = &shared->entries[i].queue;

		if (queue->role == role)
			return queue;
		if (queue->users == 0)
			unused = queue;
	}
	if (!unused)
	{
		unused = &shared->entries[shared->num_queues++].queue;
		pg_atomic_init_u32(&unused->running, 0);
		pg_atomic_init_u32(&unused->num_waiting, 0);
		dlist_init(&unused->waiting);
	}
	unused->role = role;
	return unused;
}

/* InvalidOid is for none. */
static void
change_queue(Oid role)
{
	LWLockAcquire(slots_area.lock, LW_EXCLUSIVE);
	if (my_queue)
		my_queue->users--;
	my_queue = OidIsValid(role) ? queue_of(role) : NULL;
	if (my_queue)
		my_queue->users++;
	LWLockRelease(slots_area.lock);
}

static void
leave_at_exit(int code, Datum arg)
{
	release_slot();
	change_queue(InvalidOid);
}

static pg_noinline void
use_queue_of(Oid role)
{
	if (!my_seat)
	{
		Assert(MyProc - ProcGlobal->allProcs < MaxConnections);
		before_shmem_exit(leave_at_exit, 0);
		my_seat = &shared->entries[MyProc - ProcGlobal->allProcs].seat;
	}
	change_queue(role);
}

static bool
take_free_slot(void)
{
	uint32 running = pg_atomic_read_u32(&my_queue->running);

	while (!is_running && running < (uint32) my_slots)
		is_running = pg_atomic_compare_exchange_u32(&my_queue->running, &running, running + 1);
	return is_running;
}

/* Under the lock. */
static void
wake_first_waiter(void)
{
	if (!dlist_is_empty(&my_queue->waiting))
		SetLatch(first_waiter(my_queue)->latch);
}

/* Under the exclusive lock. */
static void
stop_waiting(void)
{
	dlist_delete(&my_seat->link);
	pg_atomic_fetch_sub_u32(&my_queue->num_waiting, 1);
	is_waiting = false;
	wake_first_waiter();
}

static pg_noinline bool
overtake_or_queue(void)
{
	TimestampTz now = GetCurrentTimestamp();
	bool may_overtake;

	LWLockAcquire(slots_area.lock, LW_EXCLUSIVE);
	may_overtake = dlist_is_empty(&my_queue->waiting) ||
				   !TimestampDifferenceExceeds(first_waiter(my_queue)->since, now, OVERTAKING_MS);
	if (!may_overtake || !take_free_slot())
	{
		*my_seat = (Seat){.latch = MyLatch, .since = now};
		dlist_push_tail(&my_queue->waiting, &my_seat->link);
		pg_atomic_fetch_add_u32(&my_queue->num_waiting, 1);
		is_waiting = true;
	}
	LWLockRelease(slots_area.lock);
	return is_running;
}

bool
request_slot(Oid role, int slots)
{
	Assert(!is_running && !is_waiting);
	if (unlikely(!my_queue || my_queue->role != role))
		use_queue_of(role);
	my_slots = slots;
	return (pg_atomic_read_u32(&my_queue->num_waiting) == 0 && take_free_slot()) ||
		   overtake_or_queue();
}

bool
wait_for_slot(int timeout_ms)
{
	TimestampTz deadline = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), timeout_ms);
	int events = WL_LATCH_SET | WL_EXIT_ON_PM_DEATH | (timeout_ms > 0 ? WL_TIMEOUT : 0);

	for (;;)
	{
		long remaining = TimestampDifferenceMilliseconds(GetCurrentTimestamp(), deadline);

		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();

		LWLockAcquire(slots_area.lock, LW_EXCLUSIVE);
		if (first_waiter(my_queue) == my_seat && take_free_slot())
			stop_waiting();
		LWLockRelease(slots_area.lock);
		if (is_running || (timeout_ms > 0 && remaining == 0))
			return is_running;

		(void) WaitLatch(MyLatch, events, remaining, PG_WAIT_EXTENSION);
	}
}

static pg_noinline void
tell_waiters(void)
{
	LWLockAcquire(slots_area.lock, LW_EXCLUSIVE);
	if (is_waiting)
		stop_waiting();
	else
		wake_first_waiter();
	LWLockRelease(slots_area.lock);
}

void
release_slot(void)
{
	if (!is_running && !is_waiting)
		return;
	if (is_running)
		pg_atomic_fetch_sub_u32(&my_queue->running, 1);
	is_running = false;
	if (unlikely(pg_atomic_read_u32(&my_queue->num_waiting) > 0))
		tell_waiters();
}

int
slots_in_use(Oid role)
{
	int running = 0;

	LWLockAcquire(slots_area.lock, LW_SHARED);
	for (int i = 0; i < shared->num_queues; i++)
		if (shared->entries[i].queue.role == role)
			running = (int) pg_atomic_read_u32(&shared->entries[i].queue.running);
	LWLockRelease(slots_area.lock);
	return running;
}
