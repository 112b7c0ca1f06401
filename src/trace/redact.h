/*
 * redact.h
 *		Keeps constants and bound values out of the trace.
 */
#ifndef GUARD_REDACT_H
#define GUARD_REDACT_H

#include "nodes/pg_list.h"

/* The text with "?" for each string and number.  It need not be valid SQL. */
extern char *without_constants(const char *text);

/* Whether the text may have been sent with bound values. */
extern bool has_parameters(const char *text);

/* These word a failure with no value in it, and so with no fix. */
extern char *error_without_values(const ErrorData *error, const char *text);
extern char *problems_without_values(List *problems, const char *own_error);

#endif /* GUARD_REDACT_H */
