/*
 * pins.h
 *		The server's own settings that guard holds in place for a guarded role.
 */
#ifndef GUARD_PINS_H
#define GUARD_PINS_H

#include "session/subject.h"

/* Cheap, and called again whenever a statement may have changed a setting. */
extern void apply_pins(const Subject *subject);

/* Around a query whose functions' SQL is judged too.  It takes effect at the next apply_pins(). */
extern void pin_for_judged_functions(bool are_running);

/*
 * The two calls of a SubjectListener.  Without a subject they give the connection
 * its own values back.  Neither reads a catalog or can fail.
 */
extern void pins_follow_subject(const Subject *subject);
extern void pins_follow_transaction_end(const Subject *subject, bool was_guarded);

/*
 * A reload would overwrite the pins that the server reads before any hook can
 * put them back.  After this, it leaves this connection's values of them alone.
 */
extern void shield_pins_from_reload(void);

/* Whether a message of this level would be logged, were log_min_messages not pinned. */
extern bool reaches_log(int level);

#endif /* GUARD_PINS_H */
