/*
 * status.c
 *		guard.status(): whether the connection is guarded, and its limits.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "utils/json.h"

#include "agent/agent.h"
#include "base/compat.h"
#include "replica/lag.h"
#include "session/mode.h"
#include "session/subject.h"

static void
append_limit(StringInfo json, const LimitSetting *setting, const Limits *limits)
{
	char *value = format_limit(setting, limits);

	appendStringInfo(json, "\"%s\": ", setting->name + strlen("guard."));
	if (setting->type == LIMIT_BOOL)
		appendStringInfoString(json, LIMIT_FIELD(bool, limits, setting) ? "true" : "false");
	else if ((setting->type == LIMIT_REAL || setting->type == LIMIT_INT) &&
			 !(setting->flags & GUC_UNIT))
		appendStringInfoString(json, value);
	else
		escape_json(json, value);
}

SQL_FUNCTION(guard_status);
Datum
guard_status(PG_FUNCTION_ARGS)
{
	const Subject *subject = guard_preloaded ? current_subject() : NULL;
	Limits limits = subject ? subject->limits : configured_limits;
	StringInfoData json;
	double lag;

	if (subject)
		limits.mode = mode_of(subject);

	initStringInfo(&json);
	appendStringInfo(&json, "{\"guarded\": %s, \"standby\": %s, \"version\": \"%s\", ",
					 subject ? "true" : "false", RecoveryInProgress() ? "true" : "false",
					 GUARD_VERSION);
	appendStringInfo(&json, "\"lag\": %s, ", database_lag(&lag) ? psprintf("%.15g", lag) : "null");

	/* guard.mode is the first setting, and stands outside "limits". */
	append_limit(&json, limit_settings, &limits);
	appendStringInfoString(&json, ", \"limits\": {");
	for (const LimitSetting *setting = limit_settings + 1; setting->name; setting++)
	{
		append_limit(&json, setting, &limits);
		appendStringInfoString(&json, setting[1].name ? ", " : "}}");
	}
	return json_to_jsonb_datum(json.data);
}
