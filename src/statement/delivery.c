/*
 * delivery.c
 *		Bounds the size of errors and notices, and fits them to the client's encoding.
 *
 * The server quotes values whole, so an error could carry as much as the agent
 * likes past guard.max_result_size.  And it replaces an error that it cannot
 * convert with one about the conversion, which would lose a refusal.
 */
#include "postgres.h"

#include <locale.h>

#include "mb/pg_wchar.h"
#include "utils/guc.h"
#include "utils/pg_locale.h"

#include "base/text.h"
#include "statement/delivery.h"
#include "statement/execution.h"
#include "statement/message.h"

#define MAX_TEXT_BYTES 4096
#define MAX_NOTICES 100

#define TEXT(name) offsetof(ErrorData, name)

static const size_t text_offsets[] = {
	TEXT(message),	   TEXT(detail),		TEXT(detail_log),	  TEXT(hint),
	TEXT(context),	   TEXT(internalquery), TEXT(schema_name),	  TEXT(table_name),
	TEXT(column_name), TEXT(datatype_name), TEXT(constraint_name)};

#define text_of(report, i) (*(char **) ((char *) (report) + text_offsets[i]))

void
bound_report(ErrorData *report, bool keep_detail)
{
	for (int i = 0; i < lengthof(text_offsets); i++)
	{
		char *text = text_of(report, i);
		int kept = MAX_TEXT_BYTES - (int) strlen(CUT_MARK);

		if (text && strnlen(text, MAX_TEXT_BYTES + 1) > MAX_TEXT_BYTES &&
			!(keep_detail && text == report->detail))
			memcpy(text + pg_mbcliplen(text, MAX_TEXT_BYTES, kept), CUT_MARK, sizeof(CUT_MARK));
	}
}

bool
is_guards_message(const char *message)
{
	return message && strncmp(message, "guard: ", strlen("guard: ")) == 0;
}

void
pay_for_report(const Subject *subject, const ErrorData *report)
{
	const Execution *execution = current_message()->execution;
	int64 size = 0;

	if (!subject->quotas.any || !execution || execution->facts.kind != QUERY_DATA ||
		!report->message || is_guards_message(report->message))
		return;
	for (int i = 0; i < lengthof(text_offsets); i++)
		if (text_of(report, i))
			size += (int64) strlen(text_of(report, i));
	pay_for(subject, QUOTA_SIZE, size);
}

void
bound_notice(ErrorData *notice)
{
	Message *message = current_message();

	bound_report(notice, false);

	/* guard's own say that a result may be incomplete, so they are never dropped. */
	if (!notice->output_to_client || is_guards_message(notice->message_id))
		return;

	if (message->notices > MAX_NOTICES)
		notice->output_to_client = notice->output_to_server = false;
	else if (message->notices++ == MAX_NOTICES)
	{
		/* The server frees each text, and keeps memory in reserve in this context. */
		char *mark = MemoryContextStrdup(notice->assoc_context,
										 "guard: further notices are left out" CUT_MARK);

		for (int i = 0; i < lengthof(text_offsets); i++)
			if (text_of(notice, i))
			{
				pfree(text_of(notice, i));
				text_of(notice, i) = NULL;
			}
		notice->message = mark;
	}
}

static void
convert(const char *text)
{
	if (text)
		(void) pg_server_to_client(text, (int) strlen(text));
}

void
require_sendable(const ErrorData *report)
{
	convert(_("ERROR"));
	for (int i = 0; i < lengthof(text_offsets); i++)
		convert(text_of(report, i));
}

void
reduce_to_ascii(ErrorData *report)
{
	for (int i = 0; i < lengthof(text_offsets); i++)
		if (text_of(report, i))
			text_of(report, i) = escape_non_ascii(text_of(report, i));
	current_message()->speaks_english = pg_perm_setlocale(LC_MESSAGES, "C") != NULL;
}

void
restore_message_language(void)
{
	(void) pg_perm_setlocale(LC_MESSAGES, GetConfigOption("lc_messages", false, false));
}
