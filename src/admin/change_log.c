/*
 * change_log.c
 *		Writes a line to the server log for each rule that a transaction has changed.
 *
 * Only the net change counts, so that a policy file which removes every rule and
 * adds it again logs nothing.  The trigger notes the row versions that were
 * written or deleted.  Just before the commit, each rule is compared with what it
 * was before the transaction; the lines go out once the commit has succeeded.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "commands/dbcommands.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "policy/tables.h"

/* A version of a rule's row that this transaction wrote or deleted. */
typedef struct Touch
{
	Oid table;
	HeapTuple row;	   /* NULL for a TRUNCATE */
	bool written;	   /* rather than deleted or replaced */
	Oid by;			   /* the session's user */
	TransactionId xid; /* of the subtransaction, which may be rolled back */
} Touch;

/* This transaction's Touches, and the lines to log at its commit, in TopTransactionContext. */
static List *touches;
static List *lines;

static char *
rule_as_json(HeapTuple rule, Relation table)
{
	Datum row = heap_copy_tuple_as_datum(rule, RelationGetDescr(table));

	return TextDatumGetCString(DirectFunctionCall1(row_to_json, row));
}

static void
add_line(const Touch *touch, const char *change, const char *rule)
{
	StringInfoData json;

	initStringInfo(&json);
	appendStringInfo(&json, "{\"change\": \"%s\", \"by\": ", change);
	escape_json(&json, GetUserNameFromId(touch->by, false));
	appendStringInfoString(&json, ", \"database\": ");
	escape_json(&json, get_database_name(MyDatabaseId));
	appendStringInfo(&json, ", \"rule\": %s}", rule);
	lines = lappend(lines, json.data);
}

/*
 * A transaction may touch a rule many times, but it gets at most one line.  So only
 * one touch counts: that which wrote the rule's final version or, if the rule is
 * gone, that which deleted the version from before the transaction.
 */
static void
describe_change(const Touch *touch, Relation table)
{
	HeapTuple before = find_row(table, touch->row, WITHOUT_OWN_CHANGES);
	HeapTuple after = find_row(table, touch->row, WITH_OWN_CHANGES);
	HeapTuple decisive = touch->written ? after : after ? NULL : before;
	char *rule;

	if (!decisive || !ItemPointerEquals(&decisive->t_self, &touch->row->t_self))
		return;

	rule = rule_as_json(decisive, table);
	if (!after)
		add_line(touch, "remove", rule);
	else if (!before)
		add_line(touch, "add", rule);
	else if (strcmp(rule, rule_as_json(before, table)) != 0)
		add_line(touch, "update", rule);
}

static void
describe_changes(void)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	ListCell *cell;

	foreach(cell, touches)
	{
		const Touch *touch = lfirst(cell);
		Relation table;

		if (!TransactionIdIsCurrentTransactionId(touch->xid))
			continue;
		if (!touch->row)
			add_line(touch, "truncate", "null");
		else if ((table = try_table_open(touch->table, AccessShareLock)) != NULL)
		{
			/* Fetching a toasted value needs a snapshot. */
			PushActiveSnapshot(GetTransactionSnapshot());
			describe_change(touch, table);
			PopActiveSnapshot();
			table_close(table, NoLock);
		}
	}
	MemoryContextSwitchTo(caller);
}

static void
transaction_ends(XactEvent event, void *arg)
{
	ListCell *cell;

	if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
	{
		describe_changes();
		return;
	}
	if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_PREPARE)
		foreach(cell, lines)
			ereport(LOG_SERVER_ONLY,
					errmsg_internal("guard: policy changed: %s", (char *) lfirst(cell)),
					errhidestmt(true), errhidecontext(true));
	touches = lines = NIL;
}

static void
note_touch(Relation table, HeapTuple row, bool written)
{
	static bool registered;
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	Touch *touch = palloc(sizeof(Touch));

	if (!registered)
		RegisterXactCallback(transaction_ends, NULL);
	registered = true;

	*touch = (Touch){RelationGetRelid(table), heap_copytuple(row), written, GetSessionUserId(),
					 GetCurrentTransactionId()};
	touches = lappend(touches, touch);
	MemoryContextSwitchTo(caller);
}

/* The trigger on guard.rule. */
SQL_FUNCTION(guard_log_policy_change);
Datum
guard_log_policy_change(PG_FUNCTION_ARGS)
{
	const TriggerData *trigger = (TriggerData *) fcinfo->context;

	if (!CALLED_AS_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function \"%s\" must be called as a trigger", "log_policy_change"));

	note_touch(trigger->tg_relation, trigger->tg_trigtuple,
			   TRIGGER_FIRED_BY_INSERT(trigger->tg_event));
	if (TRIGGER_FIRED_BY_UPDATE(trigger->tg_event))
		note_touch(trigger->tg_relation, trigger->tg_newtuple, true);
	return PointerGetDatum(NULL);
}
