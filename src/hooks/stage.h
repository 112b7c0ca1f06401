/*
 * stage.h
 *		Brackets the time that the server spends on a guarded statement.
 */
#ifndef GUARD_STAGE_H
#define GUARD_STAGE_H

#include "check/check.h"
#include "hooks/nesting.h"

typedef struct Stage
{
	const Subject *subject;
	Frame outer;
	bool was_read_only;
} Stage;

/*
 * Makes the transaction read-only.  With facts, SQL that runs until
 * end_stage() is nested beneath the query that they describe.
 */
extern void begin_stage(Stage *stage, const Subject *subject, const Facts *facts, bool planning);
extern void end_stage(const Stage *stage);

/* Runs the code, and ends the stage however that goes. */
#define RUN_STAGE(stage, code) \
	do \
	{ \
		PG_TRY(); \
		{ \
			code; \
		} \
		PG_FINALLY(); \
		{ \
			end_stage(stage); \
		} \
		PG_END_TRY(); \
	} while (0)

#endif /* GUARD_STAGE_H */
