/*
 * events.c
 *		The event triggers: picks out the DDL that can matter to the policy.
 *
 * Rules are kept by name, so after a rename those about the old name can still
 * be looked up.  All the work is therefore done at the command's end, when it
 * has passed its permission checks and holds its locks.  The function is not
 * SECURITY DEFINER, since names must resolve as they did for the command.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "commands/event_trigger.h"
#include "miscadmin.h"
#include "nodes/parsenodes.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "ddl/follow.h"
#include "policy/extension.h"

/*
 * The schema that a command's object was in when the command started.  After a rename or
 * a move, that cannot be found from an unqualified name in the command.
 */
typedef struct Origin
{
	const Node *command;
	Oid schema;
} Origin;

/*
 * The Origins of the running commands, which can nest, newest first.  A command that
 * fails leaves its entry behind, until the list is freed with the transaction.
 */
static List *origins;
static bool origins_are_watched;

static void
forget_origins(void *arg)
{
	origins = NIL;
	origins_are_watched = false;
}

static void
note_origin(const Node *command, Oid schema)
{
	static MemoryContextCallback callback = {.func = forget_origins};
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	Origin *origin = palloc(sizeof(Origin));

	if (!origins_are_watched)
		MemoryContextRegisterResetCallback(TopTransactionContext, &callback);
	origins_are_watched = true;
	*origin = (Origin){command, schema};
	origins = lcons(origin, origins);
	MemoryContextSwitchTo(caller);
}

static Oid
take_origin(const Node *command)
{
	ListCell *cell;

	foreach(cell, origins)
	{
		const Origin *origin = lfirst(cell);

		if (origin->command == command)
		{
			origins = list_delete_cell(origins, cell);
			return origin->schema;
		}
	}
	return InvalidOid;
}

static Oid
find_relation(const RangeVar *name)
{
	return RangeVarGetRelid(name, NoLock, true);
}

static void
command_starts(Node *command)
{
	const RangeVar *relation = NULL;

	if (IsA(command, RenameStmt))
		relation = ((RenameStmt *) command)->relation;
	else if (IsA(command, AlterObjectSchemaStmt))
	{
		const AlterObjectSchemaStmt *move = (AlterObjectSchemaStmt *) command;

		relation = move->relation;
		if (move->objectType == OBJECT_EXTENSION)
			note_origin(command, extension_namespace(strVal(move->object)));
	}
	if (relation)
		note_origin(command, get_rel_namespace(find_relation(relation)));
}

static bool
is_lasting(const RangeVar *created)
{
	return created->relpersistence != RELPERSISTENCE_TEMP &&
		   !(created->schemaname && strcmp(created->schemaname, "pg_temp") == 0);
}

static bool
read_rename(const RenameStmt *rename, Change *change)
{
	if (isTempNamespace(take_origin((Node *) rename)))
		return false;

	switch (rename->renameType)
	{
		case OBJECT_SCHEMA:
			change->old_schema = rename->subname;
			change->renames_schema = true;
			return true;
		case OBJECT_COLUMN:
		case OBJECT_ATTRIBUTE:
			change->old_column = rename->subname;
			change->new_column = rename->newname;
			return true;
		case OBJECT_TABLE:
		case OBJECT_VIEW:
		case OBJECT_MATVIEW:
		case OBJECT_FOREIGN_TABLE:
		case OBJECT_SEQUENCE:
		case OBJECT_INDEX: /* ALTER INDEX renames a table too */
			change->old_name = rename->relation->relname;
			return true;
		default:
			return false;
	}
}

static bool
read_move(const AlterObjectSchemaStmt *move, Change *change)
{
	change->old_schema = get_namespace_name(take_origin((Node *) move));
	if (move->relation && move->relation->schemaname)
		change->old_schema = move->relation->schemaname;
	return change->old_schema != NULL;
}

static bool
read_inheritance(const AlterTableStmt *alter, Change *change)
{
	ListCell *cell;

	foreach(cell, alter->cmds)
	{
		const AlterTableCmd *part = lfirst(cell);
		const RangeVar *parent = NULL;
		const RangeVar *child;

		switch (part->subtype)
		{
			case AT_DetachPartition:
			case AT_DetachPartitionFinalize:
				parent = alter->relation;
				child = ((PartitionCmd *) part->def)->name;
				break;
			case AT_AttachPartition:
				child = ((PartitionCmd *) part->def)->name;
				break;
			case AT_DropInherit:
				parent = (RangeVar *) part->def;
				child = alter->relation;
				break;
			case AT_AddInherit:
				child = alter->relation;
				break;
			default:
				continue;
		}

		/* IF EXISTS on a missing table did nothing, and never checked the other names. */
		if (!OidIsValid(find_relation(alter->relation)))
			return false;
		change->child = find_relation(child);
		if (parent)
			change->former_parents = lappend_oid(change->former_parents, find_relation(parent));
	}
	return OidIsValid(change->child) && alter->objtype != OBJECT_INDEX &&
		   !isTempNamespace(get_rel_namespace(change->child));
}

/* Fills in what the command did.  False if it cannot affect a rule or a grant. */
static bool
read_change(Node *command, Change *change)
{
	switch (nodeTag(command))
	{
		case T_CreateStmt:
		case T_CreateForeignTableStmt:
			return is_lasting(((CreateStmt *) command)->relation);
		case T_CreateTableAsStmt:
			return is_lasting(((CreateTableAsStmt *) command)->into->rel);
		case T_ViewStmt:
			return is_lasting(((ViewStmt *) command)->view);
		case T_CreateSeqStmt:
			return is_lasting(((CreateSeqStmt *) command)->sequence);
		case T_CreateSchemaStmt:
		case T_ImportForeignSchemaStmt:
			return true;
		case T_RenameStmt:
			return read_rename((RenameStmt *) command, change);
		case T_AlterObjectSchemaStmt:
			return read_move((AlterObjectSchemaStmt *) command, change);
		case T_AlterTableStmt:
			return read_inheritance((AlterTableStmt *) command, change);
		default:
			return false;
	}
}

static bool
may_drop_relations(Node *command)
{
	const DropStmt *drop = (DropStmt *) command;

	if (IsA(command, AlterTableStmt))
	{
		ListCell *cell;

		foreach(cell, ((AlterTableStmt *) command)->cmds)
			if (lfirst_node(AlterTableCmd, cell)->behavior == DROP_CASCADE)
				return true;
		return false;
	}
	if (!IsA(command, DropStmt) || drop->behavior == DROP_CASCADE)
		return true;

	switch (drop->removeType)
	{
		case OBJECT_TABLE:
		case OBJECT_VIEW:
		case OBJECT_MATVIEW:
		case OBJECT_FOREIGN_TABLE:
		case OBJECT_SEQUENCE:
		case OBJECT_SCHEMA:
		case OBJECT_EXTENSION:
			return true;
		default:
			return false;
	}
}

/* The function of all of guard's event triggers. */
SQL_FUNCTION(guard_follow_ddl);
Datum
guard_follow_ddl(PG_FUNCTION_ARGS)
{
	const EventTriggerData *event = (EventTriggerData *) fcinfo->context;
	Change change = {0};

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function \"%s\" must be called as an event trigger", "follow_ddl"));
	if (IsBinaryUpgrade)
		PG_RETURN_VOID();

	if (strcmp(event->event, "ddl_command_start") == 0)
		command_starts(event->parsetree);
	else if (strcmp(event->event, "sql_drop") == 0)
	{
		if (may_drop_relations(event->parsetree))
			follow_drop();
	}
	else if (read_change(event->parsetree, &change))
		follow_change(&change);
	PG_RETURN_VOID();
}
