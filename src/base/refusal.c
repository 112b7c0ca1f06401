/*
 * refusal.c
 *		Words a refusal: a primary message for the model, and JSON for programs.
 */
#include "postgres.h"

#include "common/string.h"
#include "mb/pg_wchar.h"

#include "base/json.h"
#include "base/refusal.h"
#include "base/text.h"

/* Leaves room under 1,000 bytes for the prefix, the overflow note and the attempts left. */
#define MESSAGE_BUDGET 830

static const char *
problem_sentence(const Problem *problem)
{
	return problem->fix ? psprintf("%s; %s", problem->message, problem->fix) : problem->message;
}

/*
 * The length to which sentences must be cut so that all fit in the budget.
 * Short sentences leave their unused share to the long ones.
 */
static int
longest_sentence(List *sentences)
{
	int longest = MESSAGE_BUDGET;

	for (;; longest -= 10)
	{
		int total = 0;
		ListCell *cell;

		foreach(cell, sentences)
			total += strnlen(lfirst(cell), longest) + 2;
		if (total <= MESSAGE_BUDGET)
			return longest;
	}
}

static void
append_sentence(StringInfo text, const char *sentence)
{
	int start = text->len + 1;

	if (text->len == 0)
		appendStringInfo(text, "%s.", sentence);
	else
	{
		appendStringInfo(text, " %s.", sentence);
		text->data[start] = pg_ascii_toupper(text->data[start]);
	}
}

/*
 * The first problem of each rule is always spelled out.  Further ones are too
 * while there is room, then only named, then only counted.
 */
char *
refusal_message(List *problems)
{
	bool seen[NUM_PROBLEM_CODES] = {false};
	List *firsts = NIL;
	List *sentences = NIL;
	int room = MESSAGE_BUDGET;
	int longest;
	int unnamed = 0;
	StringInfoData text;
	StringInfoData names;
	const char *last_fix = "";
	const char *remark = NULL;
	ListCell *cell;

	foreach(cell, problems)
	{
		Problem *problem = lfirst(cell);

		if (seen[problem->code])
			continue;
		seen[problem->code] = true;
		firsts = lappend(firsts, problem);
		sentences = lappend(sentences, unconstify(char *, problem_sentence(problem)));
	}
	longest = longest_sentence(sentences);
	foreach(cell, sentences)
		room -= strnlen(lfirst(cell), longest) + 2;

	initStringInfo(&text);
	initStringInfo(&names);
	foreach(cell, problems)
	{
		const Problem *problem = lfirst(cell);
		const char *sentence = problem_sentence(problem);

		if (problem->remark)
			remark = problem->remark;
		if (list_member_ptr(firsts, problem))
			append_sentence(&text, shorten(sentence, longest));
		else
		{
			if (problem->fix && strcmp(problem->fix, last_fix) == 0)
				sentence = psprintf("%s either", problem->message);

			/* Keep half of the room for naming the rest. */
			if (strlen(sentence) + 2 <=
				(foreach_current_index(cell) + 3 < list_length(problems) ? room / 2 : room))
			{
				append_sentence(&text, sentence);
				room -= strlen(sentence) + 2;
			}
			else if (problem->object && strlen(problem->object) + 2 <= room)
			{
				appendStringInfo(&names, "%s%s", names.len ? ", " : "", problem->object);
				room -= strlen(problem->object) + 2;
			}
			else
				unnamed++;
		}
		last_fix = problem->fix ? problem->fix : "";
	}

	if (names.len)
		append_sentence(&text, psprintf("the same goes for %s", names.data));
	if (unnamed)
		append_sentence(&text, psprintf("DETAIL lists %d more", unnamed));
	if (remark && strlen(remark) <= room)
		append_sentence(&text, remark);
	return psprintf("guard: %s", text.data);
}

static void
append_text_field(StringInfo json, const char *name, const char *value)
{
	if (!value)
		return;
	appendStringInfo(json, ", \"%s\": ", name);
	append_json_text(json, value);
}

void
append_problems_json(StringInfo json, List *problems, const char *source)
{
	int source_length = source ? strlen(source) : 0;
	ListCell *cell;

	appendStringInfoChar(json, '[');
	foreach(cell, problems)
	{
		const Problem *problem = lfirst(cell);

		appendStringInfo(json, "%s{\"rule\": \"%s\"", foreach_current_index(cell) ? ", " : "",
						 problem_code_name(problem->code));
		append_text_field(json, "object", problem->object);
		if (source && problem->location >= 0 && problem->location <= source_length)
			append_json_number(json, "position",
							   pg_mbstrlen_with_len(source, problem->location) + 1);
		if (problem->sqlstate)
			append_text_field(json, "sqlstate", unpack_sql_state(problem->sqlstate));
		append_text_field(json, "message", problem->message);
		append_text_field(json, "fix", problem->fix);
		append_text_field(json, "remark", problem->remark);
		if (problem->has_numbers)
		{
			append_json_number(json, "limit", problem->limit);
			append_json_number(json, "actual", problem->actual);
		}
		if (problem->retry_after)
			append_json_number(json, "retry_after", problem->retry_after);
		appendStringInfoChar(json, '}');
	}
	appendStringInfoChar(json, ']');
}

void
append_retry_after(StringInfo json, List *problems)
{
	int longest = 0;
	ListCell *cell;

	foreach(cell, problems)
		longest = Max(longest, ((Problem *) lfirst(cell))->retry_after);
	if (longest)
		append_json_number(json, "retry_after", longest);
}

/* The object that goes in DETAIL. */
static char *
problems_json(List *problems, const char *source, int attempts_left)
{
	StringInfoData json;

	initStringInfo(&json);
	appendStringInfoString(&json, "{\"problems\": ");
	append_problems_json(&json, problems, source);
	append_retry_after(&json, problems);
	if (attempts_left != NOT_COUNTED)
		append_json_number(&json, "attempts_left", attempts_left);
	appendStringInfoChar(&json, '}');
	return json.data;
}

/* What follows the server's own message; empty if guard has nothing to add. */
static char *
advice_after(List *problems)
{
	Problem advice = *(Problem *) linitial(problems);
	List *rest = list_copy_tail(problems, 1);

	advice.message = advice.fix;
	advice.fix = NULL;
	if (advice.message)
		rest = lcons(&advice, rest);
	return rest ? psprintf(". %s", refusal_message(rest)) : "";
}

void
word_refusal(ErrorData *error, List *problems, const char *source, int attempts_left)
{
	int sqlstate = problems_sqlstate(problems);
	bool keeps_own_words =
		has_problem(problems, PROBLEM_INVALID_SQL) && sqlstate == ERRCODE_GUARD_REPAIR;

	if (!keeps_own_words)
	{
		error->sqlerrcode = sqlstate;
		error->message = refusal_message(problems);
	}
	else
		error->message = psprintf("%s%s", error->message, advice_after(problems));

	/* The server's hint may offer a column that the policy hides. */
	if (!keeps_own_words || error->sqlerrcode == ERRCODE_UNDEFINED_COLUMN)
		error->hint = NULL;

	if (attempts_left > 0)
		error->message = psprintf("%s%s %d attempt%s left.", error->message,
								  pg_str_endswith(error->message, ".") ? "" : ".", attempts_left,
								  attempts_left == 1 ? "" : "s");
	if (keeps_own_words && attempts_left == NOT_COUNTED)
		return;

	error->detail = problems_json(problems, source, attempts_left);
	error->detail_log = NULL;
}
