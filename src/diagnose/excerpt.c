/*
 * excerpt.c
 *		Finds a raw expression in the text that it was parsed from.
 *
 * A node records where it begins, but not where it ends.  So the text is read
 * up to the expression's last node, and on until that node's name and all the
 * brackets are complete.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "base/lexer.h"
#include "base/names.h"
#include "diagnose/excerpt.h"

/* The first and the last of the locations in a tree. */
typedef struct Extent
{
	const char *text;
	int first;
	int last;
} Extent;

/* Pairs of words that belong to one type's name or one test. */
static const char *const inseparable[] = {
	"double precision", "* varying",	"timestamp with*", "time with*", ") with",	 ") without",
	"with time",		"without time", "time zone",	   "is *",		 "not null", "not true",
	"not false",		"not unknown",	"collate *",	   "* to",		 "to *",	 NULL};

/* What goes on with an expression, and has no place in the tree to show it. */
static const char *const hidden_ends[] = {"is json *",
										  "is not json ",
										  "is document *",
										  "is not document ",
										  "at local *",
										  "array *",
										  "normalized *",
										  "uescape *",
										  "& '*",
										  "& \"*",
										  NULL};

/* For an operator, exprLocation() gives its left operand's place. */
static int
own_location(const Node *node)
{
	switch (nodeTag(node))
	{
		case T_A_Expr:
			return ((const A_Expr *) node)->location;
		case T_FuncCall:
			return ((const FuncCall *) node)->location;
		case T_TypeCast:
			return ((const TypeCast *) node)->location;
		case T_NullTest:
			return ((const NullTest *) node)->location;
		case T_BooleanTest:
			return ((const BooleanTest *) node)->location;
		case T_CollateClause:
			return ((const CollateClause *) node)->location;
		case T_List:
			return -1;
		default:
			return exprLocation(node);
	}
}

/* The offset of the "(" that stands just before this one, or -1. */
static int
opener_before(const char *text, int offset)
{
	while (offset > 0 && isspace((unsigned char) text[offset - 1]))
		offset--;
	return offset > 0 && text[offset - 1] == '(' ? offset - 1 : -1;
}

/* Moves the offset of a first argument back to its JSON_VALUE( or the like, if it has one. */
static int
json_call_before(const char *text, int offset)
{
	int start = offset;

	while (opener_before(text, start) >= 0)
		start = opener_before(text, start);
	if (start == offset)
		return offset;
	while (start > 0 && isspace((unsigned char) text[start - 1]))
		start--;
	while (start > 0 && is_word_char(text[start - 1]))
		start--;
	return pg_strncasecmp(text + start, "json", strlen("json")) == 0 ? start : offset;
}

/* Gives up, returning true, at a field or a star after parentheses, which have no location. */
static bool
extent_walker(Node *node, Extent *extent)
{
	int location = node ? own_location(node) : -1;
	int first = extent->first;

	CHECK_FOR_INTERRUPTS();
	if (node && IsA(node, A_Indirection) &&
		!IsA(llast(((A_Indirection *) node)->indirection), A_Indices))
		return true;
	if (location >= 0)
		*extent = (Extent){extent->text, Min(first, location), Max(extent->last, location)};
	if (raw_expression_tree_walker(node, extent_walker, extent))
		return true;

	/* exprLocation() does not know the raw nodes of SQL/JSON. */
	if (location < 0 && extent->first < first && !IsA(node, List) && !IsA(node, FuncCall) &&
		!binds_tightly(node))
		extent->first = json_call_before(extent->text, extent->first);
	return false;
}

static bool
next_significant(Lexer *lexer, Token *token)
{
	while (next_token(lexer, token))
	{
		CHECK_FOR_INTERRUPTS();
		if (token->kind != TOKEN_SPACE && token->kind != TOKEN_COMMENT)
			return true;
	}
	return false;
}

static bool
is_sign(const Token *token, const char *signs)
{
	return token->kind == TOKEN_SIGN && strchr(signs, *token->start);
}

static bool
is_keyword(const Token *token, const char *word)
{
	return token->end - token->start == strlen(word) &&
		   pg_strncasecmp(token->start, word, strlen(word)) == 0;
}

