/*
 * sketch.c
 *		A rough outline of a text that does not parse.
 *
 * A syntax error hides any wrong names, yet the agent may get only one attempt to
 * repair them all.
 *
 * The sketch holds just what is fairly sure without a grammar: the relations
 * after FROM and JOIN, the columns qualified by their aliases, and the calls.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/scansup.h"
#include "utils/builtins.h"

#include "base/lexer.h"
#include "base/names.h"
#include "diagnose/habits.h"
#include "diagnose/sketch.h"

/* Only the start of a long text is read. */
#define MAX_BYTES 16384
#define MAX_SOURCES 20

/* As in schema.table.column */
#define MAX_NAME_PARTS 3

/* A name with its qualifiers, or a sign. */
typedef struct Term
{
	List *parts; /* of C strings; NIL for a sign */
	char sign;
} Term;

/* As the catalogs would spell it: without quotes or Markdown's escapes, and cut to length. */
static char *
name_in(const Token *token)
{
	int length = (int) (token->body_end - token->body);
	StringInfoData word;
	char *name;

	if (token->kind == TOKEN_QUOTED_NAME)
		return pnstrdup(token->body, pg_mbcliplen(token->body, length, NAMEDATALEN - 1));
	initStringInfo(&word);
	for (int i = 0; i < length; i++)
		if (token->body[i] != '\\')
			appendStringInfoChar(&word, token->body[i]);
	name = downcase_truncate_identifier(word.data, word.len, false);
	pfree(word.data);
	return name;
}

/* The text must have come from blank_literals(). */
static List *
terms_of(const char *text)
{
	Lexer lexer = start_lexer(text, LEX_NAMES);
	Token token;
	List *terms = NIL;
	Term *unfinished = NULL; /* a name whose dot was the last token */

	while (next_token(&lexer, &token))
	{
		bool is_name = token.kind == TOKEN_WORD || token.kind == TOKEN_QUOTED_NAME;
		Term *term = is_name ? unfinished : NULL;

		CHECK_FOR_INTERRUPTS();
		unfinished = NULL;
		if (token.kind == TOKEN_SPACE)
			continue;
		if (!term)
		{
			term = palloc0(sizeof(Term));
			terms = lappend(terms, term);
		}
		if (!is_name)
		{
			term->sign = *token.start;
			continue;
		}
		term->parts = lappend(term->parts, name_in(&token));
		if (*token.end == '.' && next_token(&lexer, &token) &&
			list_length(term->parts) < MAX_NAME_PARTS)
			unfinished = term;
	}
	return terms;
}

static const Term *
term_at(const List *terms, int i)
{
	static const Term nothing = {NIL, '\0'};

	return i >= 0 && i < list_length(terms) ? list_nth(terms, i) : &nothing;
}

/* Empty unless the term is a name of one part. */
static const char *
word_at(const List *terms, int i)
{
	return list_length(term_at(terms, i)->parts) == 1 ? linitial(term_at(terms, i)->parts) : "";
}

static bool
is_word(const List *terms, int i, const char *word)
{
	return strcmp(word_at(terms, i), word) == 0;
}

/* The "[AS] alias" that starts here, or NULL.  A keyword is not one. */
static const char *
alias_at(const List *terms, int i)
{
	const char *word = word_at(terms, i + is_word(terms, i, "as"));

	return *word && quote_identifier(word) == word ? word : NULL;
}

static const char *
qualifier_at(const List *terms, int i)
{
	const List *parts = term_at(terms, i)->parts;

	return list_length(parts) == 2 ? linitial(parts) : NULL;
}

/* Whether a CTE or a subquery may go by this name. */
static bool
names_subquery(const List *terms, const char *name)
{
	for (int i = 0; i < list_length(terms); i++)
		if (is_word(terms, i, name) &&
			(term_at(terms, i - 1 - is_word(terms, i - 1, "as"))->sign == ')' ||
			 term_at(terms, i + 1 + is_word(terms, i + 1, "as"))->sign == '('))
			return true;
	return false;
}

static void
add_source(Outline *outline, const List *terms, int i)
{
	const List *parts = term_at(terms, i)->parts;
	char *schema = list_length(parts) > 1 ? list_nth(parts, list_length(parts) - 2) : NULL;
	const char *alias = alias_at(terms, i + 1);
	Source *source = palloc0(sizeof(Source));

	source->scope = linitial(outline->scopes);
	source->position = list_length(outline->sources);
	source->alias = alias ? alias : llast(parts);
	source->location = -1;
	if (schema || !names_subquery(terms, llast(parts)))
	{
		source->name = makeRangeVar(schema, llast(parts), -1);
		source->relid = find_relation(schema, llast(parts));
	}
	outline->sources = lappend(outline->sources, source);
}

