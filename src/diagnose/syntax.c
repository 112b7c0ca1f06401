/*
 * syntax.c
 *		Advice from the text alone, for when there is no tree or it misleads.
 *
 * No verdict rests on this, so a rough reading is enough.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "base/lexer.h"
#include "diagnose/error_format.h"
#include "diagnose/fixes.h"
#include "diagnose/habit_text.h"
#include "diagnose/syntax.h"

/* Only this much of a long text is read, round the error. */
#define WINDOW_BYTES 8192

#define CLOSE_THE_QUOTE "close the quote, and double any apostrophe inside a string ('O''Brien')"

/* The part of a text that is read.  An offset means the same in both versions of it. */
typedef struct Window
{
	char *text;	 /* in which wrappers get blanked out */
	char *plain; /* with strings, quoted names and comments blanked too, and no trailer */
	int at;		 /* the error's offset; 0 if it has none */
	bool is_syntax_error;
} Window;

static bool
is_word_at(const char *text, const char *at, const char *word)
{
	size_t length = strlen(word);

	return pg_strncasecmp(at, word, length) == 0 && !is_word_char(at[length]) &&
		   (at == text || !is_word_char(at[-1]));
}

static const char *
find_word(const char *text, const char *word)
{
	for (const char *p = text; *p; p++)
		if (is_word_at(text, p, word))
			return p;
	return NULL;
}

/*
 * Whether the error is about this word.  After ORDER or GROUP the parser waits
 * for BY, and so complains one word late.
 */
static bool
is_word_near(const char *plain, const char *at, const char *word)
{
	const char *end = at;
	size_t length = strlen(word);

	while (end > plain && scanner_isspace(end[-1]))
		end--;
	return is_word_at(plain, at, word) ||
		   ((strcmp(word, "order") == 0 || strcmp(word, "group") == 0) && end - plain >= length &&
			is_word_at(plain, end - length, word));
}

/*
 * Adds a fix if a name that needs double quotes is written without them.  A name
 * of one word counts only at the error, since elsewhere it may be a keyword.
 */
static void
advise_on_unquoted(Mistake *mistake, const char *plain, const char *at, const char *name)
{
	const char *quoted = quote_identifier(name);
	bool is_one_word = true;

	CHECK_FOR_INTERRUPTS();
	for (const char *p = name; *p; p++)
		is_one_word &= is_word_char(*p);
	if (quoted != name &&
		(is_one_word ? at && is_word_near(plain, at, name) : find_word(plain, name) != NULL))
		add_fix(mistake, psprintf("write %s with its double quotes", quoted));
}

static bool
begins_statement(const char *text, const char *at)
{
	static const char *const first_words[] = {"select",	 "with",   "table",	 "values",
											  "explain", "set",	   "show",	 "begin",
											  "insert",	 "update", "delete", NULL};

	at += strspn(at, " \t\r\n(");
	if (strncmp(at, "--", 2) == 0 || strncmp(at, "/*", 2) == 0)
		return true;
	for (const char *const *word = first_words; *word; word++)
		if (is_word_at(text, at, *word))
			return true;
	return false;
}

/* The start of the error's paragraph or statement, if that is near and reads as prose. */
static char *
prose_at(char *plain, char *at)
{
	char *start = at;

	while (start > plain && start[-1] != ';' && strncmp(start - 1, "\n\n", 2) != 0)
		start--;
	start += strspn(start, " \t\r\n");
	if (at >= start && at - start < 20 && isupper((unsigned char) start[0]) &&
		!isupper((unsigned char) start[1]) && !begins_statement(plain, start))
		return start;
	return NULL;
}

static int
open_parentheses(const char *plain, const char *at)
{
	int depth = 0;

	for (const char *p = plain; p < at; p++)
		depth += (*p == '(') - (*p == ')');
	return depth;
}

/* The scanner's complaint is an argument of its message, and is translated by itself. */
static bool
is_unterminated(const ErrorData *error)
{
	static const char *const complaints[] = {"unterminated quoted string",
											 "unterminated quoted identifier",
											 "unterminated dollar-quoted string",
											 "unterminated bit string literal",
											 "unterminated hexadecimal string literal",
											 "unterminated /* comment"};
	const char *complaint = error_argument(error, "%s at or near \"%s\"", 1);

	for (int i = 0; complaint && i < lengthof(complaints); i++)
		if (strcmp(complaint, in_language_of(error, complaints[i])) == 0)
			return true;
	return false;
}

static void
blank_from(char *text, int offset)
{
	memset(text + offset, ' ', strlen(text + offset));
}

