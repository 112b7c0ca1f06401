/*
 * reported_types.c
 *		The types that the server's message names.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "base/lexer.h"
#include "diagnose/error_format.h"
#include "diagnose/reported_types.h"
#include "diagnose/resolve.h"

#define OPERATOR_SIGNS "+-*/<>=~!@#%^&|?`"

/* The first argument of the error, if it has one of the formats, which end with NULL. */
static const char *
first_argument(const ErrorData *error, const char *const *formats)
{
	const char *argument = NULL;

	while (*formats && !argument)
		argument = error_argument(error, *formats++, 1);
	return argument;
}

Oid
rejecting_type(const ErrorData *error)
{
	static const char *const formats[] = {"invalid input value for enum %s: \"%s\"",
										  "invalid input syntax for type %s: \"%s\"",
										  "invalid input syntax for type %s", NULL};
	const char *name = first_argument(error, formats);

	return name ? find_formatted_type(name) : InvalidOid;
}

/* The OIDs of the types between the separators, which a quoted name may contain too. */
static List *
types_between(const char *text, const char *separators)
{
	Lexer lexer = start_lexer(text, LEX_STRICT);
	const char *start = NULL;
	List *types = NIL;
	Token token;

	while (next_token(&lexer, &token))
	{
		bool separates = token.kind == TOKEN_SIGN && strchr(separators, *token.start);

		CHECK_FOR_INTERRUPTS();
		if (separates && start)
			types = lappend_oid(types, find_formatted_type(pnstrdup(start, token.start - start)));
		if (separates)
			start = NULL;
		else if (!start && token.kind != TOKEN_SPACE)
			start = token.start;
	}
	return start ? lappend_oid(types, find_formatted_type(start)) : types;
}

static List *
operand_types(const ErrorData *error)
{
	static const char *const formats[] = {"operator does not exist: %s",
										  "operator is not unique: %s", NULL};
	const char *signature = first_argument(error, formats);

	return signature ? types_between(signature, OPERATOR_SIGNS) : NIL;
}

static List *
argument_types(const ErrorData *error, const FuncCall *call)
{
	static const char *const formats[] = {"function %s does not exist", "function %s is not unique",
										  NULL};
	const char *signature = first_argument(error, formats);
	const char *opening = psprintf("%s(", NameListToString(call->funcname));

	/* Arguments that are given by name need not be in their order. */
	if (!signature || strncmp(signature, opening, strlen(opening)) != 0 || strstr(signature, "=>"))
		return NIL;
	return types_between(signature + strlen(opening), ",)");
}

void
take_reported_types(const ErrorData *error, Site *site)
{
	List *types = site->kind == SITE_CALL		? argument_types(error, (FuncCall *) site->node)
				  : site->kind == SITE_OPERATOR ? operand_types(error)
												: NIL;
	ListCell *cell;

	foreach(cell, site->operands)
	{
		Operand *operand = lfirst(cell);
		Oid type =
			operand->side < list_length(types) ? list_nth_oid(types, operand->side) : InvalidOid;

		if (!OidIsValid(operand->type))
			operand->type = operand->is_quantified ? get_array_type(type) : type;
	}
}
