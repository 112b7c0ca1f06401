/*
 * log.c
 *		The trace's durable form: one line of JSON in the server log.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/problem.h"
#include "base/text.h"
#include "trace/record.h"

#define KEPT_BYTES 8192

/* These take the key as a literal, with the punctuation around it. */
static pg_attribute_always_inline void
append_text(StringInfo json, const char *key, const char *text)
{
	append_literal(json, key);
	if (text[0])
		append_json_text(json, text);
	else
		append_literal(json, "null");
}

static pg_attribute_always_inline void
append_name(StringInfo json, const char *key, const char *name)
{
	append_text(json, key, name[0] ? shorten(name, MAX_NAME_BYTES) : name);
}

void
append_settings_json(StringInfo json, List *settings)
{
	appendStringInfoChar(json, '{');
	for (int i = 0; i + 1 < list_length(settings); i += 2)
	{
		append_text(json, i ? ", " : "", list_nth(settings, i));
		append_text(json, ": ", list_nth(settings, i + 1));
	}
	appendStringInfoChar(json, '}');
}

/* In UTC, since the agent may set any time zone. */
static void
append_time(StringInfo json, TimestampTz time)
{
	static char text[MAXDATELEN + 1];
	static int length;
	static TimestampTz second = -1;

	if (second != time / USECS_PER_SEC)
	{
		struct pg_tm parts;
		fsec_t fraction;

		second = time / USECS_PER_SEC;
		(void) timestamp2tm(time, NULL, &parts, &fraction, NULL, NULL);
		EncodeDateTime(&parts, 0, false, 0, NULL, USE_XSD_DATES, text);
		length = (int) strlen(text);
	}
	append_bytes(json, text, length);
	append_json_decimals(json, time % USECS_PER_SEC, 6);
}

/* An empty buffer.  One of ordinary size is kept, which saves a call of malloc() for each line. */
static StringInfo
line_buffer(void)
{
	static StringInfoData line;

	if (unlikely(!line.data))
	{
		MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

		initStringInfo(&line);
		MemoryContextSwitchTo(caller);
	}
	resetStringInfo(&line);
	return &line;
}

/* These fields are the same in all of a backend's records, so they are spelled only once. */
static void
append_connection(StringInfo json, const Record *record)
{
	static const char *fields;
	static int length;
	int start = json->len;

	if (likely(fields))
	{
		append_bytes(json, fields, length);
		return;
	}
	append_text(json, ", \"database\": ", record->texts[TEXT_DATABASE]);
	append_literal(json, ", \"pid\": ");
	append_json_integer(json, record->figures.pid);
	append_text(json, ", \"client_addr\": ", record->texts[TEXT_CLIENT_ADDR]);
	length = json->len - start;
	fields = MemoryContextStrdup(TopMemoryContext, json->data + start);
}

/* A statement that never ran has no rows, and no bytes. */
static pg_attribute_always_inline void
append_count(StringInfo json, const char *key, int64 count, const Figures *figures)
{
	append_literal(json, key);
	if (figures->rows < 0)
		append_literal(json, "null");
	else
		append_json_integer(json, count);
}

static void
append_figures(StringInfo json, const Figures *figures)
{
	append_literal(json, ", \"cost\": ");
	append_json_figure(json, figures->cost);
	append_count(json, ", \"rows\": ", figures->rows, figures);
	if (figures->limit_reached)
		append_literal(json, ", \"limit_reached\": true");
	else
		append_literal(json, ", \"limit_reached\": false");
	append_literal(json, ", \"duration_ms\": ");
	append_json_integer(json, figures->duration_us / 1000);
	append_json_decimals(json, figures->duration_us % 1000, 3);
	append_count(json, ", \"bytes\": ", figures->bytes, figures);
}

static void
write_line(const char *line)
{
	ErrorContextCallback *callbacks = error_context_stack;

	/* The server writes each format in turn, and must not run out of memory after the first. */
	bool was_limited = unlikely(Log_destination & (Log_destination - 1)) && lift_memory_limit();

	/*
	 * The statement and its context would add the constants, and the bound values.
	 * The parser's callback would put "at character N" after the JSON.
	 */
	error_context_stack = NULL;
	ereport(LOG_SERVER_ONLY, errmsg_internal("%s", line), errhidestmt(true));
	error_context_stack = callbacks;
	if (was_limited)
		restore_memory_limit();
}

void
log_record(const Record *record)
{
	const Figures *figures = &record->figures;
	const char *const *texts = record->texts;
	StringInfo json = line_buffer();

	append_literal(json, "guard: {\"at\": \"");
	append_time(json, figures->at);
	append_text(json, "Z\", \"role\": ", texts[TEXT_ROLE]);
	append_connection(json, record);
	append_text(json, ", \"application_name\": ", texts[TEXT_APPLICATION_NAME]);
	append_name(json, ", \"actor\": ", texts[TEXT_ACTOR]);
	append_name(json, ", \"request_id\": ", texts[TEXT_REQUEST_ID]);
	append_text(json, ", \"query\": ", texts[TEXT_QUERY]);
	append_literal(json, ", \"relations\": ");
	append_json_texts(json, record->relations);
	append_literal(json, ", \"verdict\": \"");
	append_literal(json, verdict_name(figures->verdict));
	append_literal(json, "\", \"rules\": ");
	append_json_texts(json, code_names_of(record->problems));
	append_text(json,
				", \"sqlstate\": ", figures->sqlstate ? unpack_sql_state(figures->sqlstate) : "");
	append_text(json, ", \"message\": ", texts[TEXT_MESSAGE]);
	append_figures(json, figures);
	append_literal(json, ", \"settings\": ");
	if (record->settings)
		append_settings_json(json, record->settings);
	else
		append_literal(json, "null");
	append_literal(json, ", \"parameters\": ");
	if (record->parameters)
		append_json_texts(json, record->parameters);
	else
		append_literal(json, "null");
	append_literal(json, "}");

	write_line(json->data);
	if (unlikely(json->maxlen > KEPT_BYTES))
	{
		pfree(json->data);
		json->data = NULL;
	}
}

/* The server itself puts a question mark for each character that is not fit for the log. */
void
defuse_application_name(void)
{
	static const char *const marks[] = {":  ", "guard: {", "#011"};

	/* Each mark has one of these. */
	if (!application_name || !strpbrk(application_name, ":#"))
		return;
	for (int i = 0; i < lengthof(marks); i++)
		for (char *mark = application_name; (mark = strstr(mark, marks[i])) != NULL;)
			mark[strlen(marks[i]) - 1] = '?';
}
