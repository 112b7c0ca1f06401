/*
 * subject.c
 *		Decides whether this connection is guarded, and notices when that changes.
 *
 * A cached plan carries the verdict that it was made under, so everything that
 * could change a verdict also discards the cached plans.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/parallel.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_auth_members.h"
#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/plancache.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "base/compat.h"
#include "base/memory.h"
#include "session/mode.h"
#include "session/nesting.h"
#include "session/subject.h"
#include "session/workers.h"

static SubjectListener listener;

static Subject *subject;
static MemoryContext subject_context;

/* The outer user that "subject" was worked out for; invalid when it is out of date. */
static Oid resolved_for;
static uint64 invalidations;

/* The listed role that "subject" is guarded through, and the name that it was listed by. */
static Oid guarded_through;
static NameData listed_as;

/* When to read the role's limits again; zero except on a standby. */
static TimestampTz poll_at;
#define POLL_INTERVAL_MS 10

/* Something about the subject can change without any invalidation. */
static bool must_poll;

static List *
inherited_roles(Oid role)
{
	List *roles = list_make1_oid(role);

	/* Not has_privs_of_role(), for which a superuser inherits from every role. */
	for (int next = 0; next < list_length(roles); next++)
	{
		Datum member_id = ObjectIdGetDatum(list_nth_oid(roles, next));
		HeapTuple member = SearchSysCache1(AUTHOID, member_id);
		CatCList *grants;

		if (!HeapTupleIsValid(member))
			continue;
		grants = SearchSysCacheList1(AUTHMEMMEMROLE, member_id);
		for (int i = 0; i < grants->n_members; i++)
		{
			Form_pg_auth_members grant;

			grant = (Form_pg_auth_members) GETSTRUCT(&grants->members[i]->tuple);
			if (MEMBERSHIP_INHERITS((Form_pg_authid) GETSTRUCT(member), grant))
				roles = list_append_unique_oid(roles, grant->roleid);
		}
		ReleaseSysCacheList(grants);
		ReleaseSysCache(member);
	}
	return roles;
}

/* The first of the roles that the setting names. */
static Oid
nearest_role_in(const char *setting, List *roles)
{
	List *listed = NIL;
	ListCell *cell;

	foreach(cell, split_names(setting))
		listed = lappend_oid(listed, get_role_oid(lfirst(cell), true));
	foreach(cell, roles)
		if (list_member_oid(listed, lfirst_oid(cell)))
			return lfirst_oid(cell);
	return InvalidOid;
}

bool
role_name_is_listed(const char *name)
{
	ListCell *cell;

	foreach(cell, split_names(guard_roles))
		if (strcmp(lfirst(cell), name) == 0)
			return true;
	return false;
}

bool
role_is_guarded(Oid role)
{
	return OidIsValid(nearest_role_in(guard_roles, inherited_roles(role)));
}

Quotas
quotas_of_role(Oid role, Oid database)
{
	Limits limits = limits_at_login(database, inherited_roles(role));

	return quotas_in(&limits);
}

Subject *
subject_of_role(Oid role)
{
	static uint64 last_serial;
	Subject *result = palloc0(sizeof(Subject));

	result->serial = ++last_serial;

	result->role = role;
	result->name = GetUserNameFromId(role, true);
	if (!result->name)
		result->name = psprintf("%u", role);
	result->roles = inherited_roles(role);
	result->listed_role = nearest_role_in(guard_roles, result->roles);
	result->is_login = true;
	result->is_blocked = OidIsValid(nearest_role_in(guard_blocked_roles, result->roles));
	resolve_limits(result->roles, &result->limits);
	result->quotas = quotas_in(&result->limits);
	result->held = restraints_of(result);
	return result;
}

static bool
role_exists(Oid role)
{
	return SearchSysCacheExists1(AUTHOID, ObjectIdGetDatum(role));
}

/*
 * Renaming or dropping a role takes it out of guard.roles, and a drop takes its
 * memberships too.  Neither must set an open connection free.
 */
static bool
stays_guarded(Oid role)
{
	return subject && subject->role == role && role_name_is_listed(NameStr(listed_as)) &&
		   (!role_exists(role) || !role_exists(guarded_through) ||
			list_member_oid(inherited_roles(role), guarded_through));
}

/* NULL unless this connection is guarded as that role. */
static Subject *
subject_if_guarded(Oid role)
{
	Subject *result;

	if (!role_is_guarded(role) && !stays_guarded(role))
		return NULL;
	result = subject_of_role(role);
	if (OidIsValid(result->listed_role))
	{
		const char *name = GetUserNameFromId(result->listed_role, true);

		if (name && role_name_is_listed(name))
		{
			guarded_through = result->listed_role;
			namestrcpy(&listed_as, name);
		}
	}
	else
		result->listed_role = guarded_through;
	return result;
}

