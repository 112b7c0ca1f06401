/*
 * role_limits.c
 *		Works out a role's limits from ALTER ROLE ... SET.
 *
 * The server applies only the login role's own settings, and only at login.
 * guard's must hold for members and under SET ROLE too, so they are read here
 * from pg_db_role_setting.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_db_role_setting.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "session/subject.h"

/* As the configuration file had them at login; all zero in a parallel worker. */
static Limits server_limits;

List *
stored_settings(Oid database, Oid role)
{
	Relation catalog = table_open(DbRoleSettingRelationId, AccessShareLock);
	List *entries = NIL;
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&keys[0], Anum_pg_db_role_setting_setdatabase, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(database));
	ScanKeyInit(&keys[1], Anum_pg_db_role_setting_setrole, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(role));
	scan = systable_beginscan(catalog, DbRoleSettingDatidRolidIndexId, true, NULL, 2, keys);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		bool isnull;
		Datum array;
		Datum *items;
		int count;

		array = heap_getattr(tuple, Anum_pg_db_role_setting_setconfig, RelationGetDescr(catalog),
							 &isnull);
		if (isnull)
			continue;
		deconstruct_array(DatumGetArrayTypeP(array), TEXTOID, -1, false, TYPALIGN_INT, &items, NULL,
						  &count);
		for (int i = 0; i < count; i++)
			entries = lappend(entries, TextDatumGetCString(items[i]));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return entries;
}

/* False for a bad value, which a server without the library accepts unseen. */
static bool
parse_limit(const LimitSetting *setting, char *text, Limits *into)
{
	int integer;
	double real;

	switch (setting->type)
	{
		case LIMIT_BOOL:
			return parse_bool(text, &LIMIT_FIELD(bool, into, setting));
		case LIMIT_ENUM:
			for (const struct config_enum_entry *option = setting->options; option->name; option++)
				if (pg_strcasecmp(option->name, text) == 0)
				{
					LIMIT_FIELD(int, into, setting) = option->val;
					return true;
				}
			return false;
		case LIMIT_INT:
			if (!parse_int(text, &integer, setting->flags, NULL) || integer < limit_min(setting) ||
				integer > limit_max(setting))
				return false;
			LIMIT_FIELD(int, into, setting) = integer;
			return true;
		case LIMIT_REAL:
			if (!parse_real(text, &real, setting->flags, NULL) || (real < 0 && real != NO_LIMIT) ||
				real > limit_real_max(setting))
				return false;
			LIMIT_FIELD(double, into, setting) = real;
			return true;
		case LIMIT_LIST:
			LIMIT_FIELD(char *, into, setting) = text;
			return true;
	}
	pg_unreachable();
}

/* Takes the first valid value that the entries give for the setting. */
static bool
find_limit(const LimitSetting *setting, List *entries, Limits *into)
{
	size_t length = strlen(setting->name);
	ListCell *cell;

	foreach(cell, entries)
	{
		char *entry = lfirst(cell);

		if (pg_strncasecmp(entry, setting->name, length) == 0 && entry[length] == '=' &&
			parse_limit(setting, entry + length + 1, into))
			return true;
	}
	return false;
}

static double
stricter_limit(const LimitSetting *setting, double a, double b)
{
	/* As elsewhere in the server, a timeout of zero is none. */
	double lowest = setting->flags & GUC_UNIT_MS ? 1 : 0;

	if (setting->higher_is_stricter)
		return Max(a, b);
	return a < lowest || (b >= lowest && b < a) ? b : a;
}

static char *
common_names(const char *a, const char *b)
{
	StringInfoData common;
	ListCell *left;
	ListCell *right;

	initStringInfo(&common);
	foreach(left, split_names(a))
		foreach(right, split_names(b))
			if (pg_strcasecmp(lfirst(left), lfirst(right)) == 0)
				appendStringInfo(&common, "%s%s", common.len ? ", " : "", (char *) lfirst(left));
	return common.data;
}

static void
keep_stricter(const LimitSetting *s, Limits *into, const Limits *other)
{
	switch (s->type)
	{
		case LIMIT_BOOL:
			if (LIMIT_FIELD(bool, other, s) == s->higher_is_stricter)
				LIMIT_FIELD(bool, into, s) = s->higher_is_stricter;
			break;
		case LIMIT_ENUM:
		case LIMIT_INT:
			LIMIT_FIELD(int, into, s) =
				(int) stricter_limit(s, LIMIT_FIELD(int, into, s), LIMIT_FIELD(int, other, s));
			break;
		case LIMIT_REAL:
			LIMIT_FIELD(double, into, s) =
				stricter_limit(s, LIMIT_FIELD(double, into, s), LIMIT_FIELD(double, other, s));
			break;
		case LIMIT_LIST:
			LIMIT_FIELD(char *, into, s) =
				common_names(LIMIT_FIELD(char *, into, s), LIMIT_FIELD(char *, other, s));
			break;
	}
}

