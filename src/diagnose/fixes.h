/*
 * fixes.h
 *		Collects the fixes for one error, within the room that a message has.
 */
#ifndef GUARD_FIXES_H
#define GUARD_FIXES_H

#include "diagnose/mistake.h"

/*
 * Appends a copy of the fix to mistake->fixes.  Ignores NULL, a fix that begins
 * an earlier one, and one that does not fit in the room that is left, except that the
 * first fix is cut to fit.  So the most useful fix should be added first.
 */
extern void add_fix(Mistake *mistake, const char *fix);

/* Whether even a short fix would still fit.  If not, a caller can stop searching. */
extern bool has_room_for_fix(const Mistake *mistake);

#endif /* GUARD_FIXES_H */
