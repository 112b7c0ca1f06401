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
	char digits[MAXINT8LEN + 1];

	append_bytes(json, digits, pg_lltoa(value, digits));
}

void
append_json_decimals(StringInfo json, int value, int digits)
{
	char text[] = ".000000";

	Assert(value >= 0 && digits < sizeof(text) - 1);
	text[digits + 1] = '\0';
	for (int i = digits; i > 0; i--, value /= 10)
		text[i] += value % 10;
	append_bytes(json, text, digits + 1);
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
		append_json_decimals(json, (int) (hundredths % 100), 2);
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
	int length = 0;

	while (text && !is_special[(unsigned char) text[length]])
		length++;
	if (!text)
		append_literal(json, "null");
	else if (text[length])
		escape_json(json, text);
	else
	{
		append_literal(json, "\"");
		append_bytes(json, text, length);
		append_literal(json, "\"");
	}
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
