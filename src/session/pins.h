/*
 * pins.h
 *		The server's own settings that guard holds in place for a guarded role.
 */
#ifndef GUARD_PINS_H
#define GUARD_PINS_H

#include "session/subject.h"

/* Cheap, and called again whenever a statement may have changed a setting. */
extern void apply_pins(const Subject *subject);

/* Gives the connection its own values back.  Reads no catalog and cannot fail. */
extern void release_pins(void);

#endif /* GUARD_PINS_H */
