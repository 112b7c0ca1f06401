/*
 * reported_types.h
 *		The types that the server's message names.
 *
 * They hold where inference has nothing to go by.  Both functions read the catalogs.
 */
#ifndef GUARD_REPORTED_TYPES_H
#define GUARD_REPORTED_TYPES_H

#include "diagnose/site.h"

/* The type that the error says a string is no value of; invalid for any other error. */
extern Oid rejecting_type(const ErrorData *error);

/* If the error is about a missing operator or function, types the operands of its site. */
extern void take_reported_types(const ErrorData *error, Site *site);

#endif /* GUARD_REPORTED_TYPES_H */