/* Two SELECTs can give one alias to different relations. */
static bool
shares_alias(const Outline *outline, const Source *source)
{
	ListCell *cell;

	foreach(cell, outline->sources)
		if (goes_by(lfirst(cell), source->alias) &&
			((Source *) lfirst(cell))->relid != source->relid)
			return true;
	return false;
}

/* The aliases that surely mean the source that has them, as Strings. */
static List *
plain_aliases(const Outline *outline, const List *terms)
{
	List *aliases = NIL;
	ListCell *cell;

	foreach(cell, outline->sources)
		if (!names_subquery(terms, ((Source *) lfirst(cell))->alias) &&
			!shares_alias(outline, lfirst(cell)))
			aliases = lappend(aliases, makeString(pstrdup(((Source *) lfirst(cell))->alias)));
	return aliases;
}

/* False if what follows may be more of a name that lacks its quotes, as in t.Free Meals (K-12). */
static bool
ends_name(const List *terms, int i)
{
	const Term *next = term_at(terms, i + 1);

	return next->sign != '(' && next->sign != '-' &&
		   (is_word(terms, i + 1, "as") || !alias_at(terms, i + 1));
}

static Reference *
reference_at(const Outline *outline, const List *terms, int i, const JoinClause *join)
{
	Reference *reference = palloc0(sizeof(Reference));

	reference->scope = linitial(outline->scopes);
	reference->qualifier = qualifier_at(terms, i);
	reference->column = llast(term_at(terms, i)->parts);
	reference->location = -1;
	reference->join = join;
	return reference;
}

/* For the equality whose left side is this term. */
static bool
is_beside_or(const List *terms, int left)
{
	return is_word(terms, left - 1, "or") || is_word(terms, left - 1, "not") ||
		   is_word(terms, left + 3, "or");
}

/* The other side of an equality is listed in its own turn, if it is sure enough. */
static void
add_reference(Outline *outline, const List *terms, int i, const JoinClause *join)
{
	Reference *reference = reference_at(outline, terms, i, join);
	int side = term_at(terms, i + 1)->sign == '=' ? 1 : -1;

	if (term_at(terms, i + side)->sign == '=' && qualifier_at(terms, i + 2 * side))
	{
		reference->counterpart = reference_at(outline, terms, i + 2 * side, join);
		reference->counterpart->counterpart = reference;
		reference->pairing = reference->counterpart->pairing =
			join && !is_beside_or(terms, i - 1 + side) ? PAIRING_JOIN : PAIRING_EQUAL;
		(side < 0 ? reference : reference->counterpart)->is_right = true;
	}
	outline->references = lappend(outline->references, reference);
}

static bool
starts_source(const List *terms, int i)
{
	bool is_in_call = term_at(terms, i - 3)->sign == '(' && !is_word(terms, i - 2, "select");

	return is_word(terms, i - 1, "join") ||
		   (is_word(terms, i - 1, "from") && !is_word(terms, i - 2, "distinct") &&
			!(is_in_call && term_at(terms, i - 2)->parts));
}

/* For the source that has just been added, which follows JOIN.  "first" follows FROM. */
static JoinClause *
add_join(Outline *outline, const List *terms, int i, int first)
{
	Scope *scope = linitial(outline->scopes);
	JoinExpr *syntax = makeNode(JoinExpr);
	JoinClause *join = palloc(sizeof(JoinClause));
	int end = list_length(outline->sources);
	int kind = i - 2 - is_word(terms, i - 2, "outer");

	syntax->jointype = is_word(terms, kind, "left")	   ? JOIN_LEFT
					   : is_word(terms, kind, "right") ? JOIN_RIGHT
					   : is_word(terms, kind, "full")  ? JOIN_FULL
													   : JOIN_INNER;
	*join = (JoinClause){syntax, first, end - 1, end, is_word(terms, kind, "cross")};
	scope->joins = lappend(scope->joins, join);
	return join;
}

