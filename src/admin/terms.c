/*
 * terms.c
 *		guard.terms_of(): a role's limits, functions and required filters, for comparing policies.
 */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/json.h"
#include "policy/policy.h"
#include "session/subject.h"

/* Above any value that a limit can have. */
#define LIFTED "1e400"

/* A number that grows as the limit gets looser; for a list, its names. */
static void
append_looseness(StringInfo json, const LimitSetting *setting, const Limits *limits)
{
	double value = 0;

	switch (setting->type)
	{
		case LIMIT_BOOL:
			value = LIMIT_FIELD(bool, limits, setting) != setting->higher_is_stricter;
			break;
		case LIMIT_ENUM:
		case LIMIT_INT:
			value = LIMIT_FIELD(int, limits, setting);
			if (setting->higher_is_stricter)
				value = 1 / value;
			break;
		case LIMIT_REAL:
			value = LIMIT_FIELD(double, limits, setting);
			break;
		case LIMIT_LIST:
			append_json_texts(json, split_names(LIMIT_FIELD(char *, limits, setting)));
			return;
	}
	if (value == NO_LIMIT || (value == 0 && (setting->flags & GUC_UNIT_MS)))
		appendStringInfoString(json, LIFTED);
	else
		appendStringInfo(json, "%.17g", value);
}

static bool
is_stored_for(List *roles, const LimitSetting *setting)
{
	size_t length = strlen(setting->name);
	ListCell *role;
	ListCell *entry;

	foreach(role, roles)
		foreach(entry, list_concat(stored_settings(MyDatabaseId, lfirst_oid(role)),
								   stored_settings(InvalidOid, lfirst_oid(role))))
			if (pg_strncasecmp(lfirst(entry), setting->name, length) == 0 &&
				((char *) lfirst(entry))[length] == '=')
				return true;
	return false;
}

/*
 * The limits that a new connection would get.  This one took the database's settings
 * at login, so they are read again.  If one has been reset since, it hides the
 * configuration file's value, and the limit is null.
 */
static void
append_limits(StringInfo json, const Subject *subject)
{
	List *everyone = list_make1_oid(InvalidOid);
	Limits common;

	resolve_limits(everyone, &common);
	for (const LimitSetting *setting = limit_settings; setting->name; setting++)
	{
		const Limits *limits = is_stored_for(subject->roles, setting) ? &subject->limits : &common;
		GucSource source = find_setting(setting->name)->source;

		appendStringInfo(json, "%s\"%s\": ", setting == limit_settings ? "" : ", ", setting->name);
		if (limits == &common && (source == PGC_S_DATABASE || source == PGC_S_GLOBAL) &&
			!is_stored_for(everyone, setting))
		{
			appendStringInfoString(json, "null");
			continue;
		}
		appendStringInfoString(json, "{\"value\": ");
		escape_json(json, format_limit(setting, limits));
		appendStringInfoString(json, ", \"looseness\": ");
		append_looseness(json, setting, limits);
		appendStringInfoChar(json, '}');
	}
}

/* Each allowed relation, with the columns that need a filter. */
static void
append_relations(StringInfo json, Policy *policy)
{
	ListCell *cell;

	foreach(cell, allowed_relations(policy))
	{
		const RelationVerdict *verdict =
			relation_verdict(policy, ((AllowedRelation *) lfirst(cell))->relid);
		List *names = NIL;
		ListCell *column;

		foreach(column, verdict->filter_columns)
			names = lappend(names, (char *) quote_identifier(
									   get_attname(verdict->relid, lfirst_int(column), false)));
		appendStringInfoString(json, foreach_current_index(cell) ? ", " : "");
		escape_json(json, verdict->name);
		appendStringInfoString(json, ": ");
		append_json_texts(json, names);
	}
}

/* guard.terms_of(role).  The OID zero stands for a role that has just been created. */
SQL_FUNCTION(guard_terms_of);
Datum
guard_terms_of(PG_FUNCTION_ARGS)
{
	const Subject *subject = subject_of_role(PG_GETARG_OID(0));
	Policy *policy = policy_for(subject);
	StringInfoData json;

	initStringInfo(&json);
	appendStringInfoString(&json, "{\"limits\": {");
	append_limits(&json, subject);
	appendStringInfoString(&json, "}, \"filters\": {");
	append_relations(&json, policy);
	appendStringInfoString(&json, "}, \"functions\": ");
	append_json_texts(&json, vouched_function_names(policy));
	appendStringInfoChar(&json, '}');
	PG_RETURN_TEXT_P(cstring_to_text(json.data));
}