/* Whether the token carries on the name, type or constant that the previous one is part of. */
static bool
carries_on(const Token *previous, const Token *token)
{
	char pair[NAMEDATALEN];

	if ((previous->kind == TOKEN_SIGN && !is_sign(previous, ")]*")) || is_sign(token, ".["))
		return true;
	if (is_sign(token, "("))
		return previous->kind == TOKEN_WORD || previous->kind == TOKEN_QUOTED_NAME;
	if (token->kind == TOKEN_STRING)
		return previous->end == token->start;
	snprintf(pair, sizeof(pair), "%.*s %.*s", (int) (previous->end - previous->start),
			 previous->start, (int) (token->end - token->start), token->start);
	return !is_sign(token, "),;") && name_is_listed(pair, inseparable);
}

static bool
is_hidden_end(const char *text)
{
	Lexer lexer = start_lexer(text, LEX_STRICT);
	const char *words = "";
	Token token;

	for (int i = 0; i < 3 && next_significant(&lexer, &token); i++)
		words = psprintf("%s%.*s ", words, (int) Min(token.end - token.start, NAMEDATALEN),
						 token.start);
	return name_is_listed(words, hidden_ends);
}

Span
span_of(const char *text, Node *expression)
{
	Extent extent = {text, PG_INT32_MAX, -1};
	Token previous = {TOKEN_SPACE, text, text};
	int brackets = 0;
	int cases = 0;
	int start;
	Lexer lexer;
	Token token;

	if (extent_walker(expression, &extent) || extent.last < 0)
		return NO_SPAN;
	start = extent.first;
	lexer = start_lexer(text + start, LEX_STRICT);
	for (; next_significant(&lexer, &token); previous = token)
	{
		if (token.start > text + extent.last && brackets == 0 && cases == 0 &&
			!carries_on(&previous, &token))
			break;
		if (is_sign(&token, "(["))
			brackets++;
		else if (is_sign(&token, ")]") && brackets > 0)
			brackets--;
		else if (is_sign(&token, ")") && (start = opener_before(text, start)) < 0)
			return NO_SPAN;
		else if (brackets == 0 && !is_sign(&previous, "."))
			cases += is_keyword(&token, "case") - is_keyword(&token, "end");
	}
	if (brackets != 0 || cases != 0 || is_hidden_end(previous.end))
		return NO_SPAN;
	return (Span){start, (int) (previous.end - text)};
}

Span
span_to_closer(const char *text, int start)
{
	Lexer lexer = start_lexer(text + Max(start, 0), LEX_STRICT);
	int depth = 0;
	Token token;

	while (start >= 0 && next_significant(&lexer, &token))
		if (is_sign(&token, "("))
			depth++;
		else if (is_sign(&token, ")") && --depth == 0)
			return (Span){start, (int) (token.end - text)};
	return NO_SPAN;
}

char *
excerpt(const char *text, Span span)
{
	Lexer lexer = start_lexer(pnstrdup(text + span.start, span.end - span.start), LEX_STRICT);
	StringInfoData copy;
	Token token;

	initStringInfo(&copy);
	while (next_token(&lexer, &token))
	{
		CHECK_FOR_INTERRUPTS();
		if (token.kind != TOKEN_SPACE && token.kind != TOKEN_COMMENT)
			appendBinaryStringInfo(&copy, token.start, (int) (token.end - token.start));
		else if (copy.len == 0 || copy.data[copy.len - 1] != ' ')
			appendStringInfoChar(&copy, ' ');
	}
	return copy.data;
}

bool
binds_tightly(const Node *expression)
{
	switch (nodeTag(expression))
	{
		case T_FuncCall:
			/* AT TIME ZONE and OVERLAPS are calls that follow an operand. */
			return exprLocation(expression) == ((const FuncCall *) expression)->location;
		case T_A_Expr:
			return ((const A_Expr *) expression)->kind == AEXPR_NULLIF;
		case T_SubLink:
			return ((const SubLink *) expression)->testexpr == NULL;
		case T_A_ArrayExpr:
		case T_A_Const:
		case T_A_Indirection:
		case T_CaseExpr:
		case T_CoalesceExpr:
		case T_ColumnRef:
		case T_MinMaxExpr:
		case T_ParamRef:
		case T_SQLValueFunction:
		case T_TypeCast:
			return true;
		default:
			return false;
	}
}
