/*
 * calls.c
 *		Advice on calls that resolve to no function.
 */
#include "postgres.h"

#include "access/transam.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"

#include "advice/wording.h"
#include "diagnose/calls.h"
#include "diagnose/habits.h"
#include "diagnose/operand.h"
#include "diagnose/remedy.h"
#include "diagnose/resolve.h"
#include "diagnose/template.h"

#define MAX_SIGNATURES 4
#define MAX_ARGUMENTS_CONVERTED 8
#define MAX_CALL_BYTES 200

/* More than any remedy's place in its table, so that fewer casts are always better. */
#define COST_OF_CAST 100

/* An argument, as one of the argument_remedies would make it. */
typedef struct Conversion
{
	const Remedy *remedy;
	Oid type;
} Conversion;

static bool
can_be_offered(const Survey *survey, Oid function)
{
	return function_verdict(survey->inference.mistake->policy, function) != FUNCTION_FORBIDDEN &&
		   schema_is_usable(get_func_namespace(function));
}

/* Gives the site a call of the same function in the right schema, if there is one. */
static void
repair_schema(Survey *survey, Site *site)
{
	const char *text = survey->inference.mistake->text;
	FuncCall *call = (FuncCall *) site->node;
	bool is_in_reach = call_candidates(call->funcname, -1) != NULL;
	FuncCall *moved = copyObject(call);
	Oid found = InvalidOid;
	ListCell *cell;

	site->node = (Node *) moved;
	foreach(cell, call->funcformat == COERCE_EXPLICIT_CALL ? functions_named(site->name) : NIL)
	{
		Oid function = lfirst_oid(cell);

		CHECK_FOR_INTERRUPTS();
		if (!can_be_offered(survey, function))
			continue;
		moved->funcname = list_make2(makeString(get_namespace_name(get_func_namespace(function))),
									 llast(call->funcname));
		judge_site(&survey->inference, site);
		if (OidIsValid(site->result) || (!is_in_reach && !site->is_wrong) ||
			(!is_in_reach && !OidIsValid(found)))
			found = function;
		if (OidIsValid(found) && !site->is_wrong)
			break;
	}

	if (OidIsValid(found))
	{
		Span name = {call->location, call->location + (int) strcspn(text + call->location, "(")};

		moved->funcname = list_make2(makeString(get_namespace_name(get_func_namespace(found))),
									 llast(call->funcname));
		add_replacement(survey, (Edit){name, function_display_name(found)}, NULL);
	}
	else
		site->node = (Node *) call;
	judge_site(&survey->inference, site);
}

static bool
is_taken_as(Oid type, Oid declared)
{
	return OidIsValid(type) && can_coerce_type(1, &type, &declared, COERCION_IMPLICIT);
}

static List *
conversions_of(Survey *survey, const Site *site, const Operand *operand)
{
	List *words = words_for_operand(&survey->inference, operand);
	Filling filling = {survey, site, .current = operand};
	List *conversions = NIL;

	for (const Remedy *remedy = argument_remedies; remedy->names; remedy++)
	{
		Conversion *conversion;

		if (!has_any_word(words, remedy->operands[0]))
			continue;
		conversion = palloc(sizeof(Conversion));
		*conversion = (Conversion){
			remedy, ((Operand *) linitial(try_template(&filling, remedy->each[0])))->type};
		conversions = lappend(conversions, conversion);
	}
	return conversions;
}

/*
 * What it costs to fit the arguments to a signature, or -1 if they cannot be.  Appends the
 * Remedy, or NULL, for each of them.
 */
static int
plan_conversions(const Site *site, List *conversions, const Oid *declared, List **plan)
{
	int cost = 0;
	ListCell *item;
	ListCell *cell;

	foreach(item, site->operands)
	{
		int number = foreach_current_index(item);
		bool fits = is_taken_as(((Operand *) lfirst(item))->type, declared[number]);
		const Remedy *remedy = NULL;

		foreach(cell, fits ? NIL : list_nth(conversions, number))
			if (!remedy && is_taken_as(((Conversion *) lfirst(cell))->type, declared[number]))
				remedy = ((Conversion *) lfirst(cell))->remedy;
		if (!fits && !remedy)
			return -1;
		if (remedy)
			cost += COST_OF_CAST + (int) (remedy - argument_remedies);
		*plan = lappend(*plan, unconstify(Remedy *, remedy));
	}
	return cost;
}

