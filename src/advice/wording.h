/*
 * wording.h
 *		Pieces of the sentences that problems and fixes are made of.
 */
#ifndef GUARD_WORDING_H
#define GUARD_WORDING_H

#include "nodes/pg_list.h"

/*
 * "view", "sequence", or "table" for anything else, a relation that does not exist
 * included.  The string is a constant.  Reads the catalogs.
 */
extern const char *relation_noun(Oid relid);

/* The relation as an item of FROM, with the alias unless that is its name.  Reads the catalogs. */
extern char *aliased_name(Oid relid, const char *alias);

/*
 * A List of C strings as "a, b or c", palloc'd; empty for NIL.  Words that would
 * take it past max_bytes are only counted, as in "a, b or 7 more".  The first word
 * and that count are always there, so the result can be somewhat longer than
 * max_bytes.
 */
extern char *join_words(List *words, const char *conjunction, int max_bytes);

#endif /* GUARD_WORDING_H */
