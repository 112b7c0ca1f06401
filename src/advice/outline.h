/*
 * outline.h
 *		What a text names, from its raw parse tree.
 *
 * An outline needs no parse analysis, so there is one even for a query whose names
 * or types are wrong.  Locations are byte offsets into the text.  Nothing here
 * locks a relation.
 */
#ifndef GUARD_OUTLINE_H
#define GUARD_OUTLINE_H

#include "nodes/parsenodes.h"

#include "base/name_map.h"

/* One SELECT, and what its FROM clause brings into sight. */
typedef struct Scope
{
	struct Scope *outer; /* NULL for a statement's own SELECT */
	SelectStmt *select;
	List *sources;	/* of Source */
	List *joins;	/* of JoinClause, inner ones first */
	List *ctes;		/* a Source for each query of its WITH, whether or not it is read */
	bool is_tested; /* by EXISTS, which reads nothing of the select list */
	bool is_rough;	/* a sketch that may mix several FROM clauses, or have missed part of one */
} Scope;

/* A JOIN.  Its left side is the scope's sources from "first", and its right those from "middle". */
typedef struct JoinClause
{
	const JoinExpr *syntax;
	int first;
	int middle;
	int end;
	bool is_cross;
} JoinClause;

/* A relation, CTE, subquery, function or aliased join in a FROM clause. */
typedef struct Source
{
	Scope *scope;
	int position;		  /* among the scope's sources */
	const char *alias;	  /* what the query calls it; may be NULL */
	List *column_aliases; /* of String */
	RangeVar *name;		  /* for a relation or a CTE; otherwise NULL */
	Oid relid;			  /* invalid unless it is a relation that exists */
	SelectStmt *select;	  /* for a subquery or a CTE; otherwise NULL */
	bool is_lateral;
	bool has_more_columns; /* than its SELECT, from SEARCH or CYCLE */
	bool is_missing;	   /* FROM lacks it, and a fix is to add it */
	bool is_listed;		   /* set by a fix that lists its columns, so that the next does not */
	int location;		   /* of its name; -1 if unknown */
} Source;

typedef enum Clause
{
	CLAUSE_OTHER,
	CLAUSE_SELECT_LIST,
	CLAUSE_WHERE, /* or ON */
	CLAUSE_HAVING,
	CLAUSE_ORDER /* or GROUP BY or DISTINCT ON, which can name an item of the select list too */
} Clause;

/* How a column is compared with another, with or without casts. */
typedef enum Pairing
{
	PAIRING_NONE,
	PAIRING_COMPARED,
	PAIRING_EQUAL, /* in WHERE or ON */
	PAIRING_JOIN   /* and there under nothing but AND */
} Pairing;

/* A column reference, with or without a qualifier. */
typedef struct Reference
{
	Scope *scope;
	const char *qualifier; /* the table or alias before the column, or NULL */
	const char *column;	   /* NULL for "*" */
	int location;		   /* -1 if unknown, and then there is a qualifier */
	Pairing pairing;
	struct Reference *counterpart; /* the column that it is compared with, or NULL */
	bool is_right;				   /* of the counterpart */
	bool is_value; /* it stands where a constant usually does, as the right side does */
	Clause clause;
	const ResTarget *item;	 /* the item of the select list that it is in, if any */
	const JoinClause *join;	 /* the join whose ON it is in, if any */
	const ColumnRef *syntax; /* NULL in a sketch */
	const Node *parent;		 /* the expression that it is a part of; likewise */
} Reference;

/* Each list covers all levels of all the text's statements. */
typedef struct Outline
{
	List *statements;	   /* of RawStmt */
	List *scopes;		   /* of Scope */
	List *sources;		   /* of Source */
	List *references;	   /* of Reference */
	List *calls;		   /* of FuncCall */
	List *ctes;			   /* of CommonTableExpr */
	NameMap *first_scopes; /* private to scope_within() */
} Outline;

/*
 * Parses the text and outlines its SELECTs, those under innermost_statement()
 * included.  Other statements appear only in "statements".  Never NULL, and in the
 * current memory context.  Raises the server's error if the text does not parse.
 * Looks up relations as find_relation() does.
 */
extern Outline *outline_of(const char *text);

/*
 * The scope of a subquery or a CTE, or of its first SELECT if it is a set
 * operation.  NULL for any other source.  The scope belongs to the outline.
 */
extern const Scope *scope_within(Outline *outline, const Source *source);

/* The first of its references, as many as advice examines, in a new List. */
extern List *first_references(const Outline *outline);

/* Whether the query calls the source by this name. */
extern bool goes_by(const Source *source, const char *alias);

/* Whether the scope is that of the SELECT, or of one inside it. */
extern bool is_inside(const Scope *scope, const void *select);

/* For a join of the source's own scope. */
extern bool is_in_join(const Source *source, const JoinClause *join);

/* Whether an outer join can fill the source's columns with NULLs. */
extern bool is_optional(const Source *source);

/* False if the reference is in an ON, and the source is in that FROM clause but another join. */
extern bool can_see(const Reference *reference, const Source *source);

/* Whether a sketch may have put other sources in the reference's sight than the query does. */
extern bool is_in_doubt(const Reference *reference);

/* The reference as a fix quotes it.  It must not be a "*". */
extern const char *as_typed(const Reference *reference);

/* What the server calls an item of a select list: its alias, or else a name from its value. */
extern const char *output_name(const ResTarget *item);

/* The last but one of a ColumnRef's fields, or NULL. */
extern const char *qualifier_in(const List *fields);

/*
 * The relation of this name, in the search path if the schema is NULL; InvalidOid
 * if there is none.  Reads the catalogs, so it needs a live transaction.  A schema
 * that is named needs no privilege, and a missing one raises no error.
 */
extern Oid find_relation(const char *schema, const char *name);

/*
 * The raw statement under any EXPLAIN, PREPARE, DECLARE, COPY TO or CREATE TABLE AS,
 * or else the statement itself, which must not be NULL.  Reads no catalog.
 */
extern Node *innermost_statement(Node *statement);

#endif /* GUARD_OUTLINE_H */
