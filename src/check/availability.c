/*
 * availability.c
 *		Refusals that no rewriting of the query would avoid.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "check/check.h"
#include "session/actor.h"
#include "session/budget.h"
#include "session/mode.h"

/* Without a policy every relation is forbidden.  That helps an audit, and would mislead a model. */
static pg_noinline void
supersede_problems(Check *check, List *problems)
{
	ListCell *cell;

	foreach(cell, check->problems)
		if (((Problem *) lfirst(cell))->code <= PROBLEM_SETTING_NOT_ALLOWED ||
			!check->subject->held.refuses)
			problems = lappend(problems, lfirst(cell));
	check->problems = problems;
}

static pg_noinline void
replace_problems(Check *check, ProblemCode code, const char *message, const char *fix)
{
	List *problems = NIL;

	add_problem(&problems, code, NULL, -1, message, fix);
	supersede_problems(check, problems);
}

/* Housekeeping and pings always pass, and its own verdict is all that a SET needs. */
static bool
is_exempt(const Check *check)
{
	return check->facts.kind <= QUERY_PING &&
		   !has_problem(check->problems, PROBLEM_STATEMENT_NOT_ALLOWED);
}

static bool
check_blocked(Check *check)
{
	if (likely(mode_of(check->subject) != MODE_BLOCK))
		return false;
	replace_problems(check, PROBLEM_BLOCKED,
					 actor_is_blocked() ? "the DBA has blocked this user's queries for now"
										: "the DBA has blocked all queries for now",
					 "no query can run until that ends, so stop and tell the user");
	return true;
}

pg_attribute_always_inline void
check_availability(Check *check)
{
	const Policy *policy;

	if (is_exempt(check) || check_blocked(check) || !IsTransactionState())
		return;
	if (budget_applies(check->subject) && budget_is_spent(check->subject))
	{
		add_repairs_exhausted(&check->problems);
		return;
	}

	policy = policy_of(check);
	if (unlikely(policy_is_empty(policy)))
		replace_problems(check, PROBLEM_NO_POLICY,
						 psprintf(policy_is_installed(policy)
									  ? "role %s has no policy in this database"
									  : "role %s has no policy, as this database lacks the guard "
										"extension",
								  quote_identifier(check->subject->name)),
						 "no query can run until the DBA writes one, so stop and tell the user");
}

/* Whether a plan is about to run, and be stopped then if a quota is spent. */
static bool
will_meet_quotas(const Check *check)
{
	return !check->problems && !check->explain_only && check->subject->held.refuses;
}

pg_attribute_always_inline void
check_standing(Check *check, bool with_quotas)
{
	List *problems = NIL;

	if (is_exempt(check) || check->nested)
		return;
	if (unlikely(check->subject->quotas.any) && (with_quotas || !will_meet_quotas(check)) &&
		guard_preloaded)
		problems = spent_quotas(check->subject);
	if (unlikely(check->subject->limits.max_lag_ms > 0))
		check_lag(check, &problems);
	if (unlikely(problems) && problems_sqlstate(check->problems) == ERRCODE_GUARD_REPAIR)
		supersede_problems(check, problems);
}

static bool
is_granted(Oid relid)
{
	return pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK &&
		   DatumGetBool(DirectFunctionCall2(has_schema_privilege_id,
											ObjectIdGetDatum(get_rel_namespace(relid)),
											CStringGetTextDatum("USAGE")));
}

void
check_grants(Check *check)
{
	ListCell *cell;

	foreach(cell, check->subject->held.refuses ? check->facts.relations : NIL)
	{
		const RelationVerdict *verdict = relation_verdict(policy_of(check), lfirst_oid(cell));

		if (verdict->access == RELATION_ALLOWED && !is_granted(verdict->relid))
			add_problem(&check->problems, PROBLEM_NOT_GRANTED, verdict->name, -1,
						psprintf("%s is allowed, but role %s lacks the privilege to read it",
								 verdict->name, quote_identifier(check->subject->name)),
						"only the DBA can grant that, so stop and tell the user");
	}
}
