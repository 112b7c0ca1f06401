/*
 * usage_views.c
 *		The quotas' ledger and the counters as SQL sees them.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/timestamp.h"

#include "admin/shared_row.h"
#include "base/compat.h"
#include "base/result_set.h"
#include "limits/slots.h"
#include "session/ledger.h"
#include "session/subject.h"
#include "trace/counters.h"

#define USAGE_COLUMNS 8
#define COUNTERS_COLUMNS 10

typedef struct UsageScan
{
	const ReturnSetInfo *result;
	List *roles_shown; /* OIDs */
} UsageScan;

static Row
start_usage_row(const char *role, const Account *account, const char *quota)
{
	Row row = {GetDatabaseEncoding()};

	add_text(&row, role);
	add_value(&row, text_datum(account->actor, account->encoding), account->actor[0]);
	add_text(&row, quota);
	return row;
}

static void
store_quotas(const ReturnSetInfo *result, const char *role, const Account *account,
			 const Quotas *quotas)
{
	const Amounts *limits = account->actor[0] ? &quotas->actor : &quotas->role;
	Amounts used = used_after(&account->history, GetCurrentTimestamp() - quotas->window_us);

	for (int quota = 0; quota < NUM_QUOTAS; quota++)
	{
		Row row = start_usage_row(role, account, quota_name(quota));
		int64 limit = limits->of[quota];

		add_value(&row, Int64GetDatum(shown_amount(quota, used.of[quota])), quotas->any);
		add_value(&row, Int64GetDatum(shown_amount(quota, limit)), limit != NO_QUOTA);
		add_value(&row,
				  Int32GetDatum(
					  seconds_until_free(&account->history, quota, limit, 1, quotas->window_us)),
				  used.of[quota] >= limit);
		add_value(&row, Int64GetDatum(quotas->window_us / 1000), true);
		add_value(&row, Int32GetDatum(quotas->actor_percent), true);
		store_row(result, &row);
	}
}

/* If the listed role has no quotas, shows those of the member that ran last. */
static void
store_account(const Account *account, void *arg)
{
	UsageScan *scan = arg;
	const char *role = OidIsValid(account->listed_role)
						   ? GetUserNameFromId(account->listed_role, true)
						   : OTHER_ROLES;
	Quotas quotas = quotas_of_role(account->listed_role, account->database);

	if (!quotas.any)
		quotas = quotas_of_role(account->member, account->database);
	if (!role || !quotas.any)
		return;
	store_quotas(scan->result, role, account, &quotas);
	if (!account->actor[0])
		scan->roles_shown = lappend_oid(scan->roles_shown, account->listed_role);
}

static void
store_listed_role(const UsageScan *scan, const Subject *subject)
{
	static const Account unused;
	Row row = start_usage_row(subject->name, &unused, "slots");

	if (!list_member_oid(scan->roles_shown, subject->role))
	{
		Quotas quotas = quotas_of_role(subject->role, MyDatabaseId);

		store_quotas(scan->result, subject->name, &unused, &quotas);
	}
	add_value(&row, Int64GetDatum(slots_in_use(subject->role)),
			  subject->limits.max_concurrent != NO_LIMIT);
	add_value(&row, Int64GetDatum(subject->limits.max_concurrent),
			  subject->limits.max_concurrent != NO_LIMIT);
	while (row.count < USAGE_COLUMNS)
		add_value(&row, 0, false);
	store_row(scan->result, &row);
}

SQL_FUNCTION(guard_usage_rows);
Datum
guard_usage_rows(PG_FUNCTION_ARGS)
{
	UsageScan scan = {start_result_set(fcinfo, USAGE_COLUMNS)};
	List *listed = NIL;
	ListCell *cell;

	require_shared_memory("count of usage");
	read_ledger(store_account, &scan);
	foreach(cell, split_names(guard_roles))
		listed = list_append_unique_oid(listed, get_role_oid(lfirst(cell), true));
	foreach(cell, list_delete_oid(listed, InvalidOid))
		store_listed_role(&scan, subject_of_role(lfirst_oid(cell)));
	return (Datum) 0;
}

static void
store_totals(const ReturnSetInfo *result, const RoleCounters *counters, const char *rule,
			 const Totals *totals)
{
	Row row = {counters->encoding};
	int64 statements = 0;

	add_text(&row, NameStr(counters->role));
	add_text(&row, rule);
	for (int verdict = 0; verdict < NUM_VERDICTS; verdict++)
	{
		statements += totals->verdicts[verdict];
		add_value(&row, Int64GetDatum(totals->verdicts[verdict]), true);
	}
	add_value(&row, Int64GetDatum(totals->rows), true);
	add_value(&row, Int64GetDatum(totals->bytes), true);
	add_value(&row, Float8GetDatum((double) totals->duration_us / 1000), true);
	add_value(&row, TimestampTzGetDatum(counted_since()), true);
	if (statements > 0)
		store_row(result, &row);
}

static void
store_counters(const RoleCounters *counters, void *result)
{
	store_totals(result, counters, "", &counters->all);
	for (int code = 0; code < NUM_PROBLEM_CODES; code++)
		store_totals(result, counters, problem_code_name(code), &counters->by_rule[code]);
}

SQL_FUNCTION(guard_counter_rows);
Datum
guard_counter_rows(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = start_result_set(fcinfo, COUNTERS_COLUMNS);

	require_shared_memory("count of statements");
	read_counters(store_counters, result);
	return (Datum) 0;
}
