/*
 * scan_filter.c
 *		Works out the period that a scan's conditions ask for, and whether an index can use them.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/datetime.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "advice/origin.h"
#include "advice/scan_filter.h"
#include "base/expression.h"
#include "base/names.h"
#include "base/plan_node.h"

/* The end of a period must have four digits too. */
#define MAX_YEAR 9998

/* A condition, turned so that the column's side is on the left. */
typedef struct Comparison
{
	Node *operand;
	const char *operator; /* empty for a list of values */
	Node *value;
	int location;
} Comparison;

typedef struct ColumnSearch
{
	Scan *scan;
	AttrNumber column;
} ColumnSearch;

static bool
is_column(Node *node, const ColumnSearch *search)
{
	Var *var = (Var *) node;

	check_stack_depth();
	if (IsA(node, RelabelType))
		return is_column((Node *) ((RelabelType *) node)->arg, search);
	if (!IsA(node, Var))
		return false;
	if (IsA(search->scan, IndexOnlyScan) && var->varno == INDEX_VAR)
	{
		List *columns = ((IndexOnlyScan *) search->scan)->indextlist;

		return is_column((Node *) list_nth_node(TargetEntry, columns, var->varattno - 1)->expr,
						 search);
	}
	return var->varno == search->scan->scanrelid && var->varattno == search->column;
}

static bool
uses_column(Node *node, ColumnSearch *search)
{
	CHECK_FOR_INTERRUPTS();
	return node && (is_column(node, search) || expression_tree_walker(node, uses_column, search));
}

/* NULL unless the condition compares the column, or an expression of it, with no other. */
static Comparison *
as_comparison(Node *condition, ColumnSearch *search)
{
	Comparison *comparison;
	List *args = NIL;
	Oid opno = InvalidOid;
	const char *name;
	bool turned;

	if (IsA(condition, OpExpr))
	{
		args = ((OpExpr *) condition)->args;
		opno = ((OpExpr *) condition)->opno;
	}
	else if (IsA(condition, ScalarArrayOpExpr))
		args = ((ScalarArrayOpExpr *) condition)->args;
	if (list_length(args) != 2)
		return NULL;

	turned = !uses_column(linitial(args), search);
	if (!uses_column(list_nth(args, turned), search) || contain_var_clause(list_nth(args, !turned)))
		return NULL;
	if (turned && OidIsValid(opno))
		opno = get_commutator(opno);
	name = get_opname(opno); /* nothing locks an operator, so it may be gone */
	comparison = palloc(sizeof(Comparison));
	*comparison = (Comparison){list_nth(args, turned), name ? name : "", list_nth(args, !turned),
							   condition_location(condition)};
	return comparison;
}

/* NULL unless the node is a constant, perhaps under a cast. */
static Const *
as_constant(Node *node)
{
	node = strip_implicit_coercions(node);
	return IsA(node, Const) && !((Const *) node)->constisnull ? (Const *) node : NULL;
}

/* NULL unless the node is a constant of one of the server's own types. */
static char *
constant_text(Node *node)
{
	const Const *constant = as_constant(node);
	Oid output;
	bool is_varlena;

	if (!constant || constant->consttype >= FirstGenbkiObjectId)
		return NULL;
	getTypeOutputInfo(constant->consttype, &output, &is_varlena);
	return OidOutputFunctionCall(output, constant->constvalue);
}

static bool
is_bare_column(Node *node)
{
	return IsA(strip_implicit_coercions(node), Var);
}

/* The unit, as in date_trunc('month', column), if one of the functions is called; else NULL. */
static const TimeUnit *
unit_of(Node *operand, const char *const *functions)
{
	FuncExpr *call = (FuncExpr *) operand;
	const char *name;

	if (!IsA(operand, FuncExpr) || list_length(call->args) != 2 ||
		!is_bare_column(lsecond(call->args)) || call->funcid >= FirstGenbkiObjectId ||
		!name_is_listed(get_func_name(call->funcid), functions))
		return NULL;
	name = constant_text(linitial(call->args));
	return name ? time_unit(name) : NULL;
}

