/*
 * scans.c
 *		Words the filter that would make a plan read less.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "advice/fitting.h"
#include "advice/scans.h"
#include "advice/spread.h"
#include "base/date_type.h"
#include "policy/statistics.h"

/* Each column that is tried has the query planned again, a date up to eight times. */
#define MAX_COLUMNS_TRIED 6

/* A column to filter on, and what is known of doing so. */
typedef struct Candidate
{
	const Narrowing *column;
	ScanFilter filter;
	bool lacks_leader; /* the first column of its index is not held to a value */
	Outcome outcome;
	const char *example; /* ends the fix; may be empty */
} Candidate;

/* The column's dates, if the role may know them. */
static bool
find_dates(const Refused *refused, const TableScans *scans, const Narrowing *column,
		   DateRange *dates)
{
	/* Another view in the query may scan children of the table that this one does not show. */
	if (column->relid != scans->table && !equal(scans->parts, list_make1_oid(scans->table)) &&
		OidIsValid(named_relation_over(scans->table,
									   list_delete_oid(list_copy(refused->named), column->relid))))
		return false;
	return sampled_date_range(visible_statistics(refused->policy, column->relid),
							  get_attnum(column->relid, column->column), dates);
}

static const char *
describe_dates(const DateRange *dates)
{
	Timestamp first;
	Timestamp last;

	if (!moment_of(DateADTGetDatum(dates->first), DATEOID, &first) ||
		!moment_of(DateADTGetDatum(dates->last), DATEOID, &last))
		return "";
	return psprintf(" (the data runs from about %s to %s)", moment_text(first), moment_text(last));
}

static void
try_dates(const Refused *refused, const TableScans *scans, Candidate *candidate,
		  const Trials *trials)
{
	const Narrowing *column = candidate->column;
	const ScanFilter *filter = &candidate->filter;
	bool has_equivalent = filter->use != USE_BARE && !is_all_time(filter->equivalent);
	const char *name = quote_identifier(column->column);
	const char *length = "";
	DateRange dates;
	bool shows_dates;
	Fit fit;

	if (has_equivalent)
	{
		candidate->outcome = try_period(trials, column, filter->equivalent, filter->replaced);
		candidate->example =
			psprintf(", as in WHERE %s", period_condition(name, filter->equivalent));
		if (candidate->outcome != OUTCOME_TOO_COSTLY)
			return;
	}

	fit = fit_period(trials, scans->parts, column, filter);
	shows_dates = find_dates(refused, scans, column, &dates);
	if (fit.outcome != OUTCOME_FITS || !shows_dates || filter->is_vague)
		fit.example = ALL_TIME;

	/* Beneath a UNION, only this table's busiest period has been tried. */
	if (fit.outcome == OUTCOME_FITS && fit.is_general && !column->is_merged)
		length = psprintf("; a period of %s fits", fit.length);
	else if (!is_all_time(fit.example))
		length = "; no busy period fits, but a quiet one does";

	candidate->outcome = fit.outcome;
	candidate->example = psprintf(
		"%s%s%s, as in WHERE %s", has_equivalent ? ", and read a shorter period" : "",
		shows_dates ? describe_dates(&dates) : "", length, period_condition(name, fit.example));
}

/* An index on an array, a range, a jsonb or the like is for operators other than "=". */
static bool
is_found_by_equality(Oid type)
{
	TYPCATEGORY category = TypeCategory(type);

	return category != TYPCATEGORY_ARRAY && category != TYPCATEGORY_RANGE &&
		   (category != TYPCATEGORY_USER || getBaseType(type) == UUIDOID);
}