/* A long text's window starts between tokens, or else strings would be taken for SQL. */
static Window
window_on(const Mistake *mistake)
{
	const char *start = mistake->text;
	int location = Max(0, mistake->location);
	Lexer lexer = start_lexer(mistake->text, LEX_STRICT);
	Token token;
	Window window = {.is_syntax_error = mistake->error->sqlerrcode == ERRCODE_SYNTAX_ERROR};

	while (start - mistake->text < location - WINDOW_BYTES / 2 && next_token(&lexer, &token))
	{
		CHECK_FOR_INTERRUPTS();
		if (token.end - mistake->text > location)
			break;
		start = token.end;
	}
	window.text =
		pnstrdup(start, pg_mbcliplen(start, (int) strnlen(start, WINDOW_BYTES + 4), WINDOW_BYTES));
	window.at = Min(location - (int) (start - mistake->text), (int) strlen(window.text));
	return window;
}

/* Blanks out each wrapper, so that the SQL inside is read and the wrapper draws no other advice. */
static void
remove_wrappers(Mistake *mistake, char *text)
{
	Haystack haystack = haystack_of(text);
	HabitMatch match;

	for (const TextHabit *habit = text_habits; habit->pattern && !begins_statement(text, text);
		 habit++)
	{
		if (habit->kind != HABIT_WRAPPER || !find_habit(habit, &haystack, 0, &match))
			continue;
		add_fix(mistake, habit->fix);
		if (match.group_start >= 0)
			blank_from(text, match.group_end);
		memset(text, ' ', match.group_start >= 0 ? match.group_start : match.end);
		haystack = haystack_of(text);
	}
}

/* Unlike blank_literals(), reads as the server does, so that no valid string shows through. */
static char *
without_literals(const char *text)
{
	char *plain = pstrdup(text);
	Lexer lexer = start_lexer(text, LEX_STRICT);
	Token token;

	while (next_token(&lexer, &token))
	{
		CHECK_FOR_INTERRUPTS();
		if (token.kind == TOKEN_UNCLOSED)
			memset(plain + (token.start - text) + 1, ' ', token.end - token.start - 1);
		else if (token.kind == TOKEN_COMMENT)
			memset(plain + (token.start - text), ' ', token.end - token.start);
		else if (token.kind == TOKEN_STRING || token.kind == TOKEN_QUOTED_NAME)
			memset(plain + (token.body - text), ' ', token.body_end - token.body);
	}
	return plain;
}

/*
 * The offset of the first \' that was meant to keep a string open, or -1.  A string
 * may well end in a backslash, as in ESCAPE '\', so there must be a sign of trouble:
 * a word that clings to the quote, or a string that is left open afterwards.
 */
static int
escaped_apostrophe(const char *text)
{
	Lexer lexer = start_lexer(text, LEX_STRICT);
	Token token;
	const char *suspect = NULL;

	while (next_token(&lexer, &token))
	{
		CHECK_FOR_INTERRUPTS();
		/* A backslash outside a string escapes every quote, which is a habit of its own. */
		if (*token.start == '\\' && *token.end == '\'')
			return -1;
		if (*token.start != '\'')
			continue;
		if (token.kind == TOKEN_UNCLOSED)
		{
			suspect = suspect ? suspect : strstr(token.start, "\\''");
			return suspect ? (int) (suspect - text) : -1;
		}
		if (token.body_end[-1] == '\\' && is_word_char(*token.end))
			return (int) (token.body_end - text);
		if (token.body_end[-1] == '\\' && is_word_char(token.body_end[-2]) && !suspect)
			suspect = token.body_end;
	}
	return -1;
}

/* After a quote that is out of place, strings and SQL have changed places, so none is read. */
static void
advise_on_quotes(Mistake *mistake, Window *window)
{
	const char *at = window->plain + window->at;
	int escape = escaped_apostrophe(window->text);

	if (escape >= 0)
	{
		add_fix(
			mistake,
			"write an apostrophe in a string by doubling it ('O''Brien'), not with a backslash");
		blank_from(window->plain, escape);
	}
	else if (window->at > 0 && at[-1] == '\'' && is_word_char(*at))
	{
		add_fix(mistake, CLOSE_THE_QUOTE);
		blank_from(window->plain, window->at);
	}
}

/* Blanks out whatever follows the SQL, or the whole text if it is prose. */
static void
remove_trailer(Mistake *mistake, Window *window)
{
	Haystack haystack = haystack_of(window->plain);
	HabitMatch match;
	const char *fix = NULL;
	int end = haystack.length;
	const char *prose;

	for (const TextHabit *habit = text_habits; habit->pattern; habit++)
		if (habit->kind == HABIT_TRAILER && find_habit(habit, &haystack, 0, &match) &&
			match.start < end)
		{
			fix = habit->fix;
			end = match.start;
		}
	blank_from(window->plain, end);
	blank_from(window->text, end);
	add_fix(mistake, fix);

	prose = prose_at(window->plain, window->plain + window->at);
	if (!prose)
		return;
	if (find_word(window->text, "select"))
		add_fix(mistake, "remove the prose, and send only the SQL");
	else if (window->at == strspn(window->plain, " \t\r\n"))
		add_fix(mistake, "this is no SQL statement, so send only one SELECT, with no prose");
	else
		return;

	/* SQL may yet follow prose that opens the text. */
	if (prose > window->plain + strspn(window->plain, " \t\r\n"))
	{
		blank_from(window->text, (int) (prose - window->plain));
		blank_from(window->plain, (int) (prose - window->plain));
	}
}

