/*
 * setting_values.c
 *		Reads the changed settings from the server's own records of them.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "base/compat.h"
#include "limits/setting_values.h"
#include "policy/settings.h"

/* libpq hangs up on a ParameterStatus message of more than 30000 bytes, name and all. */
#define MAX_REPORTED_BYTES (30000 - 2 * NAMEDATALEN)

/*
 * For a value that the client will be told of, as it is of search_path from
 * PostgreSQL 18 on.  In the client's encoding it may be several times as long.
 */
static void
examine_report(Check *check, const char *name, const char *value)
{
	/* If this fails, the main loop would try again and again.  Fail here instead. */
	size_t length = strlen(pg_server_to_client(value, (int) strlen(value)));

	if (length > MAX_REPORTED_BYTES)
		forbid_long_setting(check, name, length);
}

static int64
examine_value(Check *check, const char *name)
{
	const struct config_string *setting = (struct config_string *) find_setting(name);
	const GucStack *changes = setting ? setting->gen.stack : NULL;
	const char *values[2];
	int64 size = 0;

	if (!changes || setting->gen.vartype != PGC_STRING)
		return 0;

	/* A local value can hide the one that the session will keep. */
	values[0] = *setting->variable;
	values[1] = changes->state == GUC_SET_LOCAL ? changes->masked.val.stringval : NULL;
	for (int i = 0; i < lengthof(values); i++)
	{
		if (!values[i])
			continue;
		size += (int64) strlen(values[i]);

		/* A long value that the DBA chose is not the agent's doing. */
		if (values[i] != setting->reset_val && strlen(values[i]) > MAX_SETTING_BYTES)
			forbid_long_setting(check, name, strlen(values[i]));
		else if (setting->gen.flags & GUC_REPORT)
			examine_report(check, name, values[i]);
	}
	return size;
}

int64
examine_setting_values(Check *check)
{
	int64 size = 0;
	ListCell *cell;

	if (!check->subject->held.bounds_texts)
		return 0;
	for (const char *const *name = harmless_settings; *name; name++)
		size += examine_value(check, *name);
	foreach(cell, split_names(check->subject->limits.allowed_settings))
		size += examine_value(check, lfirst(cell));
	return size;
}
