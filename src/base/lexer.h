/*
 * lexer.h
 *		Splits a text into tokens, whether or not it is valid SQL.
 *
 * The server's scanner raises an error on just the texts that need advice, and
 * cannot run while an error is being reported.  This lexer accepts any text in
 * a server encoding, reads no catalog, and takes time linear in the text's
 * length.  No verdict may rest on it.
 */
#ifndef GUARD_LEXER_H
#define GUARD_LEXER_H

typedef enum LexerMode
{
	/*
	 * As the server reads it, for a caller that must find every constant.  It
	 * knows E'...', $tag$...$tag$, nested comments, strings that are continued
	 * and standard_conforming_strings.  What is never closed is TOKEN_UNCLOSED.
	 */
	LEX_STRICT,

	/*
	 * For a text that may be prose or another dialect.  A string, quoted name
	 * or comment ends at its first closer, with no escapes or nesting, and the
	 * only dollar quote is $$.  An opener that is never closed, such as an
	 * apostrophe, is TOKEN_SIGN.  Numbers are words.
	 */
	LEX_LOOSE,

	/*
	 * For the result of blank_literals(), in which only names are left to find.
	 * Backticks quote a name too, a word may hold Markdown's "\_", and a code
	 * fence is TOKEN_SPACE.  Numbers are words, and there are no strings or
	 * comments.
	 */
	LEX_NAMES
} LexerMode;

typedef enum TokenKind
{
	TOKEN_SPACE,
	TOKEN_COMMENT,
	TOKEN_WORD, /* a keyword, an unquoted name, or in LEX_STRICT a parameter */
	TOKEN_QUOTED_NAME,
	TOKEN_STRING,
	TOKEN_NUMBER,	/* with any letters that cling to it, as in 0x1F */
	TOKEN_UNCLOSED, /* a string, quoted name or comment, and all that follows */
	TOKEN_SIGN		/* any other single byte */
} TokenKind;

/* A stretch of the caller's text.  It is never empty, and each "end" is exclusive. */
typedef struct Token
{
	TokenKind kind;
	const char *start;
	const char *end;

	/* Without its quotes or comment marks; the whole token if it has none. */
	const char *body;
	const char *body_end;
} Token;

/* The fields are private.  A copy of the struct can be used to look ahead. */
typedef struct Lexer
{
	const char *next;
	LexerMode mode;
	bool no_comment_closer; /* the rest of the text was searched for one in vain */
} Lexer;

/* The text is not copied, and must outlive the lexer and its tokens. */
extern Lexer start_lexer(const char *text, LexerMode mode);

/*
 * Fills in the next token, or returns false at the end of the text.  Every byte
 * belongs to exactly one token.  Allocates nothing and never raises an error,
 * so it is for the caller's loop to check for interrupts.
 */
extern bool next_token(Lexer *lexer, Token *token);

/*
 * A palloc'd copy of the text, with spaces for the bodies of the strings and
 * comments that LEX_LOOSE finds.  An offset means the same in both texts.
 * Checks for interrupts.
 */
extern char *blank_literals(const char *text);

/* A letter, a digit, an underscore, or any byte of a character outside ASCII. */
static inline bool
is_word_char(char c)
{
	return IS_HIGHBIT_SET(c) || isalnum((unsigned char) c) || c == '_';
}

#endif /* GUARD_LEXER_H */
