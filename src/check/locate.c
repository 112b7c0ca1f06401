/*
 * locate.c
 *		Completes problems from the text, which has what an analyzed query has forgotten.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "advice/replacement.h"
#include "check/check.h"

void
locate_relations(Check *check, const char *source)
{
	Outline *outline = NULL;
	ListCell *cell;
	ListCell *item;

	foreach(cell, check->problems)
	{
		Problem *problem = lfirst(cell);

		if (!OidIsValid(problem->relid) || problem->location >= 0)
			continue;
		CHECK_FOR_INTERRUPTS();
		if (!outline)
			outline = outline_of(source);
		foreach(item, outline->sources)
		{
			const Source *named = lfirst(item);

			if (named->relid == problem->relid &&
				(problem->location < 0 || named->location < problem->location))
				problem->location = named->location;
		}
		(void) explain_replacement(policy_of(check), outline, problem);
	}
}
