/*
 * fixes.c
 *		Collects the fixes for one error, within the room that a message has.
 */
#include "postgres.h"

#include "base/text.h"
#include "diagnose/fixes.h"

#define MAX_FIX_BYTES 720

/* With less room than this left, a search for another fix is unlikely to pay. */
#define SHORT_FIX_BYTES 40

/* Counts the "; " that will follow each. */
static int
fixes_length(const Mistake *mistake)
{
	int length = 0;
	ListCell *cell;

	foreach(cell, mistake->fixes)
		length += (int) strlen(lfirst(cell)) + 2;
	return length;
}

bool
has_room_for_fix(const Mistake *mistake)
{
	return fixes_length(mistake) < MAX_FIX_BYTES - SHORT_FIX_BYTES;
}

void
add_fix(Mistake *mistake, const char *fix)
{
	ListCell *cell;

	if (!fix || (mistake->fixes && fixes_length(mistake) + strlen(fix) > MAX_FIX_BYTES))
		return;
	foreach(cell, mistake->fixes)
		if (strncmp(lfirst(cell), fix, strlen(fix)) == 0)
			return;
	mistake->fixes = lappend(mistake->fixes, pstrdup(shorten(fix, MAX_FIX_BYTES)));
}
