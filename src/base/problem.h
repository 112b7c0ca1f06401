/*
 * problem.h
 *		What a check finds: a broken rule, and how to repair it.
 */
#ifndef GUARD_PROBLEM_H
#define GUARD_PROBLEM_H

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"

#define ERRCODE_GUARD_REPAIR MAKE_SQLSTATE('4', '2', 'Q', '0', '1')
#define ERRCODE_GUARD_FINAL MAKE_SQLSTATE('4', '2', 'Q', '0', '2')
#define ERRCODE_GUARD_UNAVAILABLE MAKE_SQLSTATE('4', '2', 'Q', '0', '3')

typedef enum ProblemCode
{
	PROBLEM_MULTIPLE_STATEMENTS,
	PROBLEM_STATEMENT_NOT_ALLOWED,
	PROBLEM_SETTING_NOT_ALLOWED,
	PROBLEM_RELATION_NOT_ALLOWED,
	PROBLEM_COLUMN_NOT_ALLOWED,
	PROBLEM_FUNCTION_NOT_ALLOWED,
	PROBLEM_LIMIT_REQUIRED,
	PROBLEM_LIMIT_TOO_HIGH,
	PROBLEM_FILTER_REQUIRED,
	PROBLEM_COST_TOO_HIGH,
	PROBLEM_QUERY_TOO_LARGE,
	PROBLEM_TIMEOUT,
	PROBLEM_MEMORY_EXCEEDED,
	PROBLEM_DISK_EXCEEDED,
	PROBLEM_TOO_MANY_ROWS,
	PROBLEM_RESULT_TOO_LARGE,
	PROBLEM_COLUMN_MASKED,
	PROBLEM_INVALID_SQL,
	PROBLEM_REPAIRS_EXHAUSTED,
	PROBLEM_NO_POLICY,
	PROBLEM_NOT_GRANTED,
	PROBLEM_BLOCKED,
	PROBLEM_BUSY,
	PROBLEM_QUOTA_EXCEEDED,
	PROBLEM_REPLICA_STALE
} ProblemCode;

#define NUM_PROBLEM_CODES (PROBLEM_REPLICA_STALE + 1)

/* A refusal lists no more than this, which keeps its cost independent of the query's size. */
#define MAX_PROBLEMS 100

typedef struct Problem
{
	ProblemCode code;
	const char *object;	 /* what it is about, or NULL */
	Oid relid;			 /* the relation that it is about, if any */
	int location;		 /* byte offset in the query's text, or -1 */
	const char *message; /* both begin in lower case and have no full stop */
	const char *fix;	 /* NULL only for invalid_sql */
	const char *remark;	 /* a sentence to end the primary message with, or NULL */
	bool has_numbers;
	double limit;
	double actual;	 /* negative when it is not known */
	int sqlstate;	 /* of invalid_sql */
	int retry_after; /* in seconds; zero if that is not known */
} Problem;

extern const char *problem_code_name(ProblemCode code);

/* False if the list has this problem already, or is full.  Saves composing its text. */
extern bool problem_is_new(List *problems, ProblemCode code, const char *object);

/* Appends a problem if it is new.  Always returns one, for the caller to fill in. */
extern Problem *add_problem(List **problems, ProblemCode code, const char *object, int location,
							const char *message, const char *fix) pg_attribute_cold;

/* Appends those of "more" that are new. */
extern List *merge_problems(List *problems, List *more);

/* A copy in the current memory context, for a client that never saw the problems' text. */
extern List *copy_problems_without_locations(List *problems);

/* The name of each rule that is broken, once. */
extern List *code_names_of(List *problems);

extern void problem_set_numbers(Problem *problem, double limit, double actual);

extern void add_repairs_exhausted(List **problems);

extern bool has_problem(List *problems, ProblemCode code);

/* The SQLSTATE of a refusal with these problems. */
extern int problems_sqlstate(List *problems);

#endif /* GUARD_PROBLEM_H */