/* Returns true if the text's parse tree, if it has one, would mislead. */
static bool
advise_on_habits(Mistake *mistake, const Window *window)
{
	Haystack haystack = haystack_of(window->plain);
	bool is_garbled = false;
	bool is_explained = false;

	for (const TextHabit *habit = text_habits; habit->pattern; habit++)
	{
		TextHabitKind kind = habit->kind;
		HabitMatch match;
		bool is_at_error;

		if (kind == HABIT_WRAPPER || kind == HABIT_TRAILER ||
			(!window->is_syntax_error && kind != HABIT_MARKUP && kind != HABIT_MISREAD) ||
			(kind == HABIT_SLIP && is_explained) ||
			!find_habit(habit, &haystack, kind == HABIT_MARKUP ? 0 : window->at, &match))
			continue;
		is_at_error = match.start <= window->at;
		if (!is_at_error && kind != HABIT_MARKUP &&
			(kind == HABIT_SLIP || !window->is_syntax_error))
			continue;
		add_fix(mistake, fix_for_match(habit, &haystack, &match));
		is_explained |= is_at_error;
		is_garbled |= kind == HABIT_MARKUP || !window->is_syntax_error;
	}
	return is_garbled;
}

/* Whether the quote there is left over from a string that held the query. */
static bool
ends_envelope(const char *text, int offset)
{
	const char *rest = text + offset + 1;

	return offset > 0 && text[offset] == '"' && rest[strspn(rest, " \t\r\n}]),")] == '\0' &&
		   (is_word_char(text[offset - 1]) || strchr(";')", text[offset - 1]));
}

/* A guess from the place of the error, for when nothing else explains it. */
static const char *
fix_for_position(const Mistake *mistake, const char *plain, const char *at)
{
	const char *id = mistake->error->message_id;
	const char *where = find_word(plain, "where");
	int depth = open_parentheses(plain, at);
	int unclosed = open_parentheses(plain, at + strlen(at));

	if (is_unterminated(mistake->error))
		return ends_envelope(mistake->text, mistake->location) ? "remove the quote after the query"
															   : CLOSE_THE_QUOTE;
	if (depth > 0 && (is_word_at(plain, at, "where") || is_word_at(plain, at, "from")))
		return "a FROM or WHERE in parentheses needs its own SELECT; to aggregate only some rows "
			   "write count(*) FILTER (WHERE condition), and likewise for sum(x)";
	if (is_word_at(plain, at, "where") && where < at)
		return "a SELECT has one WHERE, so join conditions with AND, or give an aggregate its own: "
			   "sum(x) FILTER (WHERE condition)";
	if (is_word_at(plain, at, "join") && depth == 0 && where && where < at)
		return "put every JOIN before WHERE";
	if (unclosed != 0 && strlen(plain) == strlen(mistake->text))
		return psprintf("balance the parentheses: %d \"%c\" too many", abs(unclosed),
						unclosed > 0 ? '(' : ')');
	if (id && strcmp(id, "%s at end of input") == 0)
		return "the text ends in the middle of the statement, so send it complete";
	return NULL;
}

const char *
advise_on_text(Mistake *mistake)
{
	Window window = window_on(mistake);
	bool has_place = window.is_syntax_error && mistake->location >= 0;
	char *original = pstrdup(window.text);
	bool is_garbled;
	const char *at;
	ListCell *relation;
	ListCell *cell;

	if (has_place && window.at == mistake->location)
		remove_wrappers(mistake, window.text);
	window.plain = without_literals(window.text);
	at = has_place ? window.plain + window.at : NULL;
	if (has_place)
	{
		remove_trailer(mistake, &window);
		advise_on_quotes(mistake, &window);
	}
	is_garbled = advise_on_habits(mistake, &window);

	foreach(relation, mistake->relations)
	{
		advise_on_unquoted(mistake, window.plain, at, get_rel_name(lfirst_oid(relation)));
		foreach(cell, usable_columns(mistake->policy, lfirst_oid(relation)))
			advise_on_unquoted(mistake, window.plain, at, ((Column *) lfirst(cell))->name);
	}

	if (at && !mistake->fixes)
		add_fix(mistake, fix_for_position(mistake, window.plain, at));

	if (strcmp(original, mistake->text) == 0 && strcmp(original, window.text) != 0)
		return window.text;
	return is_garbled ? mistake->text : NULL;
}
