/*
 * literals.h
 *		Advice on strings that are no value of the type that they stand for.
 *
 * Everything here reads the catalogs.  No type's input function is run, as it may
 * be a user's code.
 */
#ifndef GUARD_LITERALS_H
#define GUARD_LITERALS_H

#include "diagnose/mistake.h"

/* True only if the type is certain to reject the string.  Most wrong strings give false. */
extern bool cannot_be_value(const char *string, Oid type);

/* Whether the type is an enum with a label that the string seems to be a slip for. */
extern bool is_misspelt_label(const char *string, Oid type);

/*
 * The fix for a string that the type rejects, or NULL.  The type may be invalid.
 * An enum's labels are listed only if a usable column of mistake->relations has that
 * type, so that no other's are given away.  "is_reported" says that the server's
 * message names the string already.
 */
extern const char *fix_for_string(const Mistake *mistake, const char *string, Oid type,
								  bool is_reported);

/* The fix for a type's name that does not resolve, or NULL. */
extern const char *fix_for_type_name(const Mistake *mistake, const TypeName *name);

#endif /* GUARD_LITERALS_H */
