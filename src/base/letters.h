/*
 * letters.h
 *		Reads a text in the database's encoding as Unicode, the same under any locale.
 *
 * In an encoding other than UTF8 these look up a conversion, so they need a transaction.
 */
#ifndef GUARD_LETTERS_H
#define GUARD_LETTERS_H

#include "lib/stringinfo.h"

/*
 * Replaces "words" by the words of the text's first "length" bytes: in UTF-8, in lower case,
 * without accents, and each followed by a space.  A word also ends where digits begin or end,
 * and before a capital as in "firstName" and "IPAddress".  The caller must keep "length" small.
 */
extern void fold_words(const char *text, int length, StringInfo words);

/* A copy with a space for each control character, separator of lines and meaningless byte. */
extern char *on_one_line(const char *text);

#endif /* GUARD_LETTERS_H */
