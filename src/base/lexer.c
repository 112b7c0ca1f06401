/*
 * lexer.c
 *		Splits a text into tokens, whether or not it is valid SQL.
 *
 * Each read_ function sets the kind and the extent of the token that begins at
 * token->start.  One that returns false has left the token as it was.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parser/parser.h"

#include "base/lexer.h"

static bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool
starts_with(const char *p, const char *prefix)
{
	return strncmp(p, prefix, strlen(prefix)) == 0;
}

static void
set_plain(Token *token, TokenKind kind, const char *end)
{
	*token = (Token){kind, token->start, end, token->start, end};
}

/* With no closer, the token is TOKEN_UNCLOSED and takes the rest of the text. */
static void
set_enclosed(Token *token, TokenKind kind, const char *body, const char *closer,
			 size_t closer_length)
{
	if (closer)
		*token = (Token){kind, token->start, closer + closer_length, body, closer};
	else
		set_plain(token, TOKEN_UNCLOSED, body + strlen(body));
}

static const char *
skip_word_chars(const char *p)
{
	while (is_word_char(*p))
		p++;
	return p;
}

/* What may stand between the parts of a continued string: white space and "--" comments. */
static const char *
skip_string_gap(const char *p)
{
	for (;;)
	{
		p += strspn(p, " \t\r\n\f\v");
		if (!starts_with(p, "--"))
			return p;
		p += strcspn(p, "\r\n");
	}
}

/* Each find_ function takes the start of a body, and returns its closer or NULL. */

static const char *
find_string_closer(const char *p, bool backslashes_escape)
{
	for (; *p; p++)
	{
		if (*p == '\\' && backslashes_escape && p[1])
			p++;
		else if (*p == '\'')
		{
			/*
			 * A doubled quote does not end the string, nor does one that is
			 * reopened on the next line.  Any white space passes for a line
			 * break, since two strings side by side are an error anyway.
			 */
			const char *next = skip_string_gap(p + 1);

			if (*next != '\'')
				return p;
			p = next;
		}
	}
	return NULL;
}

/* A tag has no "$" inside it, so no comparison runs beyond where the next one starts. */
static const char *
find_dollar_closer(const char *p, const char *tag, size_t tag_length)
{
	while ((p = strchr(p, '$')) != NULL && strncmp(p, tag, tag_length) != 0)
		p++;
	return p;
}

static const char *
find_nested_comment_closer(const char *p)
{
	int depth = 1;

	for (; *p; p++)
	{
		if (p[0] == '/' && p[1] == '*')
		{
			depth++;
			p++;
		}
		else if (p[0] == '*' && p[1] == '/')
		{
			if (--depth == 0)
				return p;
			p++;
		}
	}
	return NULL;
}

static void
read_number(Token *token)
{
	const char *p = token->start + 1;

	while (is_word_char(*p) || *p == '.' ||
		   ((*p == '+' || *p == '-') && (p[-1] == 'e' || p[-1] == 'E')))
		p++;
	set_plain(token, TOKEN_NUMBER, p);
}

/* A dollar-quoted string, or else a parameter. */
static void
read_dollar(Token *token)
{
	const char *tag = token->start;
	const char *p = skip_word_chars(tag + 1);
	size_t length = p + 1 - tag;

	if (*p == '$' && !is_digit(tag[1]))
		set_enclosed(token, TOKEN_STRING, p + 1, find_dollar_closer(p + 1, tag, length), length);
	else
		set_plain(token, TOKEN_WORD, p);
}

static bool
read_strictly(Token *token)
{
	const char *p = token->start;

	if (*p == '\'')
		set_enclosed(token, TOKEN_STRING, p + 1,
					 find_string_closer(p + 1, !standard_conforming_strings), 1);
	else if ((*p == 'e' || *p == 'E') && p[1] == '\'')
		set_enclosed(token, TOKEN_STRING, p + 2, find_string_closer(p + 2, true), 1);
	else if (*p == '"')
		set_enclosed(token, TOKEN_QUOTED_NAME, p + 1, strchr(p + 1, '"'), 1);
	else if (starts_with(p, "--"))
		set_enclosed(token, TOKEN_COMMENT, p + 2, p + strcspn(p, "\r\n"), 0);
	else if (starts_with(p, "/*"))
		set_enclosed(token, TOKEN_COMMENT, p + 2, find_nested_comment_closer(p + 2), 2);
	else if (*p == '$')
		read_dollar(token);
	else if (is_digit(*p) || (*p == '.' && is_digit(p[1])))
		read_number(token);
	else
		return false;
	return true;
}

