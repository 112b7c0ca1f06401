/*
 * outline.h
 *		What a text names, from its raw parse tree.
 */
#ifndef GUARD_OUTLINE_H
#define GUARD_OUTLINE_H

#include "nodes/parsenodes.h"

/* A relation as it stands in a FROM clause. */
typedef struct Source
{
	RangeVar *name;
	Oid relid; /* invalid for a CTE, or if there is no such relation */
	int location;
} Source;

typedef struct Outline
{
	List *statements; /* of RawStmt */
	List *sources;
	List *ctes; /* of CommonTableExpr */
} Outline;

/* The text must be free of syntax errors.  Takes no lock and checks no privilege. */
extern Outline *outline_of(const char *text);

/* The statement under any EXPLAIN, PREPARE, DECLARE or CREATE TABLE AS. */
extern Node *innermost_statement(Node *statement);

#endif /* GUARD_OUTLINE_H */
