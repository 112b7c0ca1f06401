/*
 * role.h
 *		A role as guard sees it.  session/subject.h says which one is guarded now.
 */
#ifndef GUARD_ROLE_H
#define GUARD_ROLE_H

#include "datatype/timestamp.h"

#include "base/quota.h"
#include "base/settings.h"

/*
 * What a role is held to as its statements run.  Its Limits are what they are
 * judged by, and audit mode judges by them but holds the role to nothing.
 */
typedef struct Restraints
{
	bool refuses;	   /* a problem is an error; if not, it is only a finding for the trace */
	bool read_only;	   /* with only harmless settings, no JIT, and plans made for their values */
	bool hides;		   /* columns are masked, and catalogs filtered */
	bool bounds_texts; /* guard may cut and add to errors and notices, and bounds settings */

	/* As in Limits, or NO_LIMIT. */
	int timeout_ms;
	int idle_timeout_ms;
	int transaction_timeout_ms;
	int max_concurrent;
	int max_memory_kb;
	int max_temp_kb;
	int max_repairs;
	int max_query_bytes;
} Restraints;

/* Names the roles for which a table in shared memory has no place of their own. */
#define OTHER_ROLES "(other roles)"

typedef struct Subject
{
	uint64 serial; /* no other in this process has the same; never zero */
	Oid role;
	char *name;
	List *roles;	   /* OIDs of the role and of all that it inherits from, nearest first */
	Oid listed_role;   /* the nearest of those in guard.roles; invalid if not guarded */
	bool is_login;	   /* false under SET ROLE, which the connection may leave */
	bool is_blocked;   /* by guard.blocked_roles */
	TimestampTz since; /* when it was resolved under SET ROLE; else zero */
	Limits limits;
	Quotas quotas; /* worked out from the limits */
	Restraints held;
} Subject;

#endif /* GUARD_ROLE_H */
