/*
 * mistake.h
 *		Diagnoses PostgreSQL's own errors in an agent's SQL.
 *
 * A fix is specific to the text, or there is none.  Other folders need only the
 * two functions; the struct is for the files that diagnose() calls.
 */
#ifndef GUARD_MISTAKE_H
#define GUARD_MISTAKE_H

#include "advice/outline.h"
#include "base/name_map.h"
#include "base/problem.h"
#include "policy/policy.h"

/* One error, and what has been learned of it.  It lasts for one call of diagnose(). */
typedef struct Mistake
{
	const ErrorData *error;
	const char *text;
	int location;	  /* of the error in the text, in bytes; -1 if it has none */
	Policy *policy;	  /* NULL if no catalog may be read */
	Outline *outline; /* NULL if "policy" is; from sketch_of() if the text does not parse */
	List *relations;  /* OIDs of the allowed relations that the text seems to name */
	List *fixes;	  /* C strings that begin in lower case and have no full stop */

	List *table_fixes; /* for names in FROM and qualifiers, until it is their turn */
	List *settled;	   /* the References that another problem or fix has dealt with */

	/* Private to elsewhere.c */
	List *sought; /* the unknown columns that the policy was searched for */

	/* Private to joins.c */
	struct KeyMap *keys;
	int key_searches;
	List *additions; /* the relations that a fix has told how to join */

	/* Private to visible.c */
	NameMap *sights;  /* the Sights that were worked out, by scope and qualifier */
	NameMap *columns; /* likewise the columns of each source and SELECT */
	int columns_made; /* how much of the allowance for them is spent */
} Mistake;

/*
 * The error as a problem of the rule invalid_sql, with its SQLSTATE and no fix.
 * It has a location only if the error has one and "text" is not NULL.  Never NULL,
 * and in the current memory context.  Reads no catalog, so it can be called in an
 * aborted transaction.
 */
extern Problem *invalid_sql_problem(const ErrorData *error, const char *text);

/*
 * A List of Problems, never NIL, in the current memory context: invalid_sql with a
 * fix if one is found, followed by whatever else would plainly get the text
 * refused.  If one of those others is past repair, they are returned without
 * invalid_sql.  There is no fix if "text" is NULL or the error is in a function's
 * own SQL.  Set "read_catalogs" only in a live transaction, and for an error from
 * parsing or parse analysis; without it the fix rests on the text and the message
 * alone.  Either way this checks for interrupts and can raise an error.
 */
extern List *diagnose(const Subject *subject, const ErrorData *error, const char *text,
					  bool read_catalogs);

#endif /* GUARD_MISTAKE_H */
