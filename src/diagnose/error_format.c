/*
 * error_format.c
 *		Recovers the names and types that the server put into an error's message.
 *
 * An error keeps its format in English, as message_id, but its arguments only
 * inside the translated message.  So the format is translated too, and laid
 * over the message.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "diagnose/error_format.h"

const char *
in_language_of(const ErrorData *error, const char *english)
{
	return dgettext(error->domain, english);
}

/* The fixed text that begins the format, which is moved past it. */
static char *
take_fixed_text(const char **format)
{
	size_t length = strcspn(*format, "%");

	*format += length;
	return pnstrdup(*format - length, length);
}

/* Only "%s" is understood, and "%2$s", by which a translation changes the order. */
static char *
match_format(const char *format, const char *message, int wanted)
{
	char *fixed = take_fixed_text(&format);
	char *argument = NULL;

	if (strncmp(message, fixed, strlen(fixed)) != 0)
		return NULL;
	for (int next = 1; *format; next++)
	{
		const char *start = message + strlen(fixed);
		int number = next;

		if (isdigit((unsigned char) format[1]) && format[2] == '$')
		{
			number = format[1] - '0';
			format += 2;
		}
		if (format[1] != 's')
			return NULL;
		format += 2;

		/* The last argument runs up to the text that ends the message. */
		fixed = take_fixed_text(&format);
		message = strstr(
			*format ? start : start + strlen(start) - Min(strlen(start), strlen(fixed)), fixed);
		if (!message)
			return NULL;
		if (number == wanted)
			argument = pnstrdup(start, message - start);
	}
	return argument;
}

char *
error_argument(const ErrorData *error, const char *format, int number)
{
	if (!error->message || !error->message_id || strcmp(error->message_id, format) != 0)
		return NULL;
	return match_format(in_language_of(error, format), error->message, number);
}

char *
message_in_english(const ErrorData *error)
{
	const char *format = error->message_id;
	StringInfoData english;

	if (!format)
		return NULL;
	initStringInfo(&english);
	appendStringInfoString(&english, take_fixed_text(&format));
	for (int number = 1; *format; number++)
	{
		const char *argument = error_argument(error, error->message_id, number);

		if (!argument || format[1] != 's')
			return NULL;
		format += 2;
		appendStringInfo(&english, "%s%s", argument, take_fixed_text(&format));
	}
	return english.data;
}