static Subject *
resolve_subject(void)
{
	Oid login;
	Subject *result;

	if (IsParallelWorker())
		return OidIsValid(leader_role()) ? subject_of_role(leader_role()) : NULL;

	/* Maintenance and replication processes run nobody's statements. */
	if (MyBackendType != B_BACKEND || !IsUnderPostmaster)
		return NULL;

	login = GetAuthenticatedUserId();
	result = subject_if_guarded(login);
	if (!result && GetOuterUserId() != login &&
		(result = subject_if_guarded(GetOuterUserId())) != NULL)
	{
		result->is_login = false;
		result->since = GetCurrentTimestamp();
	}
	return result;
}

static void
invalidate_subject(void)
{
	invalidations++;
	resolved_for = InvalidOid;
	if (subject_context)
		ResetPlanCache();
}

/*
 * The end of a transaction undoes SET LOCAL ROLE and the like without any hook
 * firing, and only after the transaction callbacks have run.  This runs later,
 * as the transaction's memory is released.
 */
static void
recheck_role(void *arg)
{
	bool was_guarded = subject != NULL;

	if (GetOuterUserId() != resolved_for && !(subject && subject->is_login))
	{
		invalidate_subject();
		subject = NULL;
	}
	listener.transaction_ended(subject, was_guarded);
}

void
recheck_after_transaction(void)
{
	MemoryContextCallback *callback;

	callback = MemoryContextAllocZero(TopTransactionContext, sizeof(MemoryContextCallback));
	callback->func = recheck_role;
	MemoryContextRegisterResetCallback(TopTransactionContext, callback);
}

static pg_noinline void
refresh_subject(void)
{
	Oid previous_role = subject ? subject->role : InvalidOid;
	uint64 invalidations_before;
	MemoryContext context;
	MemoryContext caller;
	Subject *fresh;

	/* The old limit could keep the connection from ever learning of a higher one. */
	bool was_limited = lift_memory_limit();

	/* A child of the transaction until it is complete, so that an error leaks nothing. */
	context = AllocSetContextCreate(CurTransactionContext, "guard subject", ALLOCSET_SMALL_SIZES);
	caller = MemoryContextSwitchTo(context);
	do
	{
		invalidations_before = invalidations;
		fresh = resolve_subject();
	} while (invalidations != invalidations_before);
	MemoryContextSwitchTo(caller);

	if (subject_context)
		MemoryContextSetParent(subject_context, TopTransactionContext);
	MemoryContextSetParent(context, TopMemoryContext);
	subject_context = context;
	subject = fresh;
	resolved_for = GetOuterUserId();
	must_poll = subject && (subject->limits.mode == MODE_AUDIT || RecoveryInProgress());
	poll_at = subject && RecoveryInProgress() && !IsParallelWorker() ? GetCurrentTimestamp() : 0;

	if (previous_role != (subject ? subject->role : InvalidOid))
	{
		ResetPlanCache();
		recheck_after_transaction();
	}
	tell_workers_role(subject ? subject->role : InvalidOid);
	listener.changed(subject);
	if (was_limited)
		restore_memory_limit();
}

/* ALTER ROLE ... SET sends no invalidation unless the primary preloads guard. */
static void
poll_limits(void)
{
	Limits limits;

	if (!at_top_level() || !IsTransactionState())
		return;
	poll_at = TimestampTzPlusMilliseconds(GetCurrentStatementStartTimestamp(), POLL_INTERVAL_MS);
	resolve_limits(subject->roles, &limits);
	for (const LimitSetting *setting = limit_settings; setting->name; setting++)
		if (strcmp(format_limit(setting, &limits), format_limit(setting, &subject->limits)) != 0)
			invalidate_subject();
}

void
follow_server_mode(void)
{
	if (subject && subject->held.refuses != restraints_of(subject).refuses)
	{
		subject->held = restraints_of(subject);
		invalidate_subject();
	}
}

static pg_noinline void
poll_subject(void)
{
	follow_server_mode();
	if (poll_at && GetCurrentStatementStartTimestamp() > poll_at)
		poll_limits();
}

inline const Subject *
current_subject(void)
{
	if (unlikely(must_poll) && subject)
		poll_subject();
	if (unlikely(resolved_for != GetOuterUserId()) && at_top_level() && IsTransactionState())
		refresh_subject();
	return subject;
}

const Subject *
latest_subject(void)
{
	if (at_top_level() && IsTransactionState())
		AcceptInvalidationMessages();
	return current_subject();
}

const Subject *
known_subject(void)
{
	return subject;
}

void
subject_settings_changed(void)
{
	invalidate_subject();
}

static void
roles_changed(Datum arg, int cache, uint32 hash)
{
	invalidate_subject();
}

void
subject_init(SubjectListener to_tell)
{
	listener = to_tell;
	CacheRegisterSyscacheCallback(AUTHOID, roles_changed, 0);
	CacheRegisterSyscacheCallback(AUTHMEMROLEMEM, roles_changed, 0);
}
