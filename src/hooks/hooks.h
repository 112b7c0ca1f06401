/*
 * hooks.h
 *		Where guard enters the server.  Every hook calls the one before it,
 *		whether or not the connection is guarded.
 */
#ifndef GUARD_HOOKS_H
#define GUARD_HOOKS_H

#include "check/check.h"

extern void install_login_hook(void);
extern void install_parse_hook(void);
extern void install_utility_hook(void);
extern void install_planner_hook(void);
extern void install_executor_hooks(void);
extern void install_function_hooks(void);
extern void install_fast_path_hook(void);
extern void install_error_hook(void);

/* Acts on a finished check.  "source" is the text that it was made on. */
extern void enforce(Check *check, const char *source);

#endif /* GUARD_HOOKS_H */
