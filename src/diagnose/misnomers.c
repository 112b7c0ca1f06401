/*
 * misnomers.c
 *		Advice on names that the server took for unknown columns, and that are no slip of the pen.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "advice/replacement.h"
#include "advice/spelling.h"
#include "base/lexer.h"
#include "base/names.h"
#include "diagnose/habits.h"
#include "diagnose/misnomers.h"
#include "diagnose/resolve.h"
#include "diagnose/visible.h"

/* The parts of the reference as C strings in the text's own case, which matters in a JSON key. */
static List *
parts_as_typed(const Mistake *mistake, const Reference *reference)
{
	Lexer lexer = start_lexer(mistake->text + reference->location, LEX_STRICT);
	List *fields = reference->syntax->fields;
	List *parts = NIL;
	Token token;

	while (list_length(parts) < list_length(fields) && next_token(&lexer, &token))
	{
		CHECK_FOR_INTERRUPTS();
		if (token.kind == TOKEN_WORD)
			parts = lappend(parts, pnstrdup(token.start, token.end - token.start));
		else if (token.kind == TOKEN_QUOTED_NAME)
			parts = lappend(parts, strVal(list_nth(fields, list_length(parts))));
	}
	return parts;
}

/* For "meta.key" and "t.meta.key", where meta is a column. */
static const char *
fix_dotted_path(Mistake *mistake, const Reference *reference)
{
	List *fields = reference->syntax ? reference->syntax->fields : NIL;
	const char *first = list_length(fields) > 1 ? strVal(linitial(fields)) : NULL;
	bool is_qualified = first && sight_from(mistake, reference->scope, first).sources;
	int depth = list_length(fields) - 1 - is_qualified;
	const Visible *column =
		depth < 1 ? NULL
				  : column_in_sight(mistake, reference->scope, is_qualified ? first : NULL,
									strVal(list_nth(fields, is_qualified)));
	Oid type = column && OidIsValid(column->type) ? getBaseType(column->type) : InvalidOid;
	StringInfoData path;
	ListCell *cell;

	if (!column || !OidIsValid(type))
		return NULL;
	if (depth == 1 && type_is_rowtype(type) &&
		get_attnum(get_typ_typrelid(type), reference->column) > 0)
		return psprintf("for %s write (%s).%s", NameListToQuotedString(fields),
						visible_spelling(column, is_qualified),
						quote_identifier(reference->column));
	if (type != JSONOID && type != JSONBOID)
		return NULL;

	initStringInfo(&path);
	foreach(cell, list_copy_tail(parts_as_typed(mistake, reference), 1 + is_qualified))
		appendStringInfo(&path, " %s %s", foreach_current_index(cell) == depth - 1 ? "->>" : "->",
						 quote_literal_cstr(lfirst(cell)));
	return psprintf("for %s write (%s%s), which is text, so cast it if it is a number",
					NameListToQuotedString(fields), visible_spelling(column, is_qualified),
					path.data);
}

/* For "meta ->> key". */
static const char *
fix_bare_key(const Mistake *mistake, const Reference *reference)
{
	static const char *const operators[] = {"->", "->>", "?", NULL};
	const A_Expr *operation = (const A_Expr *) reference->parent;

	if (!operation || !IsA(operation, A_Expr) || !reference->is_value || reference->qualifier ||
		!name_is_listed(strVal(llast(operation->name)), operators))
		return NULL;
	return psprintf("write a JSON key in single quotes: %s %s", strVal(llast(operation->name)),
					quote_literal_cstr(linitial(parts_as_typed(mistake, reference))));
}

/* As in DATEDIFF(day, a, b) and CONVERT(date, x). */
static bool
is_unit_or_type(const Reference *reference, const char **fix)
{
	const FuncCall *call = (const FuncCall *) reference->parent;
	const char *name;

	if (!call || !IsA(call, FuncCall) || reference->qualifier)
		return false;
	name = strVal(llast(call->funcname));
	if (list_length(call->args) < 2)
		return strcmp(name, "week") == 0 &&
			   is_among_alternatives(reference->column, "monday|sunday");
	*fix = habit_fix_for_word(call, (const Node *) reference->syntax);
	if (!*fix && is_date_unit(reference->column) &&
		is_among_alternatives(name, "*date*|*time*|last_day"))
		*fix = habit_fix_for_call(call);
	return *fix != NULL;
}

/* Whether the expression is "name -> ...", which the grammar may have put under other operators. */
static bool
is_lambda_of(const Node *expression, const char *name)
{
	const A_Expr *operation = NULL;

	while (expression && (IsA(expression, A_Expr) || IsA(expression, BoolExpr)))
	{
		CHECK_FOR_INTERRUPTS();
		operation = IsA(expression, A_Expr) ? (const A_Expr *) expression : NULL;
		expression = operation ? operation->lexpr : linitial(((const BoolExpr *) expression)->args);
	}
	return operation && expression && strcmp(strVal(llast(operation->name)), "->") == 0 &&
		   !IsA(operation->rexpr, A_Const) && IsA(expression, ColumnRef) &&
		   equal(((const ColumnRef *) expression)->fields, list_make1(makeString(pstrdup(name))));
}

