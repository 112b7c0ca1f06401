/*
 * impersonate.c
 *		Lets a superuser's dry run see what the role's own connection would.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_db_role_setting.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"

#include "agent/agent.h"
#include "names.h"

/* The subject already has guard's.  The others are about the caller's connection. */
/* clang-format off */
static const char *const kept_settings[] = {
	"guard.*", "role", "session_authorization", "client_encoding", "client_min_messages",
	"transaction_*", NULL};
/* clang-format on */

static void
adopt_settings(ArrayType *settings)
{
	Datum *items;
	int count;

	deconstruct_array(settings, TEXTOID, -1, false, TYPALIGN_INT, &items, NULL, &count);
	for (int i = 0; i < count; i++)
	{
		char *name = TextDatumGetCString(items[i]);
		char *value = strchr(name, '=');

		if (!value)
			continue;
		*value++ = '\0';

		/* Below ERROR, a setting that needs a privilege or no longer exists is skipped. */
		if (!name_is_listed(name, kept_settings))
			(void) set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL,
									 true, DEBUG1, false);
	}
}

static void
adopt_settings_of(Oid database, Oid role)
{
	Relation catalog = table_open(DbRoleSettingRelationId, AccessShareLock);
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&keys[0], Anum_pg_db_role_setting_setdatabase, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(database));
	ScanKeyInit(&keys[1], Anum_pg_db_role_setting_setrole, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(role));
	scan = systable_beginscan(catalog, DbRoleSettingDatidRolidIndexId, true, NULL, 2, keys);
	if (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		bool is_null;
		Datum settings = heap_getattr(tuple, Anum_pg_db_role_setting_setconfig,
									  RelationGetDescr(catalog), &is_null);

		if (!is_null)
			adopt_settings(DatumGetArrayTypeP(settings));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

void
impersonate(const Subject *subject)
{
	Oid user;
	int context;

	XactReadOnly = true;
	if (subject == known_subject())
		return;

	/* Restricted, or a function could leave a prepared statement for the superuser to run. */
	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(subject->role,
						   context | SECURITY_LOCAL_USERID_CHANGE | SECURITY_RESTRICTED_OPERATION);
	if (subject->role == user)
		return;

	(void) set_config_option("search_path", NULL, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL,
							 true, 0, false);
	adopt_settings_of(InvalidOid, subject->role);
	adopt_settings_of(MyDatabaseId, subject->role);
}
