/*
 * error_format.h
 *		Reads the server's error messages, whatever their language.
 *
 * Nothing here reads a catalog.
 */
#ifndef GUARD_ERROR_FORMAT_H
#define GUARD_ERROR_FORMAT_H

/*
 * What the server put in place of one "%s" of its message, palloc'd.  "format" is
 * the message's format in English, with no other conversions, and "number" counts
 * from 1 in its order.  NULL if the error has another format, or its message
 * cannot be matched with it.
 */
extern char *error_argument(const ErrorData *error, const char *format, int number);

/* The message as it would read in English, palloc'd; NULL if it cannot be matched likewise. */
extern char *message_in_english(const ErrorData *error);

/*
 * One of the server's phrases, translated as this error's message was; "english"
 * itself if it has no translation.  The result must not be changed or freed.
 */
extern const char *in_language_of(const ErrorData *error, const char *english);

#endif /* GUARD_ERROR_FORMAT_H */
