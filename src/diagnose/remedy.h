/*
 * remedy.h
 *		Rewrites a site whose types do not fit, if the server would accept the result.
 *
 * Everything here needs a site that was judged, and reads the catalogs.
 */
#ifndef GUARD_REMEDY_H
#define GUARD_REMEDY_H

#include "diagnose/survey.h"

#define MAX_REMEDY_OPERANDS 4

#define CAST_EACH_FIELD "put each JSON field in parentheses and cast it: (x ->> 'key')::numeric"

/* Other dialects subtract times to get days, so the arithmetic round a difference cannot stay. */
#define INTERVAL_AS_NUMBER \
	"an interval, such as a difference of times, is no number: before any arithmetic take " \
	"extract(epoch FROM a - b) for its seconds, and divide that by 86400 for days"

/*
 * Names and operands are alternatives with blanks between; operand.h has the words for the
 * latter, and a last "..." takes any further operands.  The rest are templates (template.h).
 * An operator's or a choice's operands also match the other way round.  A remedy with only a
 * remark is advice in words, which nothing checks.
 */
typedef struct Remedy
{
	const char *names;
	const char *operands[MAX_REMEDY_OPERANDS];
	const char *each[MAX_REMEDY_OPERANDS]; /* what to write for each operand; NULL to leave it */
	const char *whole;					   /* or what to write for the whole site */
	const char *remark;
	bool is_guess; /* the remark offers another type, so nothing is built on this one */
} Remedy;

/* Each table is in order of preference, and ends with an entry that has no names. */
extern const Remedy operator_remedies[]; /* also for choices */
extern const Remedy call_remedies[];
extern const Remedy cast_remedies[];

/* What a call's argument can be turned into, whatever the function.  Each has one operand. */
extern const Remedy argument_remedies[];

/*
 * Adds the first remedy of the site's table that applies, and returns false if none does.
 * If the site is rewritten, sets its result to the type that it will then have.
 */
extern bool apply_remedy(Survey *survey, Site *site);

/* Likewise with a List of a template or NULL for each operand.  The remark is plain text. */
extern bool rewrite_operands(Survey *survey, Site *site, List *templates, const char *remark);

#endif /* GUARD_REMEDY_H */
