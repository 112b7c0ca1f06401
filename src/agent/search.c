/*
 * search.c
 *		guard.search(): the allowed relations and columns that best match some words.
 *
 * It reads only catalogs, so it never waits for a relation's lock.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "agent/agent.h"
#include "agent/ranking.h"
#include "agent/relation_text.h"
#include "base/compat.h"

#define MAX_RELATIONS 10
#define MAX_COLUMNS 6
#define MAX_COMMENT_BYTES 200
#define MAX_ANSWER_BYTES 6000

/* Enough for the lines that end an answer. */
#define CLOSING_BYTES 300

static void
append_found(StringInfo text, const Found *found)
{
	int more = list_length(found->columns) - MAX_COLUMNS;

	append_heading(text, found->relation, MAX_COMMENT_BYTES);
	for (int i = 0; i < Min(list_length(found->columns), MAX_COLUMNS); i++)
		append_brief_column(text, found->relation->relid, list_nth(found->columns, i),
							MAX_COMMENT_BYTES);
	if (more > 0)
		appendStringInfo(text, "  and %d more matching column%s\n", more, more == 1 ? "" : "s");
}

static void
append_ranking(StringInfo text, Ranking ranking, int room)
{
	int shown = 0;

	for (; shown < list_length(ranking.best); shown++)
	{
		int start = text->len;

		append_found(text, list_nth(ranking.best, shown));
		if (text->len > room && shown > 0)
		{
			text->len = start;
			break;
		}
	}
	appendStringInfoChar(text, '\n');
	if (ranking.count > MAX_COUNTED)
		appendStringInfo(text, "These are the best %d of over %d relations that match. ", shown,
						 MAX_COUNTED);
	else if (ranking.count > shown)
		appendStringInfo(text, "These are the best %d of %d relations that match. ", shown,
						 ranking.count);
	appendStringInfoString(text, "Only matching columns are shown. For the rest, send "
								 "SELECT guard.describe('name, other_name').\n");
}

/* guard.search(words) returns text */
SQL_FUNCTION(guard_search);
Datum
guard_search(PG_FUNCTION_ARGS)
{
	const Subject *subject = subject_of_call(NULL);
	Policy *policy = policy_for(subject);
	const text *words = PG_ARGISNULL(0) ? cstring_to_text("") : PG_GETARG_TEXT_PP(0);
	Terms *terms = parse_terms(VARDATA_ANY(words), (int) VARSIZE_ANY_EXHDR(words));
	int room = subject->limits.max_result_bytes;
	Ranking ranking;
	StringInfoData text;

	require_describe_privilege(fcinfo);
	if (room == NO_LIMIT || room > MAX_ANSWER_BYTES)
		room = MAX_ANSWER_BYTES;

	initStringInfo(&text);
	if (!relations_by_rules(policy))
		appendStringInfoString(&text, "No relation is allowed.\n");
	else if (terms->count == 0)
		appendStringInfoString(&text, "Give some words to look for, as in "
									  "SELECT guard.search('customer city').\n");
	else if ((ranking = rank_relations(policy, terms, MAX_RELATIONS)).best != NIL)
		append_ranking(&text, ranking, room - CLOSING_BYTES);
	else
		appendStringInfoString(
			&text, "No allowed relation or column matches. Only names and comments are searched, "
				   "not the rows. Try other words, in the language of the names, or send "
				   "SELECT guard.describe() to see the relations.\n");
	if (terms->is_cut)
		appendStringInfo(&text, "Only the first %d words were looked for.\n", terms->count);
	PG_RETURN_TEXT_P(cstring_to_text_with_len(text.data, text.len));
}
