/*
 * trace_view.c
 *		The trace ring as SQL sees it.
 */
#include "postgres.h"

#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "admin/shared_row.h"
#include "base/compat.h"
#include "base/problem.h"
#include "base/result_set.h"
#include "trace/record.h"

#define COLUMNS_IN_1_0 22
#define NUM_COLUMNS 26

static void
add_problems(Row *row, List *problems)
{
	List *rules = NIL;
	List *objects = NIL;
	ListCell *cell;

	foreach(cell, problems)
	{
		const Problem *problem = lfirst(cell);

		if (!problem->object)
			continue;
		rules = lappend(rules, unconstify(char *, problem_code_name(problem->code)));
		objects = lappend(objects, unconstify(char *, problem->object));
	}
	add_array(row, rules);
	add_array(row, objects);
}

/* As JSON text. */
static void
add_settings(Row *row, List *settings)
{
	StringInfoData json;

	initStringInfo(&json);
	if (settings)
		append_settings_json(&json, settings);
	add_text(row, json.data);
}

static void
store_record(const Record *record, void *arg)
{
	const ReturnSetInfo *result = arg;
	const Figures *figures = &record->figures;
	Row row = {figures->encoding};

	add_value(&row, TimestampTzGetDatum(figures->at), true);
	for (int i = 0; i < NUM_TEXTS; i++)
		add_text(&row, record->texts[i]);
	add_value(&row, Int32GetDatum(figures->pid), true);
	add_array(&row, record->relations);
	add_text(&row, verdict_name(figures->verdict));
	add_array(&row, code_names_of(record->problems));
	add_text(&row, figures->sqlstate ? unpack_sql_state(figures->sqlstate) : "");
	add_value(&row, Float8GetDatum(figures->cost), figures->cost >= 0);
	add_value(&row, Int64GetDatum(figures->rows), figures->rows >= 0);
	add_value(&row, BoolGetDatum(figures->limit_reached), true);
	add_value(&row, Float8GetDatum((double) figures->duration_us / 1000), true);
	add_value(&row, BoolGetDatum(figures->reads_data), true);
	add_value(&row, BoolGetDatum(figures->is_slow), true);
	add_problems(&row, record->problems);
	add_value(&row, Int64GetDatum(figures->bytes), figures->rows >= 0);
	add_settings(&row, record->settings);
	if (record->parameters)
		add_array(&row, record->parameters);
	else
		add_value(&row, 0, false);
	add_value(&row, BoolGetDatum(figures->is_audited), true);
	store_row(result, &row);
}

SQL_FUNCTION(guard_trace_records);

Datum
guard_trace_records(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = start_result_set(fcinfo, COLUMNS_IN_1_0);

	require_shared_memory("trace");
	read_ring(store_record, result);
	return (Datum) 0;
}

/*
 * guard.trace_records() with the columns that 1.1 adds.  It takes the privilege on that older
 * function, so that whatever a DBA granted or revoked there still holds.
 */
SQL_FUNCTION(guard_trace_entries);

Datum
guard_trace_entries(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = start_result_set(fcinfo, NUM_COLUMNS);

	if (!DatumGetBool(DirectFunctionCall2(has_function_privilege_name,
										  CStringGetTextDatum("guard.trace_records()"),
										  CStringGetTextDatum("EXECUTE"))))
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FUNCTION, "trace_records");
	require_shared_memory("trace");
	read_ring(store_record, result);
	return (Datum) 0;
}

SQL_FUNCTION(guard_records_dropped);

Datum
guard_records_dropped(PG_FUNCTION_ARGS)
{
	require_shared_memory("trace");
	PG_RETURN_INT64(records_dropped());
}

SQL_FUNCTION(guard_reset_trace);

Datum
guard_reset_trace(PG_FUNCTION_ARGS)
{
	require_shared_memory("trace");
	empty_ring();
	PG_RETURN_VOID();
}