/* The whole number up to "highest" that extract(unit FROM column) is compared with; else 0. */
static int
extracted_value(const Comparison *comparison, const char *unit, int highest)
{
	static const char *const extractors[] = {"extract", "date_part", NULL};
	char *text;
	char *rest;
	unsigned long number;

	if (unit_of(comparison->operand, extractors) != time_unit(unit) ||
		!(text = constant_text(comparison->value)))
		return 0;
	number = strtoul(text, &rest, 10);
	return number <= highest && !*rest ? (int) number : 0;
}

static Timestamp
midnight_of(int year, int month, int day)
{
	return USECS_PER_DAY * (date2j(year, month, day) - POSTGRES_EPOCH_JDATE);
}

/*
 * The period that "extract(year FROM column) = 2024" means, with or without the
 * like for the month, and then for the day.  False for any other comparisons.
 */
static bool
extracted_period(List *comparisons, Period *period)
{
	static const char *const units[] = {"year", "month", "day"};
	static const int highest[] = {MAX_YEAR, 12, 31};
	int depth = list_length(comparisons);
	int parts[3] = {0};
	ListCell *cell;

	if (depth == 0 || depth > lengthof(parts))
		return false;
	foreach(cell, comparisons)
	{
		const Comparison *comparison = lfirst(cell);

		if (strcmp(comparison->operator, "=") != 0)
			return false;
		for (int i = 0; i < lengthof(units); i++)
			if (parts[i] == 0)
				parts[i] = extracted_value(comparison, units[i], highest[i]);
	}
	for (int i = 0; i < depth; i++)
		if (parts[i] == 0)
			return false;
	if (parts[2] > day_tab[isleap(parts[0])][Max(parts[1], 1) - 1])
		return false;

	period->start = midnight_of(parts[0], Max(parts[1], 1), Max(parts[2], 1));
	period->end = add_units(period->start, 1, time_unit(units[depth - 1]));
	return true;
}

/* The unit of which the operand gives the start, for the column's value; else NULL. */
static const TimeUnit *
truncation_of(Node *operand)
{
	static const char *const truncators[] = {"date_trunc", NULL};
	FuncExpr *call = (FuncExpr *) operand;

	if (IsA(call, FuncExpr) &&
		(call->funcid == F_DATE_TIMESTAMP || call->funcid == F_DATE_TIMESTAMPTZ) &&
		is_bare_column(linitial(call->args)))
		return time_unit("day");
	return unit_of(operand, truncators);
}

static bool
compared_moment(const Comparison *comparison, Timestamp *moment)
{
	const Const *value = as_constant(comparison->value);
	Oid type = value ? getBaseType(value->consttype) : InvalidOid;

	return value && moment_of(value->constvalue, type, moment) &&
		   !(type == TIMESTAMPTZOID && is_ambiguous(*moment));
}

/* Narrows the period by a comparison of the column, cut to "unit" if that is not NULL. */
static bool
narrow_period(Period *period, const char *operator, Timestamp moment, const TimeUnit *unit)
{
	Timestamp equal; /* from here on, the operand is not less than the moment */
	Timestamp above; /* and from here on it is greater */
	Period selected;

	equal = unit ? round_up(moment, unit) : moment;
	above = unit ? round_up(moment + 1, unit) : moment + 1;

	if (strcmp(operator, "=") == 0 && equal < above)
		selected = (Period){equal, above};
	else if (strcmp(operator, ">=") == 0 || strcmp(operator, ">") == 0)
		selected = (Period){operator[1] ? equal : above, DT_NOEND};
	else if (strcmp(operator, "<=") == 0 || strcmp(operator, "<") == 0)
		selected = (Period){DT_NOBEGIN, operator[1] ? above : equal };
	else
		return false;
	*period = overlap_of(*period, selected);
	return true;
}

