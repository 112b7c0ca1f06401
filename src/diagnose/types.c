/*
 * types.c
 *		Advice on operators, calls and values whose types do not fit.
 *
 * The server stops at the first such place.  This examines them all, from the
 * inside out, and goes on from each with the type that its repair would give it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/keywords.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/lsyscache.h"

#include "base/names.h"
#include "diagnose/calls.h"
#include "diagnose/error_format.h"
#include "diagnose/fixes.h"
#include "diagnose/habits.h"
#include "diagnose/literals.h"
#include "diagnose/operand.h"
#include "diagnose/remedy.h"
#include "diagnose/reported_types.h"
#include "diagnose/resolve.h"
#include "diagnose/types.h"

/* Past any of these, only the place that the server complained of is examined. */
#define MAX_SCOPES_EXAMINED 100
#define MAX_NODES_EXAMINED 5000
#define MAX_FINDINGS 48

#define MAX_CALLS_SKETCHED 200

typedef struct Walk
{
	Survey survey;
	const Scope *scope;
	int scope_number;
	int nodes;
	int wrong_sites;
} Walk;

static bool
has_rejected_operand(const Survey *survey, const Site *site)
{
	ListCell *cell;

	foreach(cell, site->operands)
		if (((Operand *) lfirst(cell))->node == survey->inference.rejected)
			return true;
	return false;
}

static bool
is_culprit(const Survey *survey, const Site *site)
{
	const Mistake *mistake = survey->inference.mistake;
	bool is_unmatched =
		site->kind == SITE_CHOICE && mistake->error->sqlerrcode == ERRCODE_DATATYPE_MISMATCH;
	ListCell *cell;

	foreach(cell, is_unmatched ? site->operands : NIL)
		if (exprLocation(((Operand *) lfirst(cell))->node) == mistake->location)
			return true;
	return has_rejected_operand(survey, site) ||
		   (site->location >= 0 && site->location == mistake->location);
}

/* A string takes the type of what it is compared with, or is a choice for. */
static void
take_rejecting_type(const ErrorData *error, Site *site)
{
	static const char *const alike[] = {"=",  "<>",		 "<",	   "<=",	   ">",
										">=", "between", "choice", "greatest", NULL};
	Oid type = name_is_listed(site->name, alike) ? rejecting_type(error) : InvalidOid;
	ListCell *cell;

	foreach(cell, site->operands)
	{
		Operand *operand = lfirst(cell);

		if (!OidIsValid(operand->type) && !operand->is_quantified)
			operand->type = type;
	}
}

/* A string that is nearly a label is a slip, and no reason to cast the enum. */
static bool
has_misspelt_label(const Site *site)
{
	ListCell *cell;

	foreach(cell, site->operands)
	{
		const Operand *operand = lfirst(cell);

		if (OidIsValid(operand->wanted) &&
			is_misspelt_label(string_in(operand->node), operand->wanted))
			return true;
	}
	return false;
}

static void
repair_strings(Survey *survey, const Site *site)
{
	bool is_ambiguous = survey->is_culprit &&
						survey->inference.mistake->error->sqlerrcode == ERRCODE_AMBIGUOUS_FUNCTION;
	ListCell *cell;

	foreach(cell, site->operands)
	{
		const Operand *operand = lfirst(cell);

		survey->is_culprit = is_ambiguous || operand->node == survey->inference.rejected;
		if (OidIsValid(operand->wanted) || (is_ambiguous && string_in(operand->node)))
			(void) add_advice(survey,
							  fix_for_string(survey->inference.mistake, string_in(operand->node),
											 operand->wanted, survey->is_culprit));
	}
}

static bool
has_bad_string(const Site *site)
{
	ListCell *cell;

	foreach(cell, site->operands)
		if (OidIsValid(((Operand *) lfirst(cell))->wanted))
			return true;
	return false;
}

static void
repair(Survey *survey, Site *site)
{
	bool is_repaired = site->kind == SITE_CALL && !has_bad_string(site)
						   ? repair_call(survey, site)
						   : !has_misspelt_label(site) && apply_remedy(survey, site);

	if (!is_repaired)
		repair_strings(survey, site);
}

