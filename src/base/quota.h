/*
 * quota.h
 *		The four things that a role may use only so much of within guard.quota_window.
 */
#ifndef GUARD_QUOTA_H
#define GUARD_QUOTA_H

typedef enum Quota
{
	QUOTA_ROWS,
	QUOTA_SIZE, /* in bytes */
	QUOTA_TIME, /* in microseconds */
	QUOTA_REFUSALS
} Quota;

#define NUM_QUOTAS (QUOTA_REFUSALS + 1)

/* Unrolled, since every statement under quotas passes several of these loops. */
#define FOR_EACH_QUOTA(quota) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
	_Pragma("GCC unroll 4") for (int quota = 0; quota < NUM_QUOTAS; quota++)

#define NO_QUOTA PG_INT64_MAX

typedef struct Amounts
{
	int64 of[NUM_QUOTAS];
} Amounts;

typedef struct Quotas
{
	bool any;		   /* if not, nothing is counted */
	int actor_percent; /* the part of each that one actor may use */
	int64 window_us;
	Amounts role;
	Amounts actor;
} Quotas;

/* What follows "guard.quota_" in the setting's name. */
static inline const char *
quota_name(Quota quota)
{
	static const char *const names[] = {"rows", "size", "time", "refusals"};

	return names[quota];
}

/* As users see an amount: time is in milliseconds. */
#define shown_amount(quota, amount) ((quota) == QUOTA_TIME ? (amount) / 1000 : (amount))

#endif /* GUARD_QUOTA_H */
