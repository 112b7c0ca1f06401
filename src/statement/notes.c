/*
 * notes.c
 *		Keeps the current statement's notes, and turns them into a draft.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "statement/message.h"
#include "statement/notes.h"
#include "trace/values.h"

pg_attribute_always_inline void
note_facts(Check *check)
{
	Notes *notes = &current_message()->notes;
	ListCell *cell;

	notes->reads_data = check->facts.kind == QUERY_DATA;
	notes->num_relations = 0;
	foreach(cell, check->facts.relations)
	{
		const char *name = relation_verdict(policy_of(check), lfirst_oid(cell))->name;

		if (notes->num_relations < lengthof(notes->relations))
			notes->relations[notes->num_relations++] = name;
	}
	if (unlikely(check->facts.findings))
		(void) note_findings(check->facts.findings);
}

void
note_cost(Cost cost)
{
	current_message()->notes.cost = cost;
}

void
note_parameters(const Subject *subject, ParamListInfo params)
{
	if (unlikely(subject->limits.log_parameters) && params)
	{
		MemoryContext caller = MemoryContextSwitchTo(MessageContext);

		current_message()->notes.parameters = parameter_texts(params);
		MemoryContextSwitchTo(caller);
	}
}

pg_attribute_always_inline void
note_settings(Draft *draft, const Subject *subject)
{
	draft->actor = guard_actor[0] ? pstrdup(guard_actor) : "";
	if (unlikely(subject->limits.allowed_settings[0]))
		draft->settings = setting_texts(subject->limits.allowed_settings);
}

List *
note_findings(List *problems)
{
	Notes *notes = &current_message()->notes;
	List *all = merge_problems(list_copy(notes->findings), problems);

	if (list_length(all) > list_length(notes->findings))
	{
		MemoryContext caller = MemoryContextSwitchTo(MessageContext);

		notes->findings = copy_problems_without_locations(all);
		MemoryContextSwitchTo(caller);
	}
	return copy_problems_without_locations(all);
}

pg_attribute_always_inline void
start_draft(Draft *draft, const Subject *subject, const char *source, const char *query)
{
	Notes *notes = &current_message()->notes;
	ListCell *cell;

	*draft = (Draft){.figures = {.at = GetCurrentStatementStartTimestamp(),
								 .rows = -1,
								 .cost = notes->cost,
								 .reads_data = notes->reads_data,
								 .is_audited = !subject->held.refuses},
					 .source = source ? source : "",
					 .query = query ? query : "",
					 .role = subject->name,
					 .log = subject->limits.log,
					 .log_literals = subject->limits.log_literals,
					 .log_parameters = subject->limits.log_parameters};
	note_settings(draft, subject);
	foreach(cell, notes->parameters)
		draft->parameters = lappend(draft->parameters, lfirst(cell) ? pstrdup(lfirst(cell)) : NULL);
	if (unlikely(notes->findings))
		draft->findings = copy_problems_without_locations(notes->findings);
	for (int i = 0; i < notes->num_relations; i++)
		draft->relations = lappend(draft->relations, unconstify(char *, notes->relations[i]));
	clear_notes(notes);
}

void
start_final_draft(Draft *draft, const Subject *subject, const char *source, const char *query)
{
	start_draft(draft, subject, source, query);
	if (source)
		draft->figures.duration_us = Max(0, GetCurrentTimestamp() - draft->figures.at);
}