/* Returns for each term the join whose condition it is in, or NULL.  A subquery ends the joins. */
static JoinClause **
add_sources(Outline *outline, const List *terms)
{
	static const char *const after_on[] = {"select", "from",  "join",  "where",
										   "group",	 "order", "limit", NULL};
	JoinClause **joins = palloc0((list_length(terms) + 1) * sizeof(JoinClause *));
	JoinClause *join = NULL;
	int first = -1;

	for (int i = 0; i < list_length(terms) && list_length(outline->sources) < MAX_SOURCES; i++)
	{
		if (name_is_listed(word_at(terms, i), after_on))
			join = NULL;
		if (is_word(terms, i, "select") || is_word(terms, i, "where"))
			first = -1;
		joins[i] = join;
		if (!term_at(terms, i)->parts || !starts_source(terms, i))
			continue;
		add_source(outline, terms, i);
		if (is_word(terms, i - 1, "from"))
			first = list_length(outline->sources) - 1;
		else if (first >= 0)
			join = add_join(outline, terms, i, first);
	}
	return joins;
}

/* Whether the term before closes a parenthesis that began with SELECT or VALUES. */
static bool
follows_subquery(const List *terms, int i)
{
	int depth = 0;

	do
		depth += (term_at(terms, i - 1)->sign == ')') - (term_at(terms, i - 1)->sign == '(');
	while (depth > 0 && --i > 0);
	return term_at(terms, i - 1)->sign == '(' &&
		   (is_word(terms, i, "select") || is_word(terms, i, "values"));
}

/* A name with a list of columns is no call.  Of a call's arguments only a leading word is known. */
static void
add_call(Outline *outline, const List *terms, int i)
{
	static const char *const before_names[] = {"with", "recursive", "as", "fetch", NULL};
	FuncCall *call = makeNode(FuncCall);
	int end = i + 2;

	if (*word_at(terms, end) && term_at(terms, end + 1)->sign == ',')
	{
		ColumnRef *word = makeNode(ColumnRef);

		word->fields = list_make1(makeString(pstrdup(word_at(terms, end))));
		call->args = is_date_unit(word_at(terms, end)) ? list_make1(word) : NIL;
	}
	for (int depth = 1; depth > 0 && end < list_length(terms); end++)
	{
		char sign = term_at(terms, end)->sign;

		depth += (sign == '(') - (sign == ')');
		if (call->args && depth == 1 && sign == ',')
			call->args = lappend(call->args, makeNode(ParamRef));
	}
	if (name_is_listed(word_at(terms, i - 1), before_names) || follows_subquery(terms, i) ||
		(is_word(terms, end, "as") && term_at(terms, end + 1)->sign == '('))
		return;
	call->funcname = list_make1(makeString(pstrdup(word_at(terms, i))));
	call->location = -1;
	outline->calls = lappend(outline->calls, call);
}

/* Whether the text has a second SELECT, or a comma in its FROM clause. */
static bool
has_several_froms(const List *terms)
{
	static const char *const after_from[] = {"where", "group", "order", "limit", NULL};
	bool is_in_from = false;
	int selects = 0;
	int depth = 0;

	for (int i = 0; i < list_length(terms); i++)
	{
		char sign = term_at(terms, i)->sign;

		depth += (sign == '(') - (sign == ')');
		selects += is_word(terms, i, "select");
		if (depth == 0 &&
			(is_word(terms, i, "from") || name_is_listed(word_at(terms, i), after_from)))
			is_in_from = is_word(terms, i, "from");
		if (selects > 1 || (is_in_from && depth == 0 && sign == ','))
			return true;
	}
	return false;
}

Outline *
sketch_of(const char *text)
{
	int length = pg_mbcliplen(text, (int) strlen(text), MAX_BYTES);
	List *terms = terms_of(blank_literals(pnstrdup(text, length)));
	Outline *outline = palloc0(sizeof(Outline));
	Scope *scope = palloc0(sizeof(Scope));
	JoinClause **joins;
	List *aliases;

	scope->select = makeNode(SelectStmt);
	outline->scopes = list_make1(scope);

	/* The cut may have split a name. */
	if (text[length])
		terms = list_delete_last(terms);
	joins = add_sources(outline, terms);
	scope->sources = list_copy(outline->sources);
	scope->is_rough = has_several_froms(terms);
	aliases = plain_aliases(outline, terms);

	for (int i = 0; i < list_length(terms); i++)
	{
		const char *qualifier = qualifier_at(terms, i);

		CHECK_FOR_INTERRUPTS();
		if (*word_at(terms, i) && term_at(terms, i + 1)->sign == '(')
			add_call(outline, terms, i);
		else if (qualifier && list_member(aliases, makeString(pstrdup(qualifier))) &&
				 !starts_source(terms, i) && ends_name(terms, i))
			add_reference(outline, terms, i, joins[i]);
	}
	return outline;
}
