/*
 * setting.c
 *		The rule setting_not_allowed, for SET, RESET and set_config() alike.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "base/compat.h"
#include "base/text.h"
#include "check/check.h"
#include "policy/settings.h"
#include "session/seal.h"

void
check_setting(Check *check, const char *name, bool resets, int location)
{
	bool is_granted = setting_is_granted(check->subject, name);

	check->facts.flags |= FACT_SETS;
	if (pg_strcasecmp(name, "guard.request_id") == 0)
		check->facts.flags |= FACT_SETS_ID | FACT_SETS_SEALED;
	else if (is_granted || pg_strcasecmp(name, "guard.actor") == 0)
		check->facts.flags |= FACT_SETS_SEALED;
	if (is_granted || setting_is_harmless(name))
		return;

	/* Only the login is a boundary, and a reset leads back to it. */
	if (setting_is_identity(name) && !check->nested && (resets || !check->subject->is_login))
		return;

	name = shorten(name, 2 * NAMEDATALEN);
	add_problem(&check->problems, PROBLEM_SETTING_NOT_ALLOWED, name, location,
				psprintf("changing the setting %s is not allowed", name),
				"remove it, and write the query for the settings as they are");
}

void
forbid_long_setting(Check *check, const char *name, size_t length)
{
	name = shorten(name, 2 * NAMEDATALEN);
	problem_set_numbers(
		add_problem(&check->problems, PROBLEM_SETTING_NOT_ALLOWED, name, -1,
					psprintf("the value for %s is %zu bytes long, over the limit of %s", name,
							 length, format_quantity(MAX_SETTING_BYTES, GUC_UNIT_BYTE)),
					"shorten it, or remove the setting"),
		MAX_SETTING_BYTES, (double) length);
}

pg_attribute_always_inline void
check_seal(Check *check)
{
	int flags = check->facts.flags;

	/* Its rows may be one tenant's, and the next request another's. */
	if (unlikely(flags & FACT_HOLDS_CURSOR) && transaction_is_sealed() &&
		check->subject->limits.allowed_settings[0])
		add_problem(&check->problems, PROBLEM_STATEMENT_NOT_ALLOWED, "DECLARE CURSOR", -1,
					"a cursor may not outlive this request", "remove WITH HOLD");
	if (unlikely(flags & FACT_SETS_SEALED) && transaction_is_sealed())
		add_problem(&check->problems, PROBLEM_SETTING_NOT_ALLOWED, NULL, -1,
					"this request's settings are sealed until its transaction ends",
					"remove the SET, RESET or set_config, and send only a SELECT");
}

static void
check_named_call(Check *check, FuncExpr *call, const char *name)
{
	const Const *value = lsecond(call->args);

	check_setting(check, name, false, call->location);
	if (IsA(value, Const) && !value->constisnull &&
		VARSIZE_ANY_EXHDR(DatumGetTextPP(value->constvalue)) > MAX_SETTING_BYTES)
		forbid_long_setting(check, name, VARSIZE_ANY_EXHDR(DatumGetTextPP(value->constvalue)));
}

static void
forbid_computed_name(Check *check, FuncExpr *call)
{
	add_problem(&check->problems, PROBLEM_SETTING_NOT_ALLOWED, "set_config", call->location,
				"set_config with a computed name is not allowed",
				"remove it, or name a harmless setting as a constant");
}

void
check_set_config(Check *check, FuncExpr *call)
{
	Node *name = setting_name_argument(call);

	if (IsA(name, Const) && !((Const *) name)->constisnull)
		check_named_call(check, call, setting_named_by(call, NULL));
	else if (IsA(name, Param) && ((Param *) name)->paramkind == PARAM_EXTERN && !check->nested)
		check->facts.flags |= FACT_BOUND_SETTING;
	else
		forbid_computed_name(check, call);
}

static bool
bound_setting_walker(Node *node, Check *check)
{
	if (!node)
		return false;
	CHECK_FOR_INTERRUPTS();
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, bound_setting_walker, check, 0);

	if (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcid == F_SET_CONFIG &&
		IsA(setting_name_argument((FuncExpr *) node), Param))
	{
		const char *name = setting_named_by((FuncExpr *) node, check->params);

		if (name)
			check_named_call(check, (FuncExpr *) node, name);
		else
			forbid_computed_name(check, (FuncExpr *) node);
	}
	return expression_tree_walker(node, bound_setting_walker, check);
}

void
check_bound_settings(Check *check, Query *query)
{
	bound_setting_walker((Node *) query, check);
}
