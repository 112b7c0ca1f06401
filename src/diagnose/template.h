/*
 * template.h
 *		Fills in SQL that has a site's operands in it, and finds its type.
 *
 *	$1, $2, ...		the operand on that side; parentheses are added where it needs them
 *	$_				the operand that is being rewritten
 *	$*				all the operands, with commas between
 *
 * All but the last can name something that is derived from the operand.
 *
 *	.left, .right	the operands of its operator, or its first and last argument
 *	.type			the name of its type
 *	.text			of JSON, the value as text
 *	.quoted			of a number, the string
 *	.first, .after	of a year, a month or a day, the first day and the one after the last
 *	.picture		of a date_picture, the one for to_char()
 *
 * Everything here reads the catalogs.
 */
#ifndef GUARD_TEMPLATE_H
#define GUARD_TEMPLATE_H

#include "diagnose/survey.h"

typedef struct Filling
{
	Survey *survey;
	const Site *site;
	bool is_mirrored;		/* $1 is the side 1, and $2 the side 0 */
	const Operand *current; /* for $_ */
	int max_bytes;			/* a longer operand is written "..." */
} Filling;

/* The text for the model to read, palloc'd.  The template need not be SQL. */
extern char *fill_template(const Filling *filling, const char *template);

/*
 * Parses the template, which is one or more expressions with commas between, and
 * returns an Operand for each.  Its type is invalid unless the server would accept it
 * and the policy allows all that it calls.
 */
extern List *try_template(const Filling *filling, const char *template);

#endif /* GUARD_TEMPLATE_H */
