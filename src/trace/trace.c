/*
 * trace.c
 *		From a draft to a record, in the ring, the counters and perhaps in the log.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "base/refusal.h"
#include "session/client.h"
#include "session/ledger.h"
#include "session/seal.h"
#include "session/subject.h"
#include "trace/counters.h"
#include "trace/redact.h"
#include "trace/trace.h"

static bool
counts_as_refusal(const Subject *subject, const Record *record)
{
	if (record->figures.verdict == VERDICT_WOULD_REFUSE)
		return problems_sqlstate(record->problems) == ERRCODE_GUARD_REPAIR;

	/* With no repairs allowed, even a request's first refusal is final. */
	if (record->figures.sqlstate == ERRCODE_GUARD_FINAL && subject->held.max_repairs == 0)
		return ((Problem *) linitial(record->problems))->code < PROBLEM_INVALID_SQL;
	return record->figures.sqlstate == ERRCODE_GUARD_REPAIR;
}

/* Every refusal passes here once, and so does each that audit mode has withheld. */
static void
charge_refusal(const Record *record)
{
	static const Amounts one = {{[QUOTA_REFUSALS] = 1}};
	const Subject *subject = known_subject();

	if (subject && subject->quotas.any && counts_as_refusal(subject, record))
		charge_quotas(subject, &one, GetCurrentTimestamp());
}

static bool
write_record(Draft *draft, List *problems, const char *message)
{
	Record record = {draft->figures,
					 {draft->role, client_database(), client_address(), application_name,
					  draft->actor, current_request_id(),
					  draft->log_literals ? draft->query : without_constants(draft->query),
					  message},
					 draft->relations,
					 problems,
					 draft->settings,
					 draft->parameters};
	bool is_logged = draft->log == LOG_ALL ||
					 (draft->log == LOG_REFUSED && draft->figures.verdict != VERDICT_ALLOWED);

	record.figures.pid = MyProcPid;
	record.figures.encoding = GetDatabaseEncoding();

	/* Both get the record or neither does: only the log line can fail, for lack of memory. */
	HOLD_INTERRUPTS();
	if (is_logged)
		log_record(&record);
	append_to_ring(&record);
	count_record(&record);
	if (unlikely(problems))
		charge_refusal(&record);
	draft->is_written = true;
	RESUME_INTERRUPTS();
	return is_logged;
}

static bool
may_show_values(const Draft *draft)
{
	return draft->log_literals && (draft->log_parameters || !has_parameters(draft->query));
}

void
trace_success(Draft *draft, List *further_problems)
{
	List *problems = NIL;
	const char *message = "";

	if (draft->is_written)
		return;
	if (unlikely(draft->findings || further_problems))
	{
		problems = merge_problems(list_copy(draft->findings), further_problems);
		draft->figures.verdict = VERDICT_WOULD_REFUSE;
		message = may_show_values(draft) ? refusal_message(problems)
										 : problems_without_values(problems, NULL);
	}
	(void) write_record(draft, problems, message);
}

static Verdict
verdict_on_error(const ErrorData *error, List *problems)
{
	/* The server can deny a forbidden relation's schema before guard has seen the query. */
	if (error->sqlerrcode == ERRCODE_INSUFFICIENT_PRIVILEGE &&
		has_problem(problems, PROBLEM_RELATION_NOT_ALLOWED))
		return VERDICT_REFUSED;
	return problems && error->sqlerrcode == problems_sqlstate(problems) ? VERDICT_REFUSED
																		: VERDICT_FAILED;
}

bool
trace_failure(Draft *draft, const ErrorData *own, const ErrorData *worded, List *problems)
{
	Verdict verdict = verdict_on_error(worded, problems);
	const char *message = worded->message ? worded->message : "";

	if (!may_show_values(draft))
	{
		message = error_without_values(own, draft->source);
		if (verdict == VERDICT_REFUSED)
			message = problems_without_values(problems, message);
	}
	draft->figures.sqlstate = worded->sqlerrcode;
	draft->figures.verdict = draft->findings ? VERDICT_WOULD_REFUSE : verdict;
	return write_record(draft, draft->findings ? draft->findings : problems, message);
}
