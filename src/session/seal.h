/*
 * seal.h
 *		The transaction in which guard.request_id has been set.
 */
#ifndef GUARD_SEAL_H
#define GUARD_SEAL_H

#include "session/subject.h"

/* Called when a statement has set the id.  An empty id seals nothing. */
extern void seal_transaction(const Subject *subject);
extern bool transaction_is_sealed(void);

/* Puts back what ROLLBACK TO SAVEPOINT, or a vouched function, has changed. */
extern void restore_sealed_settings(void);

/* Empty if there is none. */
extern const char *current_request_id(void);

#endif /* GUARD_SEAL_H */
