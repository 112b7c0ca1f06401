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
#include "base/names.h"
#include "diagnose/error_format.h"
#include "diagnose/fixes.h"
#include "diagnose/habits.h"
#include "diagnose/syntax.h"

/* Only this much of a long text is read, round the error. */
#define WINDOW_BYTES 8192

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
	for (const char *const *word = first_words; *word; word++)
		if (is_word_at(text, at, *word))
			return true;
	return false;
}

/* Whether the error is near the start of a paragraph or statement that reads as a sentence. */
static bool
is_in_prose(const char *plain, const char *at)
{
	const char *start = at;

	while (start > plain && start[-1] != ';' && strncmp(start - 1, "\n\n", 2) != 0)
		start--;
	start += strspn(start, " \t\r\n");
	return at >= start && at - start < 20 && isupper((unsigned char) start[0]) &&
		   !isupper((unsigned char) start[1]) && !begins_statement(plain, start);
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

/* "plain" is the text with its literals blanked, and "at" the error's place in it. */
static const char *
fix_for_position(const Mistake *mistake, const char *text, const char *plain, const char *at)
{
	const char *id = mistake->error->message_id;
	int depth = open_parentheses(plain, at);
	int unclosed = open_parentheses(plain, at + strlen(at));

	if (strstr(text, "\\'"))
		return "write an apostrophe in a string by doubling it ('O''Brien'), not with a backslash";
	if (is_in_prose(plain, at) && find_word(plain, "select"))
		return "remove the prose, and send only the SQL";
	if (is_in_prose(plain, at) && at == plain + strspn(plain, " \t\r\n"))
		return "this is no SQL statement, so send only one SELECT, with no prose";
	if (mistake->fixes)
		return NULL;

	if (is_unterminated(mistake->error) || (at > plain && at[-1] == '\'' && is_word_char(*at)))
		return "close the quote, and double any apostrophe inside a string ('O''Brien')";
	if (depth > 0 && (is_word_at(plain, at, "where") || is_word_at(plain, at, "from")))
		return "a FROM or WHERE in parentheses needs its own SELECT; to aggregate only some rows "
			   "write count(*) FILTER (WHERE condition), and likewise for sum(x)";
	if (is_word_at(plain, at, "where") && find_word(plain, "where") < at)
		return "a SELECT has one WHERE, so join conditions with AND, or give an aggregate its own: "
			   "sum(x) FILTER (WHERE condition)";
	if (is_word_at(plain, at, "join") && depth == 0 && find_word(plain, "where") &&
		find_word(plain, "where") < at)
		return "put every JOIN before WHERE";
	if (unclosed != 0)
		return psprintf("balance the parentheses: %d \"%c\" too many", abs(unclosed),
						unclosed > 0 ? '(' : ')');
	if (id && strcmp(id, "%s at end of input") == 0)
		return "the text ends in the middle of the statement, so send it complete";
	return NULL;
}

bool
advise_on_text(Mistake *mistake)
{
	bool is_syntax_error = mistake->error->sqlerrcode == ERRCODE_SYNTAX_ERROR;
	const char *whole = mistake->text;
	int length = (int) strlen(whole);
	int start = pg_mbcliplen(whole, length, Max(0, mistake->location - WINDOW_BYTES / 2));
	char *text = pnstrdup(whole + start, pg_mbcliplen(whole + start, length - start, WINDOW_BYTES));
	char *plain = blank_literals(text, false);
	const char *at =
		mistake->location < 0 ? NULL : plain + Min(mistake->location - start, strlen(plain));
	bool garbled = false;
	ListCell *relation;
	ListCell *cell;

	for (const Habit *habit = text_habits; habit->trigger; habit++)
		if ((habit->kind == HABIT_MARKUP || (habit->kind == HABIT_SYNTAX && is_syntax_error)) &&
			habit_matches(habit, plain))
		{
			add_fix(mistake, habit->fix);
			garbled |= habit->kind == HABIT_MARKUP;
		}
	if (GetDatabaseEncoding() == PG_UTF8 &&
		(strstr(plain, "\xe2\x80\x98") || strstr(plain, "\xe2\x80\x9c")))
	{
		add_fix(mistake, "use straight quotes (' and \"), not typographic ones");
		garbled = true;
	}

	foreach(relation, mistake->relations)
	{
		const char *reserved_at = is_syntax_error ? at : NULL;

		advise_on_unquoted(mistake, plain, reserved_at, get_rel_name(lfirst_oid(relation)));
		foreach(cell, usable_columns(mistake->policy, lfirst_oid(relation)))
			advise_on_unquoted(mistake, plain, reserved_at, ((Column *) lfirst(cell))->name);
	}

	if (is_syntax_error && at)
		add_fix(mistake, fix_for_position(mistake, text, plain, at));
	return garbled;
}
