/*
 * ledger.c
 *		The quotas' accounts, in two tables of fixed size in shared memory.
 *
 * Locking: each place's spinlock protects its account.  Giving a place to a new
 * account changes its key, and takes the area's lock as well, exclusively.  So
 * either lock is enough to read a key, and a backend that remembers a place needs
 * only the spinlock.
 *
 * An actor may stand in one of a few places, which a client cannot predict.  When
 * all are taken, the one that has used least of its share gives way.  So a flood of
 * names fails no query, and does not free an actor that has spent its share.  A
 * role's account gives way only once it has lapsed.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "storage/spin.h"
#include "utils/timestamp.h"

#include "session/actor.h"
#include "session/ledger.h"

#define NUM_ROLES 1024
#define NUM_BUCKETS 256
#define BUCKET_SIZE 16
#define NUM_PLACES (NUM_ROLES + NUM_BUCKETS * BUCKET_SIZE)

typedef struct Place
{
	slock_t mutex;
	uint64 key; /* zero if it has never been used */
	Account account;
} Place;

typedef struct Ledger
{
	uint64 seed;
	Place places[NUM_PLACES]; /* the roles' come first */
} Ledger;

#define ledger ((Ledger *) ledger_area.memory)

/* The roles that find every other place in use share this one, so none goes uncounted. */
#define shared_place (&ledger->places[NUM_ROLES - 1])

/* The account that this backend used last, and where it was. */
typedef struct Bookmark
{
	uint64 key;
	Place *place;
} Bookmark;

static Size
ledger_size(void)
{
	return sizeof(Ledger);
}

static void
initialize_ledger(void)
{
	if (!pg_strong_random(&ledger->seed, sizeof(ledger->seed)))
		ereport(FATAL, errmsg("guard: could not generate a random seed"));
	for (int i = 0; i < NUM_PLACES; i++)
		SpinLockInit(&ledger->places[i].mutex);
}

SharedArea ledger_area = {"guard ledger", ledger_size, initialize_ledger};

/* The largest part of a quota that the account has used; negative if it has lapsed. */
static double
weight_of(Place *place, TimestampTz now)
{
	const Account *account = &place->account;
	double weight = -1;

	SpinLockAcquire(&place->mutex);
	if (!history_has_lapsed(&account->history, now))
	{
		Amounts used = used_after(&account->history, now - account->history.span_us);

		FOR_EACH_QUOTA(quota)
			weight =
				Max(weight, (double) used.of[quota] / (double) Max(account->limits.of[quota], 1));
	}
	SpinLockRelease(&place->mutex);
	return weight;
}

static Place *
find_key(Place *places, int count, uint64 key)
{
	for (int i = 0; i < count; i++)
		if (places[i].key == key)
			return &places[i];
	return NULL;
}

static Place *
lightest_place(Place *places, int count, double *weight)
{
	TimestampTz now = GetCurrentTimestamp();
	Place *lightest = places;

	*weight = weight_of(places, now);
	for (int i = 1; *weight >= 0 && i < count; i++)
	{
		double other = weight_of(&places[i], now);

		if (other < *weight)
		{
			*weight = other;
			lightest = &places[i];
		}
	}
	return lightest;
}

static void
open_account(Place *place, uint64 key, Oid listed_role, const char *actor)
{
	Account account = {listed_role, .encoding = GetDatabaseEncoding()};

	memcpy(account.actor, actor, pg_mbcliplen(actor, (int) strlen(actor), MAX_ACTOR_BYTES));
	SpinLockAcquire(&place->mutex);
	place->key = key;
	place->account = account;
	SpinLockRelease(&place->mutex);
}

/* Returns the place with its spinlock held.  "actor" is empty for the role's own account. */
static pg_noinline Place *
lock_place_anew(Bookmark *mark, uint64 key, Oid listed_role, const char *actor)
{
	Place *places = ledger->places + (actor[0] ? NUM_ROLES + key % NUM_BUCKETS * BUCKET_SIZE : 0);
	int count = actor[0] ? BUCKET_SIZE : NUM_ROLES - 1;
	Place *place;
	double weight;

	LWLockAcquire(ledger_area.lock, LW_EXCLUSIVE);
	place = find_key(places, count, key);
	if (!place)
	{
		place = lightest_place(places, count, &weight);
		if (actor[0] || weight < 0)
			open_account(place, key, listed_role, actor);
		else
			place = shared_place;
	}
	LWLockRelease(ledger_area.lock);

	*mark = (Bookmark){key, place};
	SpinLockAcquire(&place->mutex);
	if (place->key == key || place == shared_place)
		return place;

	/* Another backend has taken it already. */
	SpinLockRelease(&place->mutex);
	return NULL;
}