void
remember_server_limits(void)
{
	server_limits = configured_limits;
	server_limits.allowed_settings =
		MemoryContextStrdup(TopMemoryContext, configured_limits.allowed_settings);
}

static List *
settings_for_everyone(Oid database)
{
	return list_concat(stored_settings(database, InvalidOid),
					   stored_settings(InvalidOid, InvalidOid));
}

/* Only for a setting that this connection has from somewhere other than the configuration file. */
static void
restore_server_limit(const LimitSetting *setting, Limits *limits)
{
	static const size_t sizes[] = {[LIMIT_BOOL] = sizeof(bool),
								   [LIMIT_ENUM] = sizeof(int),
								   [LIMIT_INT] = sizeof(int),
								   [LIMIT_REAL] = sizeof(double),
								   [LIMIT_LIST] = sizeof(char *)};

	memcpy(&LIMIT_FIELD(char, limits, setting), &LIMIT_FIELD(char, &server_limits, setting),
		   sizes[setting->type]);
}

/*
 * The server applied the login role's settings once and for all, so one that has
 * been reset since, or that is another role's, would pass for the server's.
 */
static void
uncover_server_limit(const LimitSetting *setting, Limits *limits)
{
	GucSource source = find_setting(setting->name)->source;

	if ((source == PGC_S_USER || source == PGC_S_DATABASE_USER) && server_limits.allowed_settings &&
		!find_limit(setting, settings_for_everyone(MyDatabaseId), limits))
		restore_server_limit(setting, limits);
}

static List *
settings_by_role(Oid database, List *roles)
{
	List *entries_by_role = NIL;
	ListCell *cell;

	foreach(cell, roles)
		entries_by_role =
			lappend(entries_by_role, list_concat(stored_settings(database, lfirst_oid(cell)),
												 stored_settings(InvalidOid, lfirst_oid(cell))));
	return entries_by_role;
}

/* The first role's own setting wins, then the strictest inherited one.  False for neither. */
static bool
find_roles_limit(const LimitSetting *setting, List *entries_by_role, Limits *limits)
{
	bool found = false;
	Limits other;
	ListCell *cell;

	foreach(cell, entries_by_role)
	{
		if (!found)
			found = find_limit(setting, lfirst(cell), limits);
		else if (find_limit(setting, lfirst(cell), &other))
			keep_stricter(setting, limits, &other);
		if (found && foreach_current_index(cell) == 0)
			break;
	}
	return found;
}

void
resolve_limits(List *roles, Limits *limits)
{
	List *entries_by_role = settings_by_role(MyDatabaseId, roles);

	*limits = configured_limits;
	limits->allowed_settings = pstrdup(configured_limits.allowed_settings);

	for (const LimitSetting *setting = limit_settings; setting->name; setting++)
		if (!find_roles_limit(setting, entries_by_role, limits))
			uncover_server_limit(setting, limits);
}

Limits
limits_at_login(Oid database, List *roles)
{
	List *entries_by_role = settings_by_role(database, roles);
	List *for_everyone = settings_for_everyone(database);
	Limits limits = configured_limits;

	for (const LimitSetting *setting = limit_settings; setting->name; setting++)
		if (!find_roles_limit(setting, entries_by_role, &limits) &&
			!find_limit(setting, for_everyone, &limits) &&
			find_setting(setting->name)->source > PGC_S_ARGV)
			restore_server_limit(setting, &limits);
	return limits;
}

Quotas
quotas_in(const Limits *limits)
{
	const int64 amounts[NUM_QUOTAS] = {
		[QUOTA_ROWS] = limits->quota_rows,
		[QUOTA_SIZE] = (int64) limits->quota_bytes,
		[QUOTA_TIME] =
			limits->quota_time_ms > 0 ? limits->quota_time_ms * INT64CONST(1000) : NO_LIMIT,
		/* A refusal cannot be prevented, so zero means that the first one is the last. */
		[QUOTA_REFUSALS] = limits->quota_refusals == 0 ? 1 : limits->quota_refusals};
	Quotas quotas = {.actor_percent = limits->quota_actor_percent,
					 .window_us = limits->quota_window_ms * INT64CONST(1000)};

	for (int quota = 0; quota < NUM_QUOTAS; quota++)
	{
		bool is_set = amounts[quota] != NO_LIMIT;

		quotas.any |= is_set;
		quotas.role.of[quota] = is_set ? amounts[quota] : NO_QUOTA;
		quotas.actor.of[quota] =
			is_set ? (amounts[quota] * limits->quota_actor_percent + 99) / 100 : NO_QUOTA;
	}
	return quotas;
}
