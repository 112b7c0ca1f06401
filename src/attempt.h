/*
 * attempt.h
 *		Work whose failure must not end the transaction.
 */
#ifndef GUARD_ATTEMPT_H
#define GUARD_ATTEMPT_H

/*
 * Runs work(arg) in a subtransaction, which is always rolled back, and in the
 * caller's memory context.  Returns its error, or NULL.  A cancel, a timeout
 * or a recovery conflict is not the work's own error, and is thrown on.
 */
extern ErrorData *attempt(void (*work)(void *arg), void *arg);

/* Returns those too.  The caller must not swallow one. */
extern ErrorData *attempt_even_if_interrupted(void (*work)(void *arg), void *arg);
extern bool is_interruption(const ErrorData *error);

#endif /* GUARD_ATTEMPT_H */
