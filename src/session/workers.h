/*
 * workers.h
 *		What a parallel worker learns from its leader.
 */
#ifndef GUARD_WORKERS_H
#define GUARD_WORKERS_H

#include "check/check.h"
#include "shared.h"

extern SharedArea workers_area;

/* In the leader.  The role is invalid if the connection is not guarded. */
extern void tell_workers_role(Oid role);
extern void tell_workers_facts(const Facts *facts);

/* In a worker. */
extern Oid leader_role(void);
extern void leader_facts(Facts *facts);

#endif /* GUARD_WORKERS_H */
