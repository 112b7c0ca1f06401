/*
 * types.c
 *		Advice on functions, operators and values whose types do not fit.
 *
 * The types are known only to the server's message, so they are read from
 * there.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"

#include "advice/offer.h"
#include "advice/wording.h"
#include "base/names.h"
#include "diagnose/error_format.h"
#include "diagnose/fixes.h"
#include "diagnose/habits.h"
#include "diagnose/types.h"

#define MAX_SIGNATURES 4
#define MAX_CALLS_EXAMINED 200

List *
functions_named(const char *name)
{
	CatCList *found = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
	List *functions = NIL;

	for (int i = 0; i < found->n_members; i++)
		functions =
			lappend_oid(functions, ((Form_pg_proc) GETSTRUCT(&found->members[i]->tuple))->oid);
	ReleaseSysCacheList(found);
	return functions;
}

/* The "name(types)" that the error is about, without its schema; or NULL. */
static char *
signature_in(const ErrorData *error, const char *name)
{
	char *signature = error_argument(error, "function %s does not exist", 1);

	if (!signature)
		signature = error_argument(error, "function %s is not unique", 1);
	return signature ? strstr(signature, psprintf("%s(", name)) : NULL;
}

static const char *
list_signatures(const Mistake *mistake, const FuncCall *call, const char *name)
{
	List *fitting = NIL;
	List *others = NIL;
	ListCell *cell;

	foreach(cell, functions_named(name))
	{
		Oid function = lfirst_oid(cell);
		List **list = get_func_nargs(function) == list_length(call->args) ? &fitting : &others;

		if (function_verdict(mistake->policy, function) != FUNCTION_FORBIDDEN)
			*list = lappend(*list, format_procedure(function));
	}
	if (!fitting && !others)
		return NULL;
	return psprintf(
		"%s to fit %s", fitting ? "cast the arguments" : "change the number of arguments",
		join_words(list_truncate(fitting ? fitting : others, MAX_SIGNATURES), "or", 300));
}

void
advise_on_calls(Mistake *mistake)
{
	int code = mistake->error->sqlerrcode;
	ListCell *cell;

	foreach(cell, mistake->outline->calls)
	{
		const FuncCall *call = lfirst(cell);
		const char *name = strVal(llast(call->funcname));
		const char *fix = NULL;

		CHECK_FOR_INTERRUPTS();
		if (!has_room_for_fix(mistake))
			break;
		if (call->location >= 0 && call->location == mistake->location &&
			(code == ERRCODE_UNDEFINED_FUNCTION || code == ERRCODE_AMBIGUOUS_FUNCTION))
		{
			if (!(fix = habit_fix(HABIT_ARGUMENTS, signature_in(mistake->error, name))) &&
				!(fix = habit_fix_for_call(call)))
				fix = list_signatures(mistake, call, name);
		}
		else if (foreach_current_index(cell) < MAX_CALLS_EXAMINED && !functions_named(name))
			fix = habit_fix_for_call(call);
		add_fix(mistake, fix);
	}
}

static const char *
operand_text(const Node *operand)
{
	if (operand && IsA(operand, ColumnRef) && IsA(llast(((ColumnRef *) operand)->fields), String))
		return NameListToQuotedString(((ColumnRef *) operand)->fields);
	return "(...)";
}

static bool
is_text_type(const char *type)
{
	static const char *const text_types[] = {"text", "character*", "name", NULL};

	return name_is_listed(type, text_types);
}

static const char *
cast_to_write(const A_Expr *operation, const char *left, const char *operator, const char * right)
{
	const char *left_operand = operand_text(operation->lexpr);
	const char *right_operand = operand_text(operation->rexpr);

	if (strchr(operator, '~'))
		return psprintf(
			"only text can be matched with a pattern, so write %s::text%s", left_operand,
			strncmp(left, "date", 4) == 0 || strncmp(left, "timestamp", 9) == 0
				? ", which reads 'YYYY-MM-DD', or better compare it with a range of dates"
				: "");
	if (strchr(operator, '>') && strlen(operator) > 1 && strchr("-#@", operator[0]))
		return psprintf("cast it to JSON: %s::jsonb", left_operand);
	if (is_text_type(left) && (is_text_type(right) || strcmp(right, "unknown") == 0))
		return psprintf("the values are text, so cast them to what they hold, as in %s::numeric, "
						"::date or ::interval",
						left_operand);
	if (strcmp(left, "unknown") == 0 || strcmp(right, "unknown") == 0)
		return NULL;
	if (operation->rexpr && IsA(operation->rexpr, ColumnRef) && operation->lexpr &&
		IsA(operation->lexpr, ColumnRef))
		return psprintf("check that %s and %s hold the same kind of value, and if so write %s::%s",
						left_operand, right_operand,
						is_text_type(left) ? left_operand : right_operand,
						is_text_type(left) ? right : left);
	if (is_text_type(left))
		return psprintf("write the value in single quotes, or cast: %s::%s", left_operand, right);
	return psprintf("cast one side to the other's type: %s::%s", right_operand, left);
}

void
advise_on_operator(Mistake *mistake)
{
	const char *operands = error_argument(mistake->error, "operator does not exist: %s", 1);
	const char *start = operands ? operands + strcspn(operands, "+-*/<>=~!@#%^&|?") : NULL;
	const char *end = start ? strchr(start, ' ') : NULL;
	ListCell *cell;

	if (!end || start == operands)
		return;
	foreach(cell, mistake->outline->operations)
	{
		const A_Expr *operation = lfirst(cell);
		const char *fix;

		CHECK_FOR_INTERRUPTS();
		if (operation->location != mistake->location)
			continue;
		fix = habit_fix(HABIT_OPERANDS, operands);
		add_fix(mistake, fix ? fix
							 : cast_to_write(operation, pnstrdup(operands, start - 1 - operands),
											 pnstrdup(start, end - start), end + 1));
	}
}

void
advise_on_quoted_column(Mistake *mistake)
{
	ListCell *relation;
	ListCell *cell;

	foreach(relation, mistake->location < 0 ? NIL : mistake->relations)
		foreach(cell, columns_to_offer(mistake->policy, lfirst_oid(relation)))
		{
			const char *name = ((Column *) lfirst(cell))->name;
			const char *string = quote_literal_cstr(name);

			if (strncmp(mistake->text + mistake->location, string, strlen(string)) == 0)
				add_fix(mistake, psprintf("for the column write %s, as single quotes make a string",
										  quote_identifier(name)));
		}
}

void
advise_on_enum(Mistake *mistake, const char *type_name)
{
	ListCell *relation;
	ListCell *cell;

	foreach(relation, mistake->relations)
		foreach(cell, usable_columns(mistake->policy, lfirst_oid(relation)))
		{
			Oid type = enum_type_within(((Column *) lfirst(cell))->type);

			if (OidIsValid(type) && strcmp(format_type_be(type), type_name) == 0)
			{
				add_fix(mistake, psprintf("use %s", join_words(enum_literals(type), "or", 600)));
				return;
			}
		}
}
