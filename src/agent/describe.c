/*
 * describe.c
 *		guard.describe(): the allowed schema and the rules, for a prompt.
 *
 * It reads only catalogs, so it never waits for a relation's lock.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "advice/offer.h"
#include "advice/wording.h"
#include "agent/agent.h"
#include "agent/pattern.h"
#include "agent/relation_text.h"
#include "agent/signatures.h"
#include "base/compat.h"
#include "check/check.h"
#include "session/mode.h"

/* Past the first size only the relations' names are listed, and past the second only schemas. */
#define MAX_DETAILED_BYTES (200 * 1024)
#define MAX_LISTED_BYTES (400 * 1024)

/* Past this size, an answer begins by saying how to get a shorter one. */
#define LONG_ANSWER_BYTES (32 * 1024)

#define MAX_SIGNATURES_BYTES 8000

/* What an answer that did not fit lacks, by the detail that it has. */
static const char *const left_out[] = {[DETAIL_COLUMNS] =
										   "NOT NULL, CHECK lists, row counts and sample values",
									   [DETAIL_CONSTRAINTS] = "Sample values"};

/* Goes at the end of a sentence.  There is no search until the extension is updated. */
static const char *
offer_of_search(FunctionCallInfo fcinfo)
{
	return OidIsValid(sibling_function(fcinfo, "search"))
			   ? ", or look for words in names and comments with SELECT guard.search('some words')"
			   : "";
}

/* A line for each schema, with its number of relations.  The list must be sorted by schema. */
static void
append_schema_counts(StringInfo text, List *relations, int room)
{
	int count = 0;

	for (int i = 0; i < list_length(relations) && text->len < room; i++)
	{
		const AllowedRelation *relation = list_nth(relations, i);
		const AllowedRelation *next =
			i + 1 < list_length(relations) ? list_nth(relations, i + 1) : NULL;

		count++;
		if (next && strcmp(next->schema, relation->schema) == 0)
			continue;
		appendStringInfo(text, "%s.* (%d)\n", quote_identifier(relation->schema), count);
		count = 0;
	}
}

/*
 * Lists every relation's name or, if they do not fit, the schemas.  A list that was cut
 * short would hide the later schemas altogether.
 */
static void
append_overview(StringInfo text, List *relations, int room, const char *way_on)
{
	int start;
	int listed = 0;

	appendStringInfo(text, "%d relations are too many to show with their columns. For those, %s.\n",
					 list_length(relations), way_on);
	start = text->len;
	for (; listed < list_length(relations) && text->len < room; listed++)
		appendStringInfo(text, "%s\n", allowed_name(list_nth(relations, listed)));
	if (listed < list_length(relations))
	{
		text->len = start;
		appendStringInfoString(text, "Their schemas, with the number in each:\n");
		append_schema_counts(text, relations, room);
	}
}

/* The relations in that detail, or NULL if they are several and take more than "room". */
static char *
detailed_text(Policy *policy, List *relations, Detail detail, int room)
{
	StringInfoData text;
	ListCell *cell;

	initStringInfo(&text);
	foreach(cell, relations)
	{
		CHECK_FOR_INTERRUPTS();
		append_relation(&text, policy, lfirst(cell), detail);
		if (text.len > room && list_length(relations) > 1)
			return NULL;
	}
	return text.data;
}

/* In as much of the wanted detail as fits, and with a first line that says what does not. */
static void
append_relations(StringInfo text, Policy *policy, List *relations, Detail wanted, int room,
				 const char *search)
{
	const char *way_on = psprintf(
		"send SELECT guard.describe('name, other_name'), where * in a name matches anything%s",
		search);
	int detailed_room = Min(room - text->len, MAX_DETAILED_BYTES);
	Detail detail = DETAIL_COLUMNS;
	char *best = NULL;

	for (Detail next = DETAIL_COLUMNS; next <= wanted; next++)
	{
		char *fuller = detailed_text(policy, relations, next, detailed_room);

		if (!fuller)
			break;
		best = fuller;
		detail = next;
	}

	if (!best)
	{
		append_overview(text, relations, room, way_on);
		return;
	}
	if (detail < wanted)
		appendStringInfo(text, "%s are left out, as %d relations are too many. For those, %s.\n",
						 left_out[detail], list_length(relations), way_on);
	else if (strlen(best) > LONG_ANSWER_BYTES && list_length(relations) > 1)
		appendStringInfo(text, "All %d relations follow. For fewer, %s.\n", list_length(relations),
						 way_on);
	appendStringInfoString(text, best);
}

/* The bytes that the relations may fill without guard.max_result_size refusing the answer. */
static int
room_for_relations(const Limits *limits, int rules_bytes)
{
	/* The room is tested before each line is added, so leave some for one more and a note. */
	int reserve = rules_bytes + 6 * NAMEDATALEN;

	if (limits->max_result_bytes == NO_LIMIT)
		return MAX_LISTED_BYTES;
	return Min(limits->max_result_bytes - reserve, MAX_LISTED_BYTES);
}

