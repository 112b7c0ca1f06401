/*
 * filter.c
 *		The rule filter_required.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "advice/period.h"
#include "advice/wording.h"
#include "base/date_type.h"
#include "check/check.h"
#include "filters/missing.h"
#include "policy/statistics.h"

/* What follows the column's name in a filter that would do. */
static const char *
example_comparison(Oid type)
{
	List *labels;

	type = getBaseType(type);
	switch (TypeCategory(type))
	{
		case TYPCATEGORY_NUMERIC:
			return "= 123";
		case TYPCATEGORY_BOOLEAN:
			return "= true";
		case TYPCATEGORY_ARRAY:
			return "&& '{...}'";
		case TYPCATEGORY_RANGE:
			return "&& '[from,to)'";
		case TYPCATEGORY_ENUM:
			if ((labels = enum_literals(type)) != NIL)
				return psprintf("= %s", (char *) linitial(labels));
			break;
		default:
			break;
	}
	return "= '...'";
}

/* The last week that has rows, if the role may know which that is. */
static const char *
example_period(Policy *policy, Oid relid, AttrNumber column, const char *name)
{
	const TimeUnit *day = time_unit("day");
	DateRange dates;
	Timestamp last;

	if (!sampled_date_range(visible_statistics(policy, relid), column, &dates))
		return period_condition(name, ALL_TIME);
	if (dates.last >= GetSQLCurrentDate() - 7)
		return psprintf("%s >= current_date - 7", name);
	if (!moment_of(DateADTGetDatum(dates.last), DATEOID, &last))
		return period_condition(name, ALL_TIME);
	return period_condition(name, (Period){add_units(last, -6, day), add_units(last, 1, day)});
}

static const char *
advise_filter(Policy *policy, const RequiredFilter *filter)
{
	const RangeTblEntry *entry = filter->entry;
	const char *name = get_rte_attribute_name(unconstify(RangeTblEntry *, entry), filter->column);
	Oid type = get_atttype(entry->relid, filter->column);

	if (list_member_int(relation_verdict(policy, entry->relid)->denied_columns, filter->column))
		return "that column is not allowed either, so use another relation";
	name = quote_qualified_identifier(entry->alias ? entry->alias->aliasname : NULL, name);
	return psprintf("wherever the query reads it, compare the bare column with values by =, <, >, "
					"BETWEEN or IN, in every branch of an OR, as in WHERE %s",
					is_date_type(type) ? example_period(policy, entry->relid, filter->column, name)
									   : psprintf("%s %s", name, example_comparison(type)));
}

static List *
filter_columns_of(Oid relid, void *policy)
{
	const RelationVerdict *verdict = relation_verdict(policy, relid);

	return verdict->access == RELATION_FORBIDDEN ? NIL : verdict->filter_columns;
}

void
check_filters(Check *check, Query *query)
{
	Policy *policy = policy_of(check);
	ListCell *cell;

	foreach(cell, missing_filters(query, filter_columns_of, policy))
	{
		const RequiredFilter *filter = lfirst(cell);
		Oid relid = filter->entry->relid;

		if (column_problem_is_new(check, PROBLEM_FILTER_REQUIRED, relid, filter->column))
			add_problem(&check->problems, PROBLEM_FILTER_REQUIRED,
						column_display_name(relid, filter->column), -1,
						psprintf("%s %s needs a filter on %s", relation_noun(relid),
								 relation_display_name(relid),
								 quote_identifier(get_attname(relid, filter->column, false))),
						advise_filter(policy, filter))
				->relid = relid;
	}
}