/* The period that selects the same rows as comparisons of casts or functions, or ALL_TIME. */
static Period
equivalent_period(List *comparisons)
{
	Period period = ALL_TIME;
	ListCell *cell;

	if (extracted_period(comparisons, &period))
		return period;
	foreach(cell, comparisons)
	{
		const Comparison *comparison = lfirst(cell);
		const TimeUnit *unit = truncation_of(comparison->operand);
		int year = extracted_value(comparison, "year", MAX_YEAR);
		Timestamp moment;

		CHECK_FOR_INTERRUPTS();
		if (year > 0)
		{
			unit = time_unit("year");
			moment = midnight_of(year, 1, 1);
		}
		else if (!unit || !compared_moment(comparison, &moment))
			return ALL_TIME;
		if (!narrow_period(&period, comparison->operator, moment, unit))
			return ALL_TIME;
	}
	return period;
}

/* With bounds that mean the same as literals of the type, or else ALL_TIME. */
static Period
period_for_type(Period period, Oid type)
{
	const TimeUnit *day = time_unit("day");

	if (type == DATEOID)
		return (Period){round_up(period.start, day), round_up(period.end, day)};
	if (type == TIMESTAMPTZOID && (is_ambiguous(period.start) || is_ambiguous(period.end)))
		return ALL_TIME;
	return period;
}

/* For IS NULL, and for what the planner has made of a boolean's "= true" or "= false". */
static bool
tests_column(Node *condition, const ColumnSearch *search)
{
	if (is_notclause(condition))
		condition = (Node *) get_notclausearg(condition);
	else if (IsA(condition, BooleanTest))
		condition = (Node *) ((BooleanTest *) condition)->arg;
	else if (IsA(condition, NullTest) && ((NullTest *) condition)->nulltesttype == IS_NULL)
		condition = (Node *) ((NullTest *) condition)->arg;
	return is_column(condition, search);
}

static ColumnUse
use_in(Node *condition, const Comparison *comparison, const ColumnSearch *search,
	   Bitmapset *written)
{
	if (!expression_is_written(condition, written))
		return USE_NONE;
	if (is_column(comparison->operand, search))
		return USE_BARE;
	return expression_is_written(comparison->operand, written) ? USE_WRAPPED : USE_COMPUTED;
}

ScanFilter
find_scan_filter(Scan *scan, AttrNumber column, Oid type, Bitmapset *written, bool evaluate)
{
	ColumnSearch search = {scan, column};
	ScanFilter filter = {.period = ALL_TIME};
	List *wrapped = NIL;
	List *wrapped_in_view = NIL;
	ListCell *cell;

	type = getBaseType(type);
	foreach(cell, list_concat_copy(own_conditions(&scan->plan), scan->plan.qual))
	{
		Node *condition = lfirst(cell);
		Comparison *comparison = as_comparison(condition, &search);
		ColumnUse use;

		filter.is_scattered |= is_orclause(condition) && uses_column(condition, &search);
		filter.is_pinned |= tests_column(condition, &search);
		if (!comparison)
			continue;
		if (evaluate)
			comparison->value = estimated_value(comparison->value, NULL);
		use = use_in(condition, comparison, &search, written);
		filter.use = Max(filter.use, use);

		if (is_column(comparison->operand, &search))
		{
			Timestamp moment;

			filter.is_scattered |= !IsA(condition, OpExpr);

			/* A parameter may take another value for each row of a join. */
			if (strcmp(comparison->operator, "=") == 0 &&
				!pull_paramids((Expr *) comparison->value))
				filter.is_pinned = true;
			else if (!as_constant(comparison->value))
				filter.is_vague = true;
			else if (compared_moment(comparison, &moment))
				(void) narrow_period(&filter.period, comparison->operator, moment,
									 type == DATEOID ? time_unit("day") : NULL);
		}
		else if (use == USE_NONE)
			wrapped_in_view = lappend(wrapped_in_view, comparison);
		else
		{
			wrapped = lappend(wrapped, comparison);
			if (comparison->location >= 0)
				filter.replaced = lappend_int(filter.replaced, comparison->location);
		}
	}

	filter.equivalent = period_for_type(equivalent_period(wrapped), type);
	filter.is_vague |= wrapped && is_all_time(filter.equivalent);
	filter.period = overlap_of(overlap_of(filter.period, filter.equivalent),
							   equivalent_period(wrapped_in_view));
	if (filter.use == USE_BARE)
		filter.replaced = NIL;
	return filter;
}
