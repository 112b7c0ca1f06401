/*
 * site.h
 *		A place in a raw tree where values of several types must fit together.
 *
 * SQL has many ways to compare values or to choose among them.  Each comes down
 * to one of four kinds of site, so that one piece of advice serves them all.
 */
#ifndef GUARD_SITE_H
#define GUARD_SITE_H

#include "advice/outline.h"

typedef enum SiteKind
{
	SITE_OPERATOR, /* also IN, BETWEEN, ANY, NULLIF, IS DISTINCT FROM and CASE x WHEN */
	SITE_CALL,
	SITE_CHOICE, /* the branches of CASE, COALESCE, GREATEST or a set operation */
	SITE_CAST
} SiteKind;

/* The side of a branch that goes with any other, such as NULL. */
#define NO_SIDE (-1)

typedef struct Operand
{
	Node *node;
	const Scope *scope;

	/*
	 * A call's arguments count from 0.  An operator has the sides 0 and 1, and a
	 * list after IN is all on side 1.  In a choice, side 1 is what fails to fit.
	 */
	int side;
	bool is_quantified; /* an array after ANY or ALL, which stands for its elements */

	/* Set by inference.c */
	Oid type;	/* UNKNOWNOID for a string or NULL, and invalid if it is not known */
	Oid wanted; /* the type that a string fails to be a value of; otherwise invalid */
	bool fits;
} Operand;

typedef struct Site
{
	SiteKind kind;
	Node *node;
	int location; /* where the server would point */

	/* Of the operator or the function; or "between", "choice", "greatest", "::" or "::[]" */
	const char *name;
	List *operands; /* of Operand, in the text's order */
	bool is_plain;	/* it is no more than its name and operands, so all of it can be replaced */

	/* Set by inference.c */
	bool is_wrong; /* the server is certain to reject it */
	Oid result;	   /* invalid if it is not known */
} Site;

/*
 * The Sites of this node, not of those beneath it, in a new List; the one that gives
 * the node its value comes last.  NIL for most nodes, and for one with too many
 * operands to examine.  Reads the catalogs.
 */
extern List *sites_of(Outline *outline, const Scope *scope, Node *node);

/* The scope of a SELECT, or of its first one if it is a set operation; or NULL. */
extern const Scope *scope_of_select(Outline *outline, Node *select);

/* The expression in this place of the scope's select list; NULL if a "*" makes that unsure. */
extern Node *selected_expression(const Scope *scope, int position);

/* Whether the call has WITHIN GROUP, though no function of its name takes that. */
extern bool has_stray_within_group(const FuncCall *call);

/* Whether the operator is "==", and the database defines no such thing. */
extern bool is_doubled_equals(const A_Expr *operation);

/* Whether the node, which may be NULL, is this operator between two operands, without ANY. */
extern bool is_operation(const Node *node, const char *name);

/* The value of a string constant; NULL for any other node. */
extern const char *string_in(const Node *node);

#endif /* GUARD_SITE_H */