static inline Place *
lock_place(Bookmark *mark, uint64 key, Oid listed_role, const char *actor)
{
	Place *place = mark->place;

	if (likely(mark->key == key))
	{
		SpinLockAcquire(&place->mutex);
		if (likely(place->key == key))
			return place;
		SpinLockRelease(&place->mutex);
	}
	while (!(place = lock_place_anew(mark, key, listed_role, actor)))
		;
	return place;
}

static inline Place *
lock_role(const Subject *subject)
{
	static Bookmark mark;

	return lock_place(&mark, subject->listed_role, subject->listed_role, "");
}

static inline Place *
lock_actor(const Subject *subject)
{
	static Bookmark mark;

	return lock_place(&mark, actor_key(ledger->seed ^ subject->listed_role), subject->listed_role,
					  guard_actor);
}

/* Unlocks the place, as the next two do. */
static inline void
charge_place(Place *place, const Subject *subject, const Amounts *limits, const Amounts *used,
			 TimestampTz now)
{
	Account *account = &place->account;

	account->member = subject->role;
	account->database = MyDatabaseId;
	account->limits = *limits;
	add_to_history(&account->history, used, now, subject->quotas.window_us);
	SpinLockRelease(&place->mutex);
}

static inline Amounts
left_in_place(Place *place, const Amounts *limits, TimestampTz start)
{
	Amounts left = used_after(&place->account.history, start);

	SpinLockRelease(&place->mutex);
	FOR_EACH_QUOTA(quota)
		left.of[quota] = limits->of[quota] - left.of[quota];
	return left;
}

static Balance
balance_in_place(Place *place, Quota quota, int64 limit, int64 wanted, int64 window_us)
{
	History history = place->account.history;

	SpinLockRelease(&place->mutex);
	return (Balance){.limit = limit,
					 .used = used_after(&history, GetCurrentTimestamp() - window_us).of[quota],
					 .retry_after =
						 Max(1, seconds_until_free(&history, quota, limit, wanted, window_us))};
}

void
charge_quotas(const Subject *subject, const Amounts *used, TimestampTz now)
{
	charge_place(lock_role(subject), subject, &subject->quotas.role, used, now);
	if (guard_actor[0])
		charge_place(lock_actor(subject), subject, &subject->quotas.actor, used, now);
}

static bool
actor_has_share(const Quotas *quotas)
{
	return quotas->actor_percent < 100 && guard_actor[0];
}

Amounts
quotas_left(const Subject *subject, TimestampTz now)
{
	const Quotas *quotas = &subject->quotas;
	Amounts left = left_in_place(lock_role(subject), &quotas->role, now - quotas->window_us);

	if (actor_has_share(quotas))
	{
		Amounts own = left_in_place(lock_actor(subject), &quotas->actor, now - quotas->window_us);

		FOR_EACH_QUOTA(quota)
			left.of[quota] = Min(left.of[quota], own.of[quota]);
	}
	return left;
}

int
seconds_until_free(const History *history, Quota quota, int64 limit, int64 wanted, int64 window_us)
{
	TimestampTz now = GetCurrentTimestamp();

	/* A quota of zero never frees up, and its users should not ask again and again. */
	TimestampTz start =
		limit > 0 ? start_with_at_most(history, quota, Max(0, limit - wanted)) : now;

	return (int) ((Max(0, start + window_us - now) + USECS_PER_SEC - 1) / USECS_PER_SEC);
}

Balance
balance_of(const Subject *subject, Quota quota, int64 wanted)
{
	const Quotas *quotas = &subject->quotas;
	Balance role = balance_in_place(lock_role(subject), quota, quotas->role.of[quota], wanted,
									quotas->window_us);
	Balance actor;

	if (!actor_has_share(quotas))
		return role;
	actor = balance_in_place(lock_actor(subject), quota, quotas->actor.of[quota], wanted,
							 quotas->window_us);
	actor.is_actors = actor.limit - actor.used < role.limit - role.used;
	actor.retry_after = role.retry_after = Max(actor.retry_after, role.retry_after);
	return actor.is_actors ? actor : role;
}

void
read_ledger(void (*visit)(const Account *account, void *arg), void *arg)
{
	TimestampTz now = GetCurrentTimestamp();

	for (Place *place = ledger->places; place < ledger->places + NUM_PLACES; place++)
	{
		Account account;

		CHECK_FOR_INTERRUPTS();
		SpinLockAcquire(&place->mutex);
		account = place->account;
		SpinLockRelease(&place->mutex);
		if (!history_has_lapsed(&account.history, now))
			visit(&account, arg);
	}
}