/* The strings in ARRAY[] are judged only once it has been cast to the enum that it is to match. */
static void
examine_labels(Survey *survey, const Site *site)
{
	const Operand *last = llast(site->operands);
	Oid type = site->kind == SITE_CAST ? get_element_type(site->result)
									   : ((Operand *) linitial(site->operands))->type;
	ListCell *cell;

	foreach(cell, IsA(last->node, A_ArrayExpr) && type_is_enum(type)
					  ? ((A_ArrayExpr *) last->node)->elements
					  : NIL)
	{
		const char *label = string_in(lfirst(cell));

		CHECK_FOR_INTERRUPTS();
		if (label && cannot_be_value(label, type))
		{
			if (lfirst(cell) != survey->inference.rejected)
				(void) add_advice(survey,
								  fix_for_string(survey->inference.mistake, label, type, false));
			break;
		}
	}
}

static bool
is_arithmetic(const Node *node)
{
	static const char *const operators[] = {"+", "-", "/", "%", NULL};
	const char *name =
		node && IsA(node, A_Expr) ? strVal(llast(((const A_Expr *) node)->name)) : "";

	return name_is_listed(name, operators) || strcmp(name, "*") == 0;
}

/* Whether arithmetic has taken the JSON that a chain of operators begins with, or a key in it. */
static bool
follows_arithmetic(const Node *node)
{
	for (; node && IsA(node, A_Expr); node = ((const A_Expr *) node)->lexpr)
	{
		CHECK_FOR_INTERRUPTS();
		if (is_arithmetic(node) || is_arithmetic(((const A_Expr *) node)->rexpr))
			return true;
	}
	return false;
}

/* In doc ->> 'key' * 2 the arithmetic takes the key.  Call this before visiting the operands. */
static void
examine_json_arithmetic(Survey *survey, const A_Expr *operation)
{
	const Mistake *mistake = survey->inference.mistake;
	Node *key = operation->rexpr;
	Span span;

	if (!is_operation((const Node *) operation, "->>"))
		return;
	while (is_arithmetic(key))
		key = ((A_Expr *) key)->lexpr;
	if (key == operation->rexpr || !string_in(key) || !cannot_be_value(string_in(key), NUMERICOID))
		return;
	span = span_of(mistake->text, (Node *) makeSimpleA_Expr(AEXPR_OP, "->>", operation->lexpr, key,
															operation->location));
	survey->location = operation->location;
	survey->is_culprit = exprLocation(key) == mistake->location;
	if (span.start < 0 || follows_arithmetic(operation->lexpr))
		(void) add_advice(survey, CAST_EACH_FIELD);
	else
		add_replacement(survey,
						(Edit){span, psprintf("(%s)::numeric", excerpt(mistake->text, span))},
						"and likewise for any other JSON field in the arithmetic");
	assume_type(&survey->inference, key, InvalidOid);
}

/* The server takes MySQL's path in doc ->> '$.key' for a key, and quietly finds nothing. */
static void
examine_json_path(Survey *survey, const A_Expr *operation)
{
	static const char *const operators[] = {"->", "->>", NULL};
	const char *path = string_in(operation->rexpr);
	Span span;

	if (!path || strncmp(path, "$.", 2) != 0 ||
		!name_is_listed(strVal(llast(operation->name)), operators))
		return;
	span = span_of(survey->inference.mistake->text, operation->rexpr);
	if (span.start >= 0 && strlen(path) < NAMEDATALEN && !strpbrk(path + 2, ".[*\""))
		add_replacement(survey, (Edit){span, quote_literal_cstr(path + 2)}, NULL);
	else
		(void) add_advice(survey, "for the JSON path '$.a.b[0]' write -> 'a' -> 'b' ->> 0");
}

/* What is known of the terms of some arithmetic. */
typedef struct Terms
{
	bool has_habit;
	bool has_fraction;
} Terms;

