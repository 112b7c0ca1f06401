/*
 * message.c
 *		Owns the state that lasts for one message from the client.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/parsenodes.h"
#include "parser/scansup.h"
#include "utils/memutils.h"

#include "base/memory.h"
#include "limits/transaction.h"
#include "session/seal.h"
#include "statement/delivery.h"
#include "statement/message.h"

static Message message = {.notes.cost = -1};
static bool reset_is_arranged;

void
clear_notes(Notes *notes)
{
	notes->findings = NIL;
	notes->cost = -1;
	notes->reads_data = false;
	notes->parameters = NIL;
	notes->num_relations = 0;
}

static void
end_message(void *arg)
{
	stop_message_timer(&message.clock);
	if (unlikely(message.speaks_english))
		restore_message_language();
	restore_memory_limit();
	forget_ended_seal();
	memset(&message, 0, offsetof(Message, notes));
	clear_notes(&message.notes);
	reset_is_arranged = false;
}

Message *
current_message(void)
{
	static MemoryContextCallback callback = {end_message};

	/* There is no such context during login, or in a parallel worker. */
	if (!reset_is_arranged && MessageContext)
	{
		MemoryContextRegisterResetCallback(MessageContext, &callback);
		reset_is_arranged = true;
	}
	return &message;
}

pg_attribute_always_inline void
begin_judging(void)
{
	current_message()->was_judged = true;
	refresh_statement_timer(&message.clock);
	watch_transaction();

	/* Code that runs SET ROLE is not guarded itself, and may have caught the last failure. */
	if (unlikely(message.is_settled))
	{
		message.is_settled = message.has_json_detail = message.hides_error = false;
		begin_statement();
		restore_memory_limit();
	}
}

void
share_message(const char *text, List *statements)
{
	MemoryContext caller = MemoryContextSwitchTo(MessageContext);
	List *spans = NIL;
	ListCell *cell;

	foreach(cell, statements)
	{
		const RawStmt *statement = lfirst_node(RawStmt, cell);

		CHECK_FOR_INTERRUPTS();
		spans = lappend_int(lappend_int(spans, statement->stmt_location), statement->stmt_len);
	}
	MemoryContextSwitchTo(caller);

	current_message()->shared_text = text;
	message.shared_spans = spans;
}

void
begin_statement(void)
{
	message.is_between = false;
	message.utility = T_Invalid;
	message.copies_table = false;
	message.null_bytes = 0;
	message.execution = NULL;
	message.is_recorded = false;
	clear_notes(&message.notes);
}

void
end_statement(void)
{
	if (likely(2 * (message.shared_index + 1) >= list_length(message.shared_spans)) ||
		message.is_between)
		return;
	message.shared_index++;
	begin_statement();
	message.is_between = true;
}

/* A transaction can end in a message that no hook sees, such as Sync. */
static void
arrange_reset(void)
{
	(void) current_message();
}

void
seal_request(const Subject *subject)
{
	seal_transaction(subject, arrange_reset);
}

int64
result_bytes_so_far(const Subject *subject)
{
	return unlikely(message.shared_text) && subject->held.refuses ? message.shared_bytes : 0;
}

char *
text_of_span(const char *text, int location, int length)
{
	const char *start = text + Max(location, 0);
	const char *end = start + (length > 0 ? length : strlen(start));

	while (start < end && scanner_isspace(*start))
		start++;
	return pnstrdup(start, end - start);
}

const char *
statement_text(const char *source)
{
	if (likely(!source || source != message.shared_text))
		return source;
	return text_of_span(source, list_nth_int(message.shared_spans, 2 * message.shared_index),
						list_nth_int(message.shared_spans, 2 * message.shared_index + 1));
}
