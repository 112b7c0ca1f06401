/*
 * operand.h
 *		What an operand seems to hold, by its type and by how it is written.
 *
 * A remedy asks for its operands by these words.
 *
 *	By type:		text, number, integer, bigint, float, boolean, date, timestamp, timestamptz,
 *					time, interval, json, enum, array, text_array, uuid, money, and "any" for all
 *	By form:		text_column, number_column, json_field (a -> b), json_text (a ->> b),
 *					concatenation, days (date - date), age, year_start and month_start
 *					(date_trunc), cast_string ('a'::int), strings (ARRAY['a']), joined_text
 *					(a + 'b'), quotient (of integers), scaled_interval (times or over a number)
 *	Numbers:		constant, whole_constant, negative, month_number, unix_seconds,
 *					unix_milliseconds, compact_date (20250301), bare_date (2025-03-01),
 *					bare_month (2025-03), figures (any of these, or 1/3/2025)
 *	Strings:		string, word (not meant as JSON), list_string, number_string, day_string,
 *					time_string, date_prefix ('2025-03%'), offset ('-7 days'), zone,
 *					date_picture ('yyyy-MM'), day_picture (with DD), percent_picture ('%Y'),
 *					number_picture ('990.00')
 *	Either:			year (2025), month (202503, '2025-03'), and the constant itself, a
 *					string in its quotes and with "_" for a blank
 */
#ifndef GUARD_OPERAND_H
#define GUARD_OPERAND_H

#include "diagnose/inference.h"
#include "diagnose/written_date.h"

/* A List of those words, as C strings.  The operand must be typed.  Reads the catalogs. */
extern List *words_for_operand(Inference *inference, const Operand *operand);

/* Whether a List of C strings has one of the blank-separated alternatives, in any case. */
extern bool has_any_word(List *words, const char *alternatives);

extern bool is_integer_type(Oid type);

/* Whether the operand is a year, a month, or any of the forms of a day above. */
extern bool date_in_operand(const char *text, const Operand *operand, WrittenDate *date);

/* A picture such as .NET's 'yyyy-MM' as to_char() takes it, palloc'd; NULL if it is none. */
extern char *to_char_picture(const char *picture);

#endif /* GUARD_OPERAND_H */
