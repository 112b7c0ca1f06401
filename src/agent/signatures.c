/*
 * signatures.c
 *		Writes how to call each allowed function.
 *
 * The server's own pg_get_function_arguments() would show the defaults, which can hold a secret.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "commands/comment.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "agent/agent.h"
#include "agent/relation_text.h"
#include "agent/signatures.h"
#include "base/names.h"
#include "base/text.h"

#define MAX_COMMENT_BYTES 200

static bool
can_be_called(Form_pg_proc proc)
{
	for (int i = 0; i < proc->pronargs; i++)
		if (proc->proargtypes.values[i] == INTERNALOID)
			return false;
	return proc->prokind != PROKIND_PROCEDURE && proc->prorettype != TRIGGEROID &&
		   proc->prorettype != EVENT_TRIGGEROID && proc->prorettype != INTERNALOID;
}

static char *
signature_of(HeapTuple tuple)
{
	Form_pg_proc proc = (Form_pg_proc) GETSTRUCT(tuple);
	Oid *types;
	char **names;
	char *modes;
	int count = get_func_arg_info(tuple, &types, &names, &modes);
	int inputs = 0;
	StringInfoData line;
	StringInfoData outputs;

	initStringInfo(&line);
	initStringInfo(&outputs);
	appendStringInfo(&line, "  %s(", function_display_name(proc->oid));
	for (int i = 0; i < count; i++)
	{
		int mode = modes ? modes[i] : PROARGMODE_IN;
		char *argument = format_type_be(types[i]);

		if (names && *names[i])
			argument = psprintf("%s %s", quote_identifier(names[i]), argument);
		if (mode != PROARGMODE_IN && mode != PROARGMODE_VARIADIC)
			appendStringInfo(&outputs, "%s%s", outputs.len ? ", " : "", argument);
		if (mode == PROARGMODE_OUT || mode == PROARGMODE_TABLE)
			continue;
		appendStringInfo(&line, "%s%s%s%s", inputs ? ", " : "",
						 mode == PROARGMODE_VARIADIC ? "variadic " : "", argument,
						 inputs >= proc->pronargs - proc->pronargdefaults ? " [optional]" : "");
		inputs++;
	}
	appendStringInfo(&line, ") returns %s%s%s", proc->proretset ? "setof " : "",
					 proc->prorettype == RECORDOID && outputs.len
						 ? psprintf("(%s)", outputs.data)
						 : format_type_be(proc->prorettype),
					 proc->prokind == PROKIND_AGGREGATE ? " [aggregate]"
					 : proc->prokind == PROKIND_WINDOW	? " [window]"
														: "");
	append_comment(&line, GetComment(proc->oid, ProcedureRelationId, 0), MAX_COMMENT_BYTES);
	return line.data;
}

static bool
is_asked_for(Form_pg_proc proc, List *patterns)
{
	const char *schema = get_namespace_name(proc->pronamespace);
	ListCell *cell;

	foreach(cell, schema ? patterns : NIL)
		if (object_name_matches(lfirst(cell), schema, NameStr(proc->proname)))
			return true;
	return false;
}

void
append_signatures(StringInfo text, Policy *policy, List *patterns, int max_bytes)
{
	List *asked = NIL;
	List *others = NIL;
	List *lines;
	int end = text->len + max_bytes;
	int shown = 0;
	ListCell *cell;

	foreach(cell, vouched_functions(policy))
	{
		HeapTuple tuple = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(lfirst_oid(cell)));
		List **group;

		CHECK_FOR_INTERRUPTS();
		if (!tuple || !can_be_called((Form_pg_proc) GETSTRUCT(tuple)))
			continue;
		group = is_asked_for((Form_pg_proc) GETSTRUCT(tuple), patterns) ? &asked : &others;
		*group = lappend(*group, signature_of(tuple));
	}
	list_sort(asked, compare_texts);
	list_sort(others, compare_texts);
	lines = list_concat(asked, others);
	if (!lines)
		return;

	appendStringInfoString(text, "\nFunctions:\n");
	while (shown < list_length(lines) && text->len + (int) strlen(list_nth(lines, shown)) <= end)
		appendStringInfoString(text, list_nth(lines, shown++));
	if (shown < list_length(lines))
		appendStringInfo(text, "  and %d more: for one, send SELECT guard.describe('its_name')\n",
						 list_length(lines) - shown);
}
