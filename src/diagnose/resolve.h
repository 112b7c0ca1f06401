/*
 * resolve.h
 *		Asks the server which type, operator or function a name would mean.
 *
 * The parser's own lookups raise an error where these return nothing.  They read
 * only the syscache, and run no input function or other code of a user's.
 */
#ifndef GUARD_RESOLVE_H
#define GUARD_RESOLVE_H

#include "catalog/namespace.h"
#include "nodes/parsenodes.h"

/* What an operator or a call resolves to. */
typedef struct Resolved
{
	Oid function;
	Oid result;				   /* invalid if it is polymorphic in a way that is not followed */
	Oid wanted[FUNC_MAX_ARGS]; /* what each argument is converted to; likewise */
} Resolved;

/* Whether the current role may name things in the schema.  False for InvalidOid. */
extern bool schema_is_usable(Oid schema);

/* InvalidOid if there is no such type, or the role could not name it.  Ignores modifiers. */
extern Oid find_type(const TypeName *name);

/* The same for a name that format_type_be() made; another text may raise a syntax error. */
extern Oid find_formatted_type(const char *name);

/* The type as a cast must name it so as not to shorten the value, palloc'd. */
extern char *type_to_write(Oid type);

/* The OIDs of the functions of this name in every schema, in a new List; NIL if there is none. */
extern List *functions_named(const char *name);

/* The functions that a call with so many arguments could mean, or with any number for -1. */
extern FuncCandidateList call_candidates(List *name, int count);

/* False if there is no such operator or function, or several fit equally well. */
extern bool resolve_operator(const char *name, Oid left, Oid right, Resolved *resolved);
extern bool resolve_call(List *name, int count, const Oid *types, Resolved *resolved);

/* Whether CAST takes the one type to the other.  Sets *function to what it calls, if anything. */
extern bool cast_exists(Oid source, Oid target, Oid *function);

/* The type of a COALESCE or a UNION over a List of type OIDs; invalid if there is none. */
extern Oid common_type(List *types);

#endif /* GUARD_RESOLVE_H */