static void
try_candidate(const Refused *refused, const TableScans *scans, Candidate *candidate)
{
	const Narrowing *column = candidate->column;
	bool is_repeated = is_read_repeatedly(refused->trials, column->relid);

	/* A trial gives each use the same filter, but these may ask for periods of their own. */
	bool may_differ = is_repeated && candidate->filter.use != USE_NONE;
	const Trials *trials = may_differ ? NULL : refused->trials;

	candidate->example = "";

	/* A trial would contradict the filter that is there, and so cost nothing. */
	if (candidate->filter.is_pinned)
		candidate->outcome = OUTCOME_TOO_COSTLY;
	else if (is_date_type(column->type))
		try_dates(refused, scans, candidate, trials);
	else if (trials && is_found_by_equality(column->type))
		candidate->outcome = try_value(trials, column, typical_value(scans->parts, column),
									   candidate->filter.replaced);

	/* The agent would take its LIKE '%x' or its <> for the filter that is asked for. */
	if (candidate->filter.use == USE_BARE && !is_date_type(column->type) &&
		candidate->outcome == OUTCOME_FITS)
		candidate->example = " with =";
	if (is_repeated)
		candidate->example =
			psprintf(" wherever the query reads it%s%s",
					 may_differ ? ", each time with its own values" : "", candidate->example);
}

/* Whether the query's own filter on the column is what went wrong. */
static bool
is_to_blame(const Candidate *candidate)
{
	return candidate->filter.use != USE_NONE &&
		   (candidate->filter.use != USE_BARE || is_date_type(candidate->column->type));
}

static ScanFilter
filter_on(const Refused *refused, const TableScans *scans, const char *stored)
{
	AttrNumber number = get_attnum(scans->biggest_relid, stored);

	return find_scan_filter(scans->biggest, number, get_atttype(scans->biggest_relid, number),
							refused->written, refused->trials != NULL);
}

/* A Candidate for each of the Narrowings, with those that are to blame first. */
static List *
candidates_among(const Refused *refused, const TableScans *scans, List *columns)
{
	List *blamed = NIL;
	List *others = NIL;
	ListCell *cell;

	foreach(cell, columns)
	{
		const Narrowing *column = lfirst(cell);
		Candidate *candidate = palloc(sizeof(Candidate));

		*candidate =
			(Candidate){column, filter_on(refused, scans, column->stored),
						column->leader && !filter_on(refused, scans, column->leader).is_pinned};
		if (is_to_blame(candidate))
			blamed = lappend(blamed, candidate);
		else
			others = lappend(others, candidate);
	}
	return list_truncate(list_concat(blamed, others), MAX_COLUMNS_TRIED);
}

/* The first that fits or, where that cannot be tried, is likely to help; NULL if none. */
static const Candidate *
choose_candidate(const Refused *refused, const TableScans *scans, List *candidates)
{
	ListCell *cell;

	foreach(cell, candidates)
	{
		Candidate *candidate = lfirst(cell);

		try_candidate(refused, scans, candidate);
		if (candidate->outcome == OUTCOME_FITS ||
			(candidate->outcome == OUTCOME_UNTRIED &&
			 ((!candidate->column->is_fenced && !candidate->lacks_leader) ||
			  is_to_blame(candidate))))
			return candidate;
	}
	return NULL;
}

static const char *
column_phrase(const Narrowing *column)
{
	return psprintf("%s%scolumn %s", column->purpose ? column->purpose : "",
					column->purpose ? " " : "", quote_identifier(column->column));
}

const char *
filter_for_view(const Refused *refused, const TableScans *scans, Oid view)
{
	List *columns = filterable_columns(refused->policy, scans->table, view);
	const Candidate *chosen =
		choose_candidate(refused, scans, candidates_among(refused, scans, columns));

	if (!chosen)
		return NULL;
	if (is_date_type(chosen->column->type))
		return psprintf("filter the view on its %s%s", column_phrase(chosen->column),
						chosen->example);
	return psprintf("filter the view on its %s%s, as in WHERE %s = value",
					column_phrase(chosen->column), chosen->example,
					quote_identifier(chosen->column->column));
}

/* How the bare column is to be compared, where a filter has it inside an expression. */
static const char *
manner_of_comparison(const Candidate *candidate)
{
	if (!is_all_time(candidate->filter.equivalent))
		return "with a range";

	/* No range stands for a day of the week, and 'ana' is not the value that lower() made it. */
	return is_date_type(candidate->column->type)
			   ? "with a range, and keep that filter unless the range selects the same rows"
			   : "with values that select the same rows";
}