/* As in transform(tags, x -> upper(x)), where the call's own fix says what to write. */
static bool
is_lambda_variable(const Outline *outline, const Reference *reference)
{
	ListCell *cell;

	foreach(cell, reference->qualifier ? NIL : outline->calls)
	{
		const FuncCall *call = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (list_length(call->args) == 2 && is_lambda_of(lsecond(call->args), reference->column) &&
			habit_fix_for_call(call))
			return true;
	}
	return false;
}

typedef struct Contents
{
	bool has_aggregate;
	bool needs_subquery; /* it has a window function, or a function that returns rows */
} Contents;

static bool
contents_walker(Node *node, Contents *contents)
{
	CHECK_FOR_INTERRUPTS();
	if (!node || IsA(node, SelectStmt))
		return false;
	if (IsA(node, FuncCall))
	{
		List *functions = functions_named(strVal(llast(((FuncCall *) node)->funcname)));

		contents->needs_subquery |=
			((FuncCall *) node)->over || (functions && get_func_retset(linitial_oid(functions)));
		contents->has_aggregate |= functions && !((FuncCall *) node)->over &&
								   get_func_prokind(linitial_oid(functions)) == PROKIND_AGGREGATE;
	}
	return raw_expression_tree_walker(node, contents_walker, contents);
}

bool
has_aggregate(Node *expression)
{
	Contents contents = {false};

	(void) contents_walker(expression, &contents);
	return contents.has_aggregate;
}

static const char *
fix_output_alias(const Reference *reference, const ResTarget *output)
{
	Contents contents = {false};
	const char *way = "repeat its expression";

	(void) contents_walker(output->val, &contents);
	if (contents.needs_subquery || reference->scope->select->larg)
		way = "make this SELECT a subquery, and use the alias outside it";
	else if (contents.has_aggregate && reference->clause == CLAUSE_WHERE)
		way = "repeat its expression, and put that condition in HAVING";
	return psprintf("%s is an alias in the select list and cannot be used there, so %s",
					quote_identifier(reference->column), way);
}

/* ORDER BY and GROUP BY take an alias, but only by itself. */
static bool
may_name_output(const Reference *reference)
{
	return reference->clause == CLAUSE_ORDER &&
		   (IsA(reference->parent, SortBy) || IsA(reference->parent, SelectStmt) ||
			IsA(reference->parent, GroupingSet) || IsA(reference->parent, RowExpr));
}

/* The name in the select list that ORDER BY could take, if it is nearer than "worst"; else NULL. */
static const char *
nearest_output(const Reference *reference, int worst)
{
	const SelectStmt *select = reference->scope->select;
	const char *nearest = NULL;
	ListCell *cell;

	while (select->larg)
		select = select->larg;
	foreach(cell, select->targetList)
	{
		ResTarget *target = lfirst(cell);
		const char *name = output_name(target);
		int distance = unlikeness(reference->column, name);

		CHECK_FOR_INTERRUPTS();
		if (distance < worst &&
			(select != reference->scope->select || target->name || !IsA(target->val, ColumnRef)))
		{
			nearest = name;
			worst = distance;
		}
	}
	return nearest;
}

/* Whether a name in ORDER BY or GROUP BY means an output column.  See is_no_column() for *fix. */
static bool
means_output(Mistake *mistake, const Reference *reference, bool is_culprit, const char **fix)
{
	bool is_set_operation = reference->scope->select->larg != NULL;
	Sight sight;
	List *rivals;
	const char *name;

	if (!may_name_output(reference) || (reference->qualifier && !is_set_operation))
		return false;
	sight = sight_from(mistake, reference->scope, NULL);
	rivals = nearest_columns(&sight, reference->column, UNLIKE_BY_SLIPS);
	name = nearest_output(
		reference, rivals ? unlikeness(reference->column, ((Visible *) linitial(rivals))->name)
						  : UNLIKE_BY_SLIPS + 1);
	if (name && (reference->qualifier || strcmp(name, reference->column) != 0) &&
		(is_culprit || sight.is_whole))
		*fix = psprintf("for %s write %s", as_typed(reference), quote_identifier(name));
	else if (!name && is_set_operation && is_culprit)
		*fix = psprintf("ORDER BY after a set operation takes only the result's own column names, "
						"so for %s write one of those, or its position",
						as_typed(reference));
	return name || is_set_operation;
}

bool
is_no_column(Mistake *mistake, const Reference *reference, bool is_culprit, const char **fix)
{
	const ResTarget *output;

	*fix = NULL;
	if (is_unit_or_type(reference, fix) || is_lambda_variable(mistake->outline, reference))
		return true;
	if ((output = output_named_by(reference)) != NULL)
	{
		if (is_culprit ||
			(!may_name_output(reference) && sight_from(mistake, reference->scope, NULL).is_whole))
			*fix = fix_output_alias(reference, output);
		return true;
	}
	if (means_output(mistake, reference, is_culprit, fix))
		return true;
	*fix = fix_dotted_path(mistake, reference);
	if (!*fix && (is_culprit || sight_from(mistake, reference->scope, NULL).is_whole))
		*fix = fix_bare_key(mistake, reference);
	return *fix != NULL;
}
