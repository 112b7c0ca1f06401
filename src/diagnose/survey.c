/*
 * survey.c
 *		The repairs that one pass over a text's expressions has come to.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "nodes/value.h"

#include "diagnose/survey.h"

typedef struct Repair
{
	Edit edit;	   /* its text is NULL for advice in other words */
	List *remarks; /* of String */
	int location;
	bool is_culprit;
} Repair;

static bool
lies_within(Span inner, Span outer)
{
	return inner.start >= outer.start && inner.end <= outer.end;
}

static Repair *
new_repair(const Survey *survey, Edit edit, const char *remark)
{
	Repair *repair = palloc(sizeof(Repair));

	*repair = (Repair){edit, remark ? list_make1(makeString(pstrdup(remark))) : NIL,
					   survey->location, survey->is_culprit};
	return repair;
}

void
add_replacement(Survey *survey, Edit edit, const char *remark)
{
	Repair *repair = new_repair(survey, edit, remark);
	ListCell *cell;

	foreach(cell, survey->repairs)
	{
		const Repair *inner = lfirst(cell);

		if (!inner->edit.text || !lies_within(inner->edit.span, edit.span))
			continue;
		repair->remarks = list_concat_unique(repair->remarks, inner->remarks);
		repair->is_culprit |= inner->is_culprit;
		survey->repairs = foreach_delete_current(survey->repairs, cell);
	}
	survey->repairs = lappend(survey->repairs, repair);
}

bool
add_advice(Survey *survey, const char *words)
{
	if (words)
		survey->repairs = lappend(survey->repairs, new_repair(survey, (Edit){NO_SPAN}, words));
	return words != NULL;
}

static int
compare_edits(const ListCell *a, const ListCell *b)
{
	return ((const Edit *) lfirst(a))->span.start - ((const Edit *) lfirst(b))->span.start;
}

char *
edited_text(const char *text, Span span, List *edits)
{
	StringInfoData result;
	ListCell *cell;

	initStringInfo(&result);
	edits = list_copy(edits);
	list_sort(edits, compare_edits);
	foreach(cell, edits)
	{
		const Edit *edit = lfirst(cell);

		if (!lies_within(edit->span, span))
			continue;
		appendBinaryStringInfo(&result, text + span.start, edit->span.start - span.start);
		appendStringInfoString(&result, edit->text);
		span.start = edit->span.end;
	}
	appendBinaryStringInfo(&result, text + span.start, span.end - span.start);
	return excerpt(result.data, (Span){0, result.len});
}

char *
repaired_text(const Survey *survey, Span span, List *edits)
{
	List *all = list_copy(edits);
	ListCell *item;
	ListCell *cell;

	foreach(item, survey->repairs)
	{
		Repair *repair = lfirst(item);
		bool applies = repair->edit.text != NULL;

		foreach(cell, edits)
			applies &= !lies_within(repair->edit.span, ((Edit *) lfirst(cell))->span);
		if (applies)
			all = lappend(all, &repair->edit);
	}
	return edited_text(survey->inference.mistake->text, span, all);
}

static int
compare_repairs(const ListCell *a, const ListCell *b)
{
	return ((const Repair *) lfirst(a))->location - ((const Repair *) lfirst(b))->location;
}

static char *
word_repair(const char *text, const Repair *repair)
{
	StringInfoData fix;
	ListCell *cell;

	initStringInfo(&fix);
	if (repair->edit.text)
		appendStringInfo(&fix, "for %s write %s", excerpt(text, repair->edit.span),
						 repair->edit.text);
	foreach(cell, repair->remarks)
		appendStringInfo(&fix, "%s%s", fix.len ? ", " : "", strVal(lfirst(cell)));
	return fix.data;
}

List *
fixes_of(const Survey *survey, bool for_culprit)
{
	List *repairs = list_copy(survey->repairs);
	List *fixes = NIL;
	ListCell *cell;

	list_sort(repairs, compare_repairs);
	foreach(cell, repairs)
		if (((Repair *) lfirst(cell))->is_culprit == for_culprit)
			fixes = lappend(fixes, word_repair(survey->inference.mistake->text, lfirst(cell)));
	return fixes;
}
