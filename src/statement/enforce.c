/*
 * enforce.c
 *		From a check's problems to the refusal.
 */
#include "postgres.h"

#include "access/xact.h"
#include "tcop/tcopprot.h"

#include "statement/enforce.h"
#include "statement/failure.h"
#include "statement/notes.h"

static pg_noinline void
act_on_problems(Check *check, const char *source)
{
	if (!check->subject->held.refuses)
	{
		if (!check->nested)
			check->facts.findings = note_findings(check->problems);
		return;
	}

	if (check->nested)
		refuse_nested(check->problems);

	/* A position means something only in the text that the client has just sent. */
	if (source != debug_query_string)
		source = NULL;
	if (source && IsTransactionState())
		locate_relations(check, source);
	refuse(check->subject, check->problems, source);
}

void
enforce(Check *check, const char *source)
{
	if (unlikely(check->problems))
		act_on_problems(check, source);
}