static bool
convert_arguments(Survey *survey, Site *site)
{
	const FuncCall *call = (FuncCall *) site->node;
	FuncCandidateList candidate = call_candidates(call->funcname, list_length(site->operands));
	List *conversions = NIL;
	List *templates = NIL;
	List *best = NIL;
	int least = PG_INT32_MAX;
	const char *remark = NULL;
	ListCell *cell;

	if (!candidate || list_length(site->operands) > MAX_ARGUMENTS_CONVERTED)
		return false;
	foreach(cell, site->operands)
		conversions = lappend(conversions, conversions_of(survey, site, lfirst(cell)));
	for (; candidate; candidate = candidate->next)
	{
		List *plan = NIL;
		int cost = plan_conversions(site, conversions, candidate->args, &plan);

		CHECK_FOR_INTERRUPTS();
		if (cost > 0 && cost < least && can_be_offered(survey, candidate->oid))
		{
			least = cost;
			best = plan;
		}
	}

	foreach(cell, best)
	{
		const Remedy *remedy = lfirst(cell);

		templates = lappend(templates, remedy ? unconstify(char *, remedy->each[0]) : NULL);
		if (remedy && remedy->remark)
			remark = remedy->remark;
	}
	return best && rewrite_operands(survey, site, templates, remark);
}

/* Where the number of arguments is wrong, the signatures that begin as the call does. */
static const char *
list_signatures(const Survey *survey, const Site *site)
{
	List *name = ((FuncCall *) site->node)->funcname;
	List *signatures = NIL;
	bool has_too_many = true;

	for (FuncCandidateList candidate = call_candidates(name, -1); candidate;
		 candidate = candidate->next)
	{
		bool is_like = candidate->nargs != list_length(site->operands);

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < Min(candidate->nargs, list_length(site->operands)); i++)
			is_like &=
				is_taken_as(((Operand *) list_nth(site->operands, i))->type, candidate->args[i]);
		if (is_like && can_be_offered(survey, candidate->oid))
			signatures = lcons(format_procedure(candidate->oid), signatures);
		has_too_many &= candidate->nargs < list_length(site->operands);
	}
	if (!signatures)
		return NULL;
	return psprintf("change the number of arguments to fit %s%s",
					join_words(list_truncate(signatures, MAX_SIGNATURES), "or", 300),
					has_too_many ? ", and get the effect of any that you drop in another way" : "");
}

/* In string_agg(x ORDER BY y, ', ') the separator has become a sort key. */
static const char *
fix_for_late_separator(const Site *site)
{
	const FuncCall *call = (FuncCall *) site->node;

	if (strcmp(site->name, "string_agg") != 0 || list_length(call->args) != 1 || !call->agg_order ||
		!string_in(llast_node(SortBy, call->agg_order)->node))
		return NULL;
	return "put the separator before ORDER BY, as in string_agg(x::text, ', ' ORDER BY y)";
}

/* Whether the database has its own function of this name, which the model then meant. */
static bool
is_defined_here(const Survey *survey, const FuncCall *call)
{
	for (FuncCandidateList candidate = call_candidates(call->funcname, -1); candidate;
		 candidate = candidate->next)
		if (candidate->oid >= FirstNormalObjectId && can_be_offered(survey, candidate->oid))
			return true;
	return false;
}

/* Other dialects take text for a date, and a habit's form may not. */
static bool
advise_on_habit(Survey *survey, const Site *site)
{
	const char *fix = habit_fix_for_call((FuncCall *) site->node);
	ListCell *cell;

	if (is_defined_here(survey, (FuncCall *) site->node) || !add_advice(survey, fix))
		return false;
	foreach(cell, needs_typed_date(fix) ? site->operands : NIL)
		if (has_any_word(words_for_operand(&survey->inference, lfirst(cell)),
						 "text day_string time_string"))
			return add_advice(survey, "a date that is text or in quotes then needs ::timestamp");
	return true;
}

bool
repair_call(Survey *survey, Site *site)
{
	repair_schema(survey, site);
	if (!site->is_wrong || add_advice(survey, fix_for_late_separator(site)) ||
		apply_remedy(survey, site) || advise_on_habit(survey, site) ||
		convert_arguments(survey, site))
		return true;
	return !call_candidates(((FuncCall *) site->node)->funcname, list_length(site->operands)) &&
		   add_advice(survey, list_signatures(survey, site));
}

void
repair_within_group(Survey *survey, const FuncCall *call)
{
	const char *text = survey->inference.mistake->text;
	Span head = span_to_closer(text, call->location);
	Span tail = span_to_closer(text, head.end);
	const char *arguments;
	const char *order;

	if (tail.start < 0 || tail.end - head.start > MAX_CALL_BYTES)
	{
		(void) add_advice(survey,
						  "drop WITHIN GROUP, and put its ORDER BY after the last argument");
		return;
	}
	arguments = repaired_text(survey, head, NIL);
	order = strchr(repaired_text(survey, tail, NIL), '(') + 1;
	add_replacement(survey,
					(Edit){{head.start, tail.end},
						   psprintf("%.*s %s", (int) strlen(arguments) - 1, arguments, order)},
					NULL);
}
