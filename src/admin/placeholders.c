/*
 * placeholders.c
 *		Makes a traced query fit for guard.validate(), though its values are missing.
 *
 * The trace has $1 for a bound value and, with guard.log_literals = off, ? for each
 * constant.  A PREPARE can be judged without values, so the query becomes one.  All
 * of this is guesswork, and serves only to replay a log.
 */
#include "postgres.h"

#include "common/keywords.h"
#include "fmgr.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "base/compat.h"
#include "base/lexer.h"

/* The tokens of a text, without its white space and comments. */
typedef struct Tokens
{
	Token *items;
	int count;
} Tokens;

static Tokens
read_tokens(const char *text)
{
	Lexer lexer = start_lexer(text, LEX_STRICT);
	Tokens tokens = {palloc(sizeof(Token) * (strlen(text) + 1)), 0};
	Token token;

	while (next_token(&lexer, &token))
		if (token.kind != TOKEN_SPACE && token.kind != TOKEN_COMMENT)
			tokens.items[tokens.count++] = token;
	return tokens;
}

/* Whether there is such a token, and it is among the words, which spaces separate. */
static bool
is_among(const Tokens *tokens, int i, const char *words)
{
	size_t length;

	if (i < 0 || i >= tokens->count)
		return false;
	for (; *words; words += length + (words[length] == ' '))
	{
		length = strcspn(words, " ");
		if (length == (size_t) (tokens->items[i].end - tokens->items[i].start) &&
			pg_strncasecmp(tokens->items[i].start, words, length) == 0)
			return true;
	}
	return false;
}

static bool
is_parameter(const Token *token)
{
	return token->kind == TOKEN_WORD && token->start[0] == '$' &&
		   isdigit((unsigned char) token->start[1]);
}

static bool
ends_operand(const Tokens *tokens, int i)
{
	const Token *token = &tokens->items[i];

	if (token->kind == TOKEN_WORD)
		return ScanKeywordLookup(pnstrdup(token->start, token->end - token->start), &ScanKeywords) <
			   0;
	return token->kind == TOKEN_QUOTED_NAME || is_among(tokens, i, "]");
}

/* ?, ?|, ?& and @? are operators of jsonb too. */
static bool
is_operator(const Tokens *tokens, int i)
{
	const char *p = tokens->items[i].start;

	return i > 0 && (is_among(tokens, i + 1, "?") || ends_operand(tokens, i - 1) || p[-1] == '@' ||
					 p[1] == '&' || (p[1] == '|' && p[2] != '|'));
}

/* A constant for a place where no parameter will do; NULL for any other. */
static const char *
required_constant(const Tokens *tokens, int i)
{
	int before = i - 1;

	if (is_among(tokens, i + 1, "?"))
		return NULL;
	if (is_among(tokens, before, "zone") && is_among(tokens, i - 3, "with without"))
		before = i - 4;
	if (is_among(tokens, before, "date time timestamp timestamptz"))
		return "'2000-01-01 00:00'";
	if (is_among(tokens, before, "interval json jsonb numeric text"))
		return "'1'";

	/* The server could not choose an operator for two values of unknown type. */
	if (is_among(tokens, i + 1, "+ - * / %") && is_among(tokens, i + 2, "?") &&
		!is_among(tokens, before, "+ - * / %"))
		return "1";

	/* As in numeric(12, 2). */
	if (is_among(tokens, before, ",") && is_among(tokens, i - 2, "?"))
		before = i - 3;
	if (is_among(tokens, before, "(") &&
		is_among(tokens, before - 1, "char decimal numeric timestamp varchar varying"))
		return "1";
	return NULL;
}

/* 2 for the second item of GROUP BY ?, ?; zero if it is no item of such a list. */
static int
place_in_list(const Tokens *tokens, int i)
{
	int place = 1;
	int depth = 0;

	if (!is_among(tokens, i - 1, "by ,"))
		return 0;
	while (--i >= 0 && depth >= 0 && (depth > 0 || !is_among(tokens, i, "select from where")))
	{
		if (depth == 0 && is_among(tokens, i, "by"))
			return place;
		depth += is_among(tokens, i, ") ]") - is_among(tokens, i, "( [");
		place += depth == 0 && is_among(tokens, i, ",");

		/* A GROUP BY is never this long, and a long list of values would take quadratic time. */
		if (place > 20)
			break;
	}
	return 0;
}

/* The rules about filters and LIMIT would judge a NULL here otherwise than a value. */
static bool
is_judged(const Tokens *tokens, int i)
{
	return is_among(tokens, i - 1, "= < > between and like limit offset first next") ||
		   (is_among(tokens, i - 1, "(") && is_among(tokens, i - 2, "in any"));
}

/*
 * guard.fill_placeholders(query, filler).  Each missing value becomes a parameter of
 * its own.  The server cannot always infer a parameter's type, so a filler, if given,
 * stands in for those that no rule looks at.  NULL if no value is missing.
 */
SQL_FUNCTION(guard_fill_placeholders);
Datum
guard_fill_placeholders(PG_FUNCTION_ARGS)
{
	const char *query = PG_ARGISNULL(0) ? "" : text_to_cstring(PG_GETARG_TEXT_PP(0));
	const char *filler = PG_ARGISNULL(1) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(1));
	Tokens tokens = read_tokens(query);
	const char *copied;
	int first = 0;
	int parameters = 0;
	bool is_filled = false;
	bool is_query;
	StringInfoData result;

	/* Only the query within these statements is replayed. */
	if (is_among(&tokens, 0, "declare explain prepare"))
		while (first < tokens.count && (!is_among(&tokens, first, "select with values table") ||
										is_among(&tokens, first + 1, "hold time")))
			first++;
	if (first == tokens.count)
		PG_RETURN_NULL();
	is_query = is_among(&tokens, first, "select with values table (");
	copied = tokens.items[first].start;

	initStringInfo(&result);
	appendStringInfoString(&result, is_query ? "PREPARE replayed AS " : "");
	for (int i = first; i < tokens.count; i++)
	{
		const Token *token = &tokens.items[i];
		bool is_constant = is_among(&tokens, i, "?");
		const char *value = is_constant ? required_constant(&tokens, i) : NULL;

		CHECK_FOR_INTERRUPTS();
		if (!value && (is_constant ? is_operator(&tokens, i) : !is_parameter(token)))
			continue;
		if (!value && is_constant && place_in_list(&tokens, i))
			value = psprintf("%d", place_in_list(&tokens, i));
		else if (!value && !is_query)
			value = "'1'";
		else if (!value)
			value = filler && !is_judged(&tokens, i) ? filler : psprintf("$%d", ++parameters);

		appendStringInfo(&result, "%.*s %s ", (int) (token->start - copied), copied, value);
		copied = token->end;
		is_filled = true;
	}
	if (!is_filled)
		PG_RETURN_NULL();
	appendStringInfoString(&result, copied);
	PG_RETURN_TEXT_P(cstring_to_text(result.data));
}
