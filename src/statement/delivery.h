/*
 * delivery.h
 *		Makes an error or a notice fit to be sent to the client.
 */
#ifndef GUARD_DELIVERY_H
#define GUARD_DELIVERY_H

#include "base/role.h"

/*
 * Cuts each overlong text of the report in place, and marks the cut.  Allocates
 * nothing, and cannot fail.
 */
extern void bound_report(ErrorData *report, bool keep_detail);

/* The same for a notice, which is dropped if the message has had too many. */
extern void bound_notice(ErrorData *notice);

/* Whether the text, which may be NULL, begins as guard's own messages do. */
extern bool is_guards_message(const char *message);

/*
 * The server's report on a running query can quote data, so it counts as a
 * result does.  Cannot fail.
 */
extern void pay_for_report(const Subject *subject, const ErrorData *report);

/* Raises the error that sending the report would, if the client's encoding cannot hold it. */
extern void require_sendable(const ErrorData *report);

/*
 * Replaces what is not ASCII in the report.  The server adds a translated
 * severity, so its messages are in English until the end of the client's
 * message calls restore_message_language().
 */
extern void reduce_to_ascii(ErrorData *report);
extern void restore_message_language(void);

#endif /* GUARD_DELIVERY_H */
