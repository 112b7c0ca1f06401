/*
 * template.c
 *		Fills in SQL that has a site's operands in it, and finds its type.
 *
 * What is parsed never comes from the agent's text.  It has a parameter for each
 * operand, or for a short string the same string quoted anew.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "parser/parser.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "diagnose/operand.h"
#include "diagnose/resolve.h"
#include "diagnose/template.h"

/* What stands in place of one "$". */
typedef struct Term
{
	const char *text;
	Oid type;
	bool is_tight;		/* it never needs parentheses */
	const char *source; /* what to parse in its place; NULL for a parameter */
} Term;

static Term
fixed_term(const char *text)
{
	return (Term){text, UNKNOWNOID, true, text};
}

static Term
written_term(const Filling *filling, Node *node, Oid type)
{
	Span span = span_of(filling->survey->inference.mistake->text, node);
	const char *string = string_in(node);
	Term term = {"...", type};

	if (span.start >= 0 && span.end - span.start <= filling->max_bytes)
	{
		term.text = repaired_text(filling->survey, span, NIL);
		term.is_tight = binds_tightly(node) && term.text[0] != '-';
	}
	if (string && strlen(string) <= NAMEDATALEN)
		term.source = quote_literal_cstr(string);
	return term;
}

static Term
inner_term(const Filling *filling, const Operand *operand, bool is_left)
{
	Node *node = operand->node;

	if (IsA(node, A_Expr))
		node = is_left ? ((A_Expr *) node)->lexpr : ((A_Expr *) node)->rexpr;
	else if (IsA(node, FuncCall))
		node = is_left ? linitial(((FuncCall *) node)->args) : llast(((FuncCall *) node)->args);
	else
		node = castNode(TypeCast, node)->arg;
	return written_term(filling, node, type_of(&filling->survey->inference, operand->scope, node));
}

/* A cast to text would keep the quotes round a JSON string. */
static Term
json_text_term(const Filling *filling, const Operand *operand)
{
	const char *text = filling->survey->inference.mistake->text;
	const A_Expr *operation = IsA(operand->node, A_Expr) ? (A_Expr *) operand->node : NULL;
	const char *name = operation ? strVal(llast(operation->name)) : "";
	Term term = written_term(filling, operand->node, TEXTOID);

	if ((strcmp(name, "->") == 0 || strcmp(name, "#>") == 0) && strcmp(term.text, "...") != 0 &&
		list_length(operation->name) == 1)
	{
		Edit edit = {{operation->location, operation->location + 2}, psprintf("%s>", name)};

		term.text = repaired_text(filling->survey, span_of(text, operand->node), list_make1(&edit));
	}
	else
		term.text = psprintf(term.is_tight ? "%s #>> '{}'" : "(%s) #>> '{}'", term.text);
	term.is_tight = false;
	return term;
}

/* Moves the template past the word, if it begins with it. */
static bool
take(const char **template, const char *word)
{
	if (strncmp(*template, word, strlen(word)) != 0)
		return false;
	*template += strlen(word);
	return true;
}

static Term
take_term(const Filling *filling, const Operand *operand, const char **template)
{
	WrittenDate date = {0};

	(void) date_in_operand(filling->survey->inference.mistake->text, operand, &date);
	if (take(template, ".left"))
		return inner_term(filling, operand, true);
	if (take(template, ".right"))
		return inner_term(filling, operand, false);
	if (take(template, ".type"))
		return fixed_term(type_to_write(getBaseType(operand->type)));
	if (take(template, ".text"))
		return json_text_term(filling, operand);
	if (take(template, ".quoted"))
		return fixed_term(
			quote_literal_cstr(written_term(filling, operand->node, InvalidOid).text));
	if (date.first_day && take(template, ".first"))
		return fixed_term(date.first_day);
	if (date.day_after && take(template, ".after"))
		return fixed_term(date.day_after);
	if (take(template, ".picture"))
		return fixed_term(quote_literal_cstr(to_char_picture(string_in(operand->node))));
	return written_term(filling, operand->node, operand->type);
}

static bool
is_named(const Filling *filling, const Operand *operand, char name)
{
	int side = filling->is_mirrored ? '2' - name : name - '1';

	return name == '*' || (name == '_' ? operand == filling->current : operand->side == side);
}

/* Whether the place between these two texts holds a whole argument. */
static bool
stands_alone(const StringInfo before, const char *after)
{
	static const char *const openers[] = {"(", "[", ", ", "FROM ", "BY "};
	bool is_open = before->len == 0;

	for (int i = 0; i < lengthof(openers); i++)
		is_open |= before->len >= strlen(openers[i]) &&
				   strcmp(before->data + before->len - strlen(openers[i]), openers[i]) == 0;
	return is_open && strchr(",)]", *after);
}

/* With "parameters", makes the text to parse and appends the type of each parameter in it. */
static char *
fill(const Filling *filling, const char *template, List **parameters)
{
	StringInfoData result;
	const char *dollar;
	ListCell *cell;

	initStringInfo(&result);
	while ((dollar = strchr(template, '$')) != NULL)
	{
		appendBinaryStringInfo(&result, template, (int) (dollar - template));
		template = dollar + 2;
		foreach(cell, filling->site->operands)
		{
			Term term;

			if (!is_named(filling, lfirst(cell), dollar[1]))
				continue;
			if (dollar[1] == '*' && foreach_current_index(cell) > 0)
				appendStringInfoString(&result, ", ");
			term = take_term(filling, lfirst(cell), &template);
			if (!parameters)
				appendStringInfo(&result,
								 term.is_tight || stands_alone(&result, template) ? "%s" : "(%s)",
								 term.text);
			else if (term.source)
				appendStringInfoString(&result, term.source);
			else
			{
				*parameters = lappend_oid(*parameters, term.type);
				appendStringInfo(&result, "$%d", list_length(*parameters));
			}
			if (dollar[1] != '*')
				break;
		}
	}
	appendStringInfoString(&result, template);
	return result.data;
}

char *
fill_template(const Filling *filling, const char *template)
{
	return fill(filling, template, NULL);
}

List *
try_template(const Filling *filling, const char *template)
{
	Inference inference = {filling->survey->inference.mistake, .is_strict = true};
	char *source = fill(filling, template, &inference.parameters);
	RawStmt *parsed = linitial_node(RawStmt, raw_parser(source, RAW_PARSE_PLPGSQL_EXPR));
	List *operands = NIL;
	ListCell *cell;

	foreach(cell, castNode(SelectStmt, parsed->stmt)->targetList)
	{
		Operand *operand = palloc0(sizeof(Operand));

		operand->node = lfirst_node(ResTarget, cell)->val;
		operand->type = type_of(&inference, NULL, operand->node);
		operands = lappend(operands, operand);
	}
	return operands;
}
