/*
 * overrun.h
 *		The server's errors that mean one of guard's limits was reached.
 */
#ifndef GUARD_OVERRUN_H
#define GUARD_OVERRUN_H

#include "check/check.h"

/* Where the statement was when the error came. */
typedef struct Progress
{
	bool analyzed;
	QueryDesc *desc; /* if the executor has started */
	List *relations;
	bool allocation_failed;
} Progress;

/* The problem that the error stands for, or NIL.  Reads catalogs only with a "desc". */
extern List *overrun_problems(const Subject *subject, const ErrorData *error,
							  const Progress *progress);

#endif /* GUARD_OVERRUN_H */
