/*
 * inference.h
 *		Works out the types of raw expressions, where they are certain.
 *
 * Parse analysis stops at the first mistake, locks relations and runs input
 * functions.  This does none of those, and knows less: the type of anything that
 * it cannot follow, or that the policy forbids, is InvalidOid.  It reads the
 * catalogs, and can raise only the errors that any such read can.
 */
#ifndef GUARD_INFERENCE_H
#define GUARD_INFERENCE_H

#include "diagnose/mistake.h"
#include "diagnose/site.h"

/* Begins as zeros but for the mistake, which must have its policy and outline. */
typedef struct Inference
{
	Mistake *mistake;
	const Node *rejected; /* the string that the server's error is about, if any */
	List *parameters;	  /* the type OIDs of $1, $2 and so on */
	bool is_strict;		  /* a cast or an AND has a type only if what is within it has */

	/* Private to inference.c */
	NameMap *types;
	int nodes_typed;
	int names_guessed;
} Inference;

/* The type of an expression, or UNKNOWNOID for a string or NULL.  The answer is remembered. */
extern Oid type_of(Inference *inference, const Scope *scope, Node *node);

/* Makes type_of() give this type from now on, as the node will have it once it is repaired. */
extern void assume_type(Inference *inference, const Node *node, Oid type);

/* Fills in the type of each of the site's operands. */
extern void type_operands(Inference *inference, Site *site);

/* Goes on from those types to the other fields of the site and its operands. */
extern void judge_site(Inference *inference, Site *site);

/* The type by which an operand is compared: its own, or that of its elements after ANY. */
extern Oid compared_type(const Operand *operand);

#endif /* GUARD_INFERENCE_H */
