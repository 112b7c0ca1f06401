/*
 * json.c
 *		Appends the parts of a JSON text.
 */
#include "postgres.h"

#include <math.h>

#include "utils/builtins.h"
#include "utils/json.h"

#include "base/json.h"

void
append_json_integer(StringInfo json, int64 value)
{
	json->len += pg_lltoa(value, room_for(json, MAXINT8LEN));
}

void
append_json_decimals(StringInfo json, uint32 value, int digits)
{
	char *text = room_for(json, digits + 1);

	text[0] = '.';
	text[digits + 1] = '\0';
	for (int i = digits; i > 0; i--, value /= 10)
		text[i] = (char) ('0' + value % 10);
	json->len += digits + 1;
}

void
append_json_figure(StringInfo json, double value)
{
	if (!isfinite(value) || value < 0)
		append_literal(json, "null");
	else if (value > 1e15)
		appendStringInfo(json, "%.0f", value);
	else if (value == (double) (int64) value)
		append_json_integer(json, (int64) value);
	else
	{
		int64 hundredths = llrint(value * 100);

		append_json_integer(json, hundredths / 100);
		append_json_decimals(json, hundredths % 100, 2);
	}
}

void
append_json_number(StringInfo json, const char *name, double value)
{
	appendStringInfo(json, ", \"%s\": ", name);
	append_json_figure(json, value);
}

void
append_json_text(StringInfo json, const char *text)
{
	static const bool is_special[256] = {[0 ... ' ' - 1] = true, ['"'] = true, ['\\'] = true};
	size_t length = 0;
	char *quoted;

	if (!text)
	{
		append_literal(json, "null");
		return;
	}
#pragma GCC unroll 8
	while (!is_special[(unsigned char) text[length]])
		length++;
	if (text[length])
	{
		escape_json(json, text);
		return;
	}
	quoted = room_for(json, (int) length + 2);
	quoted[0] = '"';
	memcpy(quoted + 1, text, length);
	memcpy(quoted + 1 + length, "\"", 2);
	json->len += (int) length + 2;
}

void
append_json_texts(StringInfo json, List *texts)
{
	ListCell *cell;

	append_literal(json, "[");
	foreach(cell, texts)
	{
		if (foreach_current_index(cell) > 0)
			append_literal(json, ", ");
		append_json_text(json, lfirst(cell));
	}
	append_literal(json, "]");
}