/* Leaves out any inner division, which has been examined already. */
static void
find_terms(Walk *walk, Node *node, Terms *terms)
{
	static const char *const transparent[] = {"sum",	"min",	  "max", "abs",
											  "ifnull", "isnull", "nvl", NULL};
	Oid type = node ? type_of(&walk->survey.inference, walk->scope, node) : InvalidOid;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (OidIsValid(type))
		terms->has_fraction |= type != UNKNOWNOID && !is_integer_type(type);
	else if (node && IsA(node, A_Expr) && !is_operation(node, "/"))
	{
		find_terms(walk, ((A_Expr *) node)->lexpr, terms);
		find_terms(walk, ((A_Expr *) node)->rexpr, terms);
	}
	else if (node && IsA(node, FuncCall) && ((FuncCall *) node)->args)
	{
		const FuncCall *call = (FuncCall *) node;
		const char *name = strVal(llast(call->funcname));

		terms->has_habit |= !functions_named(name) && habit_fix_for_call(call);
		if (name_is_listed(name, transparent))
			find_terms(walk, linitial(call->args), terms);
	}
}

/* With its habit mended, COUNTIF(c) / COUNT(*) would run and give 0. */
static void
examine_division(Walk *walk, A_Expr *operation)
{
	Terms terms = {false};

	if (!is_operation((Node *) operation, "/"))
		return;
	find_terms(walk, operation->lexpr, &terms);
	find_terms(walk, operation->rexpr, &terms);
	if (terms.has_habit && !terms.has_fraction)
		(void) add_advice(&walk->survey, "dividing integers drops the fraction here, so write "
										 "(a)::numeric / (b) to keep it, or div(a, b) to drop it");
}

/* The server learns of a wrong unit only as the query runs. */
static const char *
fix_for_unit(const FuncCall *call)
{
	static const char *const functions[] = {"extract", "date_part", "date_trunc", NULL};
	const char *unit = call->args ? string_in(linitial(call->args)) : NULL;
	char *folded;
	int field;

	if (!unit || !name_is_listed(strVal(llast(call->funcname)), functions))
		return NULL;
	folded = downcase_truncate_identifier(unit, (int) strlen(unit), false);
	if (DecodeUnits(0, folded, &field) != UNKNOWN_FIELD ||
		DecodeSpecial(0, folded, &field) != UNKNOWN_FIELD)
		return NULL;
	return habit_fix(HABIT_ERROR, psprintf("unit \"%s\" not recognized", folded));
}

/* Mistakes that do not depend on the types of the operands. */
static void
examine_form(Survey *survey, const Site *site)
{
	const Mistake *mistake = survey->inference.mistake;

	if (IsA(site->node, FuncCall))
	{
		if (has_stray_within_group((FuncCall *) site->node))
			repair_within_group(survey, (FuncCall *) site->node);
		(void) add_advice(survey, fix_for_unit((FuncCall *) site->node));
	}
	else if (IsA(site->node, TypeCast) &&
			 !OidIsValid(find_type(((TypeCast *) site->node)->typeName)))
	{
		const TypeName *name = ((TypeCast *) site->node)->typeName;

		survey->is_culprit = name->location == mistake->location;
		(void) add_advice(survey, fix_for_type_name(mistake, name));
	}
}

static void
examine_site(Walk *walk, Site *site)
{
	Survey *survey = &walk->survey;
	const ErrorData *error = survey->inference.mistake->error;

	survey->location = site->location >= 0 || !site->operands
						   ? site->location
						   : exprLocation(((Operand *) linitial(site->operands))->node);
	survey->is_culprit = is_culprit(survey, site);
	if (IsA(site->node, A_Expr))
	{
		if (is_doubled_equals((A_Expr *) site->node))
			add_replacement(survey, (Edit){{site->location, site->location + 2}, "="}, NULL);
		examine_json_path(survey, (A_Expr *) site->node);
		examine_division(walk, (A_Expr *) site->node);
	}

	type_operands(&survey->inference, site);
	if (has_rejected_operand(survey, site))
		take_rejecting_type(error, site);
	else if (survey->is_culprit)
		take_reported_types(error, site);
	judge_site(&survey->inference, site);
	if (site->is_wrong)
	{
		walk->wrong_sites++;
		repair(survey, site);
	}
	if (site->kind == SITE_OPERATOR || site->kind == SITE_CAST)
		examine_labels(survey, site);
	examine_form(survey, site);
}

