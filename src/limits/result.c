/*
 * result.c
 *		The rules too_many_rows and result_too_large.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "executor/tuptable.h"
#include "utils/lsyscache.h"

#include "base/memory.h"
#include "limits/clock.h"
#include "limits/result.h"

/* Reflection reads whole catalogs, and guard.describe() the whole policy. */
#define CATALOG_ALLOWANCE 100

/*
 * About what the value takes as text.  A number, an array or a document can be
 * many times the size of its stored form, so those are really converted.
 */
static int64
value_size(const Meter *meter, Form_pg_attribute column, Datum value)
{
	MemoryContext caller;
	Oid output;
	bool is_varlena;
	int64 size;

	switch (column->atttypid)
	{
		case TEXTOID:
		case VARCHAROID:
		case BPCHAROID:
		case JSONOID:
			return (int64) toast_raw_datum_size(value) - VARHDRSZ;
		case BYTEAOID:
			return 2 * (int64) toast_raw_datum_size(value);
		case NAMEOID:
			return (int64) strlen(NameStr(*DatumGetName(value)));
		default:
			if (column->attlen > 0)
				return column->attlen;
	}

	caller = MemoryContextSwitchTo(meter->executor ? GetPerTupleMemoryContext(meter->executor)
												   : CurrentMemoryContext);
	getTypeOutputInfo(column->atttypid, &output, &is_varlena);
	size = (int64) strlen(OidOutputFunctionCall(output, value));
	MemoryContextSwitchTo(caller);
	return size;
}

List *
result_problems(const Meter *meter)
{
	List *problems = NIL;

	if (meter->rows > meter->max_rows)
		problem_set_numbers(
			add_problem(
				&problems, PROBLEM_TOO_MANY_ROWS, NULL, -1,
				psprintf("the query returns more than " INT64_FORMAT " rows", meter->max_rows),
				psprintf("aggregate or filter it, or for a top-N or a sample use a plain "
						 "LIMIT of at most " INT64_FORMAT,
						 meter->max_rows)),
			(double) meter->max_rows, (double) meter->rows);
	if (meter->bytes > meter->max_bytes)
		problem_set_numbers(
			add_problem(
				&problems, PROBLEM_RESULT_TOO_LARGE, NULL, -1,
				psprintf("the result passes %s at row " INT64_FORMAT,
						 format_quantity(meter->max_bytes, GUC_UNIT_BYTE), meter->rows),
				"select fewer rows or columns, or shorten long values with left(value, 200)"),
			(double) meter->max_bytes, (double) meter->bytes);
	return problems;
}

static int64
row_size(const Meter *meter, TupleTableSlot *row)
{
	int64 size = 0;

	slot_getallattrs(row);
	for (int i = 0; i < row->tts_nvalid; i++)
		if (row->tts_isnull[i])
			size += meter->null_bytes;
		else
			size +=
				value_size(meter, TupleDescAttr(row->tts_tupleDescriptor, i), row->tts_values[i]);
	return size;
}

static bool
receive_row(TupleTableSlot *row, DestReceiver *self)
{
	Meter *meter = (Meter *) self;
	List *problems;
	int64 size;

	check_allocations();
	size = row_size(meter, row);
	meter->rows++;
	if (meter->bytes <= meter->max_bytes)
		meter->bytes += size;
	if (unlikely(meter->rows > meter->max_rows || meter->bytes > meter->max_bytes) &&
		!meter->only_counts)
		meter->refuse(meter->subject, result_problems(meter), NULL);
	if (unlikely(meter->tab) && (problems = put_row_on_tab(meter->tab, size)) != NIL)
		meter->refuse(meter->tab->subject, problems, NULL);

	meter->sent_rows++;
	meter->sent_bytes += size;
	rows_sent++;
	return meter->next->receiveSlot(row, meter->next);
}

static void
start_up(DestReceiver *self, int operation, TupleDesc columns)
{
	DestReceiver *next = ((Meter *) self)->next;

	next->rStartup(next, operation, columns);
}

static void
shut_down(DestReceiver *self)
{
	DestReceiver *next = ((Meter *) self)->next;

	next->rShutdown(next);
}

static int64
cap(int limit, QueryKind kind)
{
	if (limit == NO_LIMIT)
		return PG_INT64_MAX;
	return kind == QUERY_DATA ? limit : (int64) limit * CATALOG_ALLOWANCE;
}

pg_attribute_always_inline void
init_meter(Meter *meter, const Subject *subject, QueryKind kind, Refuse refuse)
{
	*meter = (Meter){.receiver = {receive_row, start_up, shut_down},
					 .subject = subject,
					 .refuse = refuse,
					 .only_counts = !subject->held.refuses,
					 .max_rows = cap(subject->limits.max_rows, kind),
					 .max_bytes = cap(subject->limits.max_result_bytes, kind)};
}

DestReceiver *
meter_before(Meter *meter, DestReceiver *next, EState *executor)
{
	meter->receiver.mydest = next->mydest;
	meter->next = next;
	meter->executor = executor;
	return &meter->receiver;
}