static void
append_rules(StringInfo text, Policy *policy, const Limits *limits)
{
	List *functions = vouched_function_names(policy);

	appendStringInfoString(
		text, "\nRules:\n"
			  "- Send one PostgreSQL SELECT at a time. Nothing can be changed.\n"
			  "- Use only the allowed relations, with their schema and quotes as shown.\n");
	if (limits->max_rows != NO_LIMIT)
		appendStringInfo(
			text, "- A query may return at most %d rows, so prefer to aggregate or filter.\n",
			limits->max_rows);
	if (limits->require_limit == REQUIRE_LIMIT_ON)
		appendStringInfoString(
			text, "- End every query with a LIMIT, unless it is a single aggregate.\n");
	else if (limits->require_limit == REQUIRE_LIMIT_AUTO && limits->max_rows != NO_LIMIT)
		appendStringInfoString(text, "- A query that could return more needs a LIMIT.\n");
	if (limits->max_cost != NO_LIMIT)
		appendStringInfo(
			text,
			"- The estimated cost may not pass %.15g. Filter a big table on an indexed or "
			"partitioning column, with no cast or function round it.\n",
			limits->max_cost);
	if (limits->timeout_ms > 0)
		appendStringInfo(text, "- A query may run for %s.\n",
						 format_quantity(limits->timeout_ms, GUC_UNIT_MS));
	appendStringInfo(text, "- Built-in functions that only compute are allowed%s%s.\n",
					 functions ? ", and so are " : "", join_words(functions, "and", 2000));
}

/* Sample values are data, which a block or a spent quota must stop as it stops a query. */
static bool
is_cut_off(const Subject *subject)
{
	return mode_of(subject) == MODE_BLOCK || (guard_preloaded && subject->held.refuses &&
											  subject->quotas.any && spent_quotas(subject) != NIL);
}

static Datum
describe(FunctionCallInfo fcinfo, List *patterns, bool sample_values)
{
	const Subject *subject = subject_of_call(NULL);
	Policy *policy = policy_for(subject);
	const char *search = offer_of_search(fcinfo);
	List *relations;
	List *unmatched = NIL;
	StringInfoData text;
	StringInfoData ending;

	require_describe_privilege(fcinfo);
	initStringInfo(&ending);
	append_signatures(&ending, policy, patterns,
					  Min(room_for_relations(&subject->limits, 0) / 4, MAX_SIGNATURES_BYTES));
	append_rules(&ending, policy, &subject->limits);

	initStringInfo(&text);
	relations =
		patterns ? relations_matching(policy, patterns, &unmatched) : allowed_relations(policy);
	if (relations && unmatched)
		appendStringInfo(&text, "No allowed relation matches %s.\n",
						 join_words(unmatched, "or", 300));

	if (relations && sample_values && is_cut_off(subject))
	{
		appendStringInfoString(&text, "Sample values are left out, as no query may run for now.\n");
		sample_values = false;
	}

	if (relations)
		append_relations(&text, policy, relations,
						 sample_values ? DETAIL_VALUES : DETAIL_CONSTRAINTS,
						 room_for_relations(&subject->limits, ending.len), search);
	else if (patterns)
		appendStringInfo(&text,
						 "No allowed relation matches.\nGive a part of a name, or no pattern%s.\n",
						 search);
	else
		appendStringInfoString(&text, "No relation is allowed.\n");
	appendStringInfoString(&text, ending.data);
	return PointerGetDatum(cstring_to_text_with_len(text.data, text.len));
}

static bool
is_true(FunctionCallInfo fcinfo, int argument)
{
	return argument < PG_NARGS() && !PG_ARGISNULL(argument) && PG_GETARG_BOOL(argument);
}

/* guard.describe(pattern text [, sample_values]) returns text */
SQL_FUNCTION(guard_describe);
Datum
guard_describe(PG_FUNCTION_ARGS)
{
	const char *list = PG_ARGISNULL(0) ? "" : text_to_cstring(PG_GETARG_TEXT_PP(0));

	return describe(fcinfo, parse_patterns(list, offer_of_search(fcinfo)), is_true(fcinfo, 1));
}

/* guard.describe(pattern text[], sample_values) returns text */
SQL_FUNCTION(guard_describe_list);
Datum
guard_describe_list(PG_FUNCTION_ARGS)
{
	List *patterns = PG_ARGISNULL(0)
						 ? NIL
						 : parse_pattern_array(PG_GETARG_ARRAYTYPE_P(0), offer_of_search(fcinfo));

	return describe(fcinfo, patterns, is_true(fcinfo, 1));
}

/* guard.describe(sample_values) returns text */
SQL_FUNCTION(guard_describe_all);
Datum
guard_describe_all(PG_FUNCTION_ARGS)
{
	return describe(fcinfo, NIL, is_true(fcinfo, 0));
}