static bool
is_worth_examining(Walk *walk, const Node *node)
{
	int location = walk->survey.inference.mistake->location;

	return (walk->scope_number < MAX_SCOPES_EXAMINED && ++walk->nodes <= MAX_NODES_EXAMINED &&
			walk->wrong_sites + list_length(walk->survey.repairs) < MAX_FINDINGS) ||
		   (IsA(node, A_Expr) && ((const A_Expr *) node)->location == location) ||
		   (IsA(node, FuncCall) && ((const FuncCall *) node)->location == location);
}

static bool
survey_walker(Node *node, Walk *walk)
{
	Inference *inference = &walk->survey.inference;
	const Mistake *mistake = inference->mistake;
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	if (!node || (IsA(node, SelectStmt) && node != (Node *) walk->scope->select) ||
		IsA(node, WithClause))
		return false;
	if (string_in(node) && mistake->location >= 0 && exprLocation(node) == mistake->location &&
		ERRCODE_TO_CATEGORY(mistake->error->sqlerrcode) == ERRCODE_DATA_EXCEPTION)
		inference->rejected = node;
	if (IsA(node, A_Expr) && is_worth_examining(walk, node))
		examine_json_arithmetic(&walk->survey, (A_Expr *) node);

	(void) raw_expression_tree_walker(node, survey_walker, walk);
	foreach(cell,
			is_worth_examining(walk, node) ? sites_of(mistake->outline, walk->scope, node) : NIL)
	{
		Site *site = lfirst(cell);

		examine_site(walk, site);
		if (!IsA(node, SubLink) && (!IsA(node, CaseExpr) || site->kind == SITE_CHOICE))
			assume_type(inference, node, site->result);
	}
	return false;
}

/* A sketch has only the names of its calls. */
static void
examine_sketched_calls(Survey *survey, const Outline *sketch)
{
	ListCell *cell;

	foreach(cell, list_truncate(list_copy(sketch->calls), MAX_CALLS_SKETCHED))
	{
		const FuncCall *call = lfirst(cell);
		const char *name = strVal(llast(call->funcname));
		int keyword = ScanKeywordLookup(name, &ScanKeywords);

		/* Some calls are part of the grammar, as JSON_VALUE is from 17 on. */
		survey->location = foreach_current_index(cell);
		if (!functions_named(name) &&
			(keyword < 0 || ScanKeywordCategories[keyword] != COL_NAME_KEYWORD))
			(void) add_advice(survey, habit_fix_for_call(call));
	}
}

/* For where no site has an answer. */
static const char *
fix_from_message(const Mistake *mistake, const Node *rejected)
{
	const ErrorData *error = mistake->error;
	const char *fix =
		rejected ? fix_for_string(mistake, string_in(rejected), rejecting_type(error), true) : NULL;

	if (!fix)
		fix = habit_fix(HABIT_ERROR, message_in_english(error));
	return fix ? fix : habit_fix_for_error(error);
}

List *
advise_on_types(Mistake *mistake)
{
	const Outline *outline = mistake->outline;
	Walk walk = {.survey = {.inference = {mistake}}};
	List *fixes;
	ListCell *cell;

	/* A subquery's scope follows that of the query which uses its values. */
	walk.scope_number = outline && outline->statements ? list_length(outline->scopes) : 0;
	while (walk.scope_number-- > 0)
	{
		walk.scope = list_nth(outline->scopes, walk.scope_number);
		(void) survey_walker((Node *) walk.scope->select, &walk);
	}
	if (outline && !outline->statements)
		examine_sketched_calls(&walk.survey, outline);

	fixes = fixes_of(&walk.survey, true);
	foreach(cell, fixes)
		add_fix(mistake, lfirst(cell));
	if (!fixes)
		add_fix(mistake, fix_from_message(mistake, walk.survey.inference.rejected));
	return fixes_of(&walk.survey, false);
}
