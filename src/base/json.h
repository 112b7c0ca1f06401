/*
 * json.h
 *		Appends the parts of a JSON text.
 *
 * By default every statement writes a line of it.  The server's appendStringInfo()
 * and escape_json() would take longer over that than all the checks do.
 */
#ifndef GUARD_JSON_H
#define GUARD_JSON_H

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"

/* The end of the text, with room for so many bytes and a zero. */
static pg_attribute_always_inline char *
room_for(StringInfo json, int length)
{
	if (unlikely(length >= json->maxlen - json->len))
		enlargeStringInfo(json, length);
	return json->data + json->len;
}

/* The text must end in a zero byte. */
static pg_attribute_always_inline void
append_bytes(StringInfo json, const char *text, int length)
{
	memcpy(room_for(json, length), text, length + 1);
	json->len += length;
}

/* The compiler works out the length of a literal, and copies it without a call. */
static pg_attribute_always_inline void
append_literal(StringInfo json, const char *text)
{
	append_bytes(json, text, (int) strlen(text));
}

extern void append_json_integer(StringInfo json, int64 value);

/* A point and so many digits. */
extern void append_json_decimals(StringInfo json, uint32 value, int digits);

/* With two decimals unless it is whole, and null if it is negative. */
extern void append_json_figure(StringInfo json, double value);

/* Appends `, "name": figure`. */
extern void append_json_number(StringInfo json, const char *name, double value);

/* A string, or null for a null pointer. */
extern void append_json_text(StringInfo json, const char *text);

/* An array of those. */
extern void append_json_texts(StringInfo json, List *texts);

#endif /* GUARD_JSON_H */