static PlanAdvice
advise_filter(const Candidate *candidate)
{
	const Narrowing *column = candidate->column;
	const char *name = relation_display_name(column->relid);
	const char *manner = manner_of_comparison(candidate);

	switch (is_to_blame(candidate) ? candidate->filter.use : USE_NONE)
	{
		case USE_WRAPPED:
			return (PlanAdvice){
				name,
				psprintf(", because the filter on %s wraps the %s in a cast or "
						 "function, so every row is read",
						 name, column_phrase(column)),
				psprintf("compare the bare column %s%s", manner, candidate->example)};
		case USE_COMPUTED:
			return (PlanAdvice){
				name,
				psprintf(", because the filter on %s is on a computed column, so every row is read",
						 name),
				psprintf("compare its %s %s%s", column_phrase(column), manner, candidate->example)};
		case USE_BARE:
			return (PlanAdvice){
				name, psprintf(", because the period that it reads from %s is too long", name),
				psprintf("narrow the range of %s, with both a start and an end%s",
						 quote_identifier(column->column), candidate->example)};
		case USE_NONE:
			break;
	}
	return (PlanAdvice){name, psprintf(", because it reads too much of %s", name),
						psprintf("filter on its %s%s", column_phrase(column), candidate->example)};
}

/* A fix that filters on two columns of one index, neither of which is held to a value; or NULL. */
static const char *
filter_on_pair(List *candidates)
{
	ListCell *a;
	ListCell *b;

	foreach(a, candidates)
		foreach(b, candidates)
		{
			const Candidate *first = lfirst(a);
			const Candidate *later = lfirst(b);

			if (later->lacks_leader && strcmp(later->column->leader, first->column->stored) == 0 &&
				!later->column->is_fenced && !later->filter.is_pinned)
				return psprintf(
					"hold %s to one value and filter on the bare column %s, which follows it in an index",
					quote_identifier(first->column->column),
					quote_identifier(later->column->column));
		}
	return NULL;
}

/* For when a filter on each of the Candidates has been tried, and was not enough. */
static const char *
advise_beyond(const Refused *refused, List *tables, List *candidates)
{
	const Narrowing *tried = ((Candidate *) linitial(candidates))->column;
	const char *pair = filter_on_pair(candidates);
	const TableScans *next = list_length(tables) > 1 ? lsecond(tables) : NULL;
	Oid through = next ? named_relation_over(next->table, refused->named) : InvalidOid;
	List *columns =
		OidIsValid(through) ? narrowing_columns(refused->policy, next->table, through) : NIL;
	const char *other_way =
		"cut down the rest of the query too, use a smaller or summary relation, or tell the user that it is too costly";

	if (columns && !((Narrowing *) linitial(columns))->is_fenced &&
		next->cost > ((TableScans *) linitial(tables))->cost / 10)
		other_way = psprintf("filter both on that and on the %s of %s",
							 column_phrase(linitial(columns)), relation_display_name(through));
	else if (pair)
		other_way = pair;
	return psprintf("no filter on its %s is enough by itself, so %s", column_phrase(tried),
					other_way);
}

PlanAdvice
advise_on_scans(const Refused *refused, List *tables, Cost notable)
{
	const TableScans *scans = tables ? linitial(tables) : NULL;
	Oid through = scans && scans->cost >= notable
					  ? named_relation_over(scans->table, refused->named)
					  : InvalidOid;
	PlanAdvice advice;
	List *candidates;
	const Candidate *chosen;

	if (!OidIsValid(through))
		return GENERAL_PLAN_ADVICE;

	candidates =
		candidates_among(refused, scans, narrowing_columns(refused->policy, scans->table, through));
	chosen = choose_candidate(refused, scans, candidates);
	if (chosen)
		return advise_filter(chosen);

	chosen = candidates ? linitial(candidates) : NULL;
	advice.object = relation_display_name(through);
	advice.cause = psprintf(", because it reads too much of %s", advice.object);
	if (chosen && chosen->outcome == OUTCOME_TOO_COSTLY)
		advice.fix = advise_beyond(refused, tables, candidates);
	else
		advice.fix =
			"no plain index can narrow that scan, so use a smaller or summary relation, or take "
			"a few rows without sorting or aggregating";
	return advice;
}
