/*
 * sketch.h
 *		A rough outline of a text that does not parse.
 */
#ifndef GUARD_SKETCH_H
#define GUARD_SKETCH_H

#include "advice/outline.h"

/*
 * The relations, qualified columns and calls at the start of any text.  The outline has one
 * scope with an empty SelectStmt, and no statements; a call has arguments only if the first is
 * a unit, and every location is -1.  A source that names no relation may be a word of prose.
 * Never NULL, and in the current memory context.  No text raises a syntax error, but this checks
 * for interrupts and looks up relations as find_relation() does.
 */
extern Outline *sketch_of(const char *text);

#endif /* GUARD_SKETCH_H */
