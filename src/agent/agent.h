/*
 * agent.h
 *		Shared by the functions that an agent may call.
 */
#ifndef GUARD_AGENT_H
#define GUARD_AGENT_H

#include "access/genam.h"
#include "fmgr.h"

#include "policy/policy.h"
#include "session/subject.h"

/*
 * The role that a call is about: the one that it names, which only a superuser
 * may choose; else the caller's own; else, for a superuser, the first in guard.roles.
 */
extern const Subject *subject_of_call(const char *role);

extern Datum json_to_jsonb_datum(const char *json);

/* The extension's function of that name that takes one text; invalid if this version lacks it. */
extern Oid sibling_function(FunctionCallInfo fcinfo, const char *name);

/* A DBA who revoked guard.describe(text) must not find that an update has opened the schema. */
extern void require_describe_privilege(FunctionCallInfo fcinfo);

/* usable_columns(), less any whose mask proves broken when it is made ready. */
extern List *shown_columns(Policy *policy, Oid relid);

/* Begins a scan of a catalog's rows that have an OID in the column that leads the index. */
extern SysScanDesc scan_by_oid(Relation catalog, Oid index, AttrNumber column, Oid value);

#endif /* GUARD_AGENT_H */