/* False unless the token begins with the opener, and a closer follows. */
static bool
read_pair(Token *token, TokenKind kind, const char *opener, const char *closer)
{
	const char *body;
	const char *found;

	if (!starts_with(token->start, opener))
		return false;
	body = token->start + strlen(opener);
	found = strstr(body, closer);
	if (found)
		set_enclosed(token, kind, body, found, strlen(closer));
	return found != NULL;
}

static bool
read_loosely(Lexer *lexer, Token *token)
{
	const char *p = token->start;

	if (starts_with(p, "--"))
	{
		set_enclosed(token, TOKEN_COMMENT, p + 2, p + strcspn(p, "\n"), 0);
		return true;
	}
	if (starts_with(p, "/*") && !lexer->no_comment_closer)
	{
		/* Unlike a quote, this opener can recur with no closer, so search in vain only once. */
		lexer->no_comment_closer = !read_pair(token, TOKEN_COMMENT, "/*", "*/");
		return !lexer->no_comment_closer;
	}
	return read_pair(token, TOKEN_STRING, "'", "'") || read_pair(token, TOKEN_STRING, "$$", "$$") ||
		   read_pair(token, TOKEN_QUOTED_NAME, "\"", "\"");
}

static bool
read_among_names(Token *token)
{
	const char *p = token->start;

	if (starts_with(p, "```"))
	{
		set_plain(token, TOKEN_SPACE, p + 3);
		return true;
	}

	/* No name is empty, so the first of two quotes in a row opens none. */
	return p[1] != p[0] && (read_pair(token, TOKEN_QUOTED_NAME, "\"", "\"") ||
							read_pair(token, TOKEN_QUOTED_NAME, "`", "`"));
}

/* What the modes have in common: a word, white space or a sign. */
static void
read_plain(Token *token, LexerMode mode)
{
	const char *p = token->start;
	size_t spaces = strspn(p, " \t\r\n");

	if (spaces > 0)
		set_plain(token, TOKEN_SPACE, p + spaces);
	else if (!is_word_char(*p))
		set_plain(token, TOKEN_SIGN, p + 1);
	else
	{
		while (is_word_char(*p) || (*p == '$' && mode != LEX_LOOSE) ||
			   (*p == '\\' && p[1] == '_' && mode == LEX_NAMES))
			p++;
		set_plain(token, TOKEN_WORD, p);
	}
}

Lexer
start_lexer(const char *text, LexerMode mode)
{
	return (Lexer){.next = text, .mode = mode};
}

bool
next_token(Lexer *lexer, Token *token)
{
	bool is_read = false;

	if (*lexer->next == '\0')
		return false;
	token->start = lexer->next;
	switch (lexer->mode)
	{
		case LEX_STRICT:
			is_read = read_strictly(token);
			break;
		case LEX_LOOSE:
			is_read = read_loosely(lexer, token);
			break;
		case LEX_NAMES:
			is_read = read_among_names(token);
			break;
	}
	if (!is_read)
		read_plain(token, lexer->mode);
	lexer->next = token->end;
	return true;
}

char *
blank_literals(const char *text)
{
	char *copy = pstrdup(text);
	Lexer lexer = start_lexer(text, LEX_LOOSE);
	Token token;

	while (next_token(&lexer, &token))
	{
		CHECK_FOR_INTERRUPTS();
		if (token.kind == TOKEN_STRING || token.kind == TOKEN_COMMENT)
			memset(copy + (token.body - text), ' ', token.body_end - token.body);
	}
	return copy;
}
