/*
 * remedy.c
 *		Rewrites a site whose types do not fit, if the server would accept the result.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "advice/wording.h"
#include "diagnose/operand.h"
#include "diagnose/remedy.h"
#include "diagnose/template.h"

/* A fix quotes a site of up to this length.  Of a longer one it leaves out the long operands. */
#define MAX_SITE_BYTES 110
#define MAX_OPERAND_BYTES 50

/* Each comparison, and the one that says the same of its operands the other way round. */
static const char *const mirrors[][2] = {{"=", "="}, {"<>", "<>"}, {"<", ">"},
										 {">", "<"}, {"<=", ">="}, {">=", "<="}};

static const char *
mirror_of(const char *name)
{
	for (int i = 0; i < lengthof(mirrors); i++)
		if (strcmp(name, mirrors[i][0]) == 0)
			return mirrors[i][1];
	return NULL;
}

/* A call's OVER and FILTER stay as they are, so they are left out. */
static Span
span_of_site(const char *text, const Site *site)
{
	const FuncCall *call = site->kind == SITE_CALL ? (FuncCall *) site->node : NULL;

	if (IsA(site->node, SelectStmt))
		return NO_SPAN;
	if (call && binds_tightly(site->node) && list_length(site->operands) == list_length(call->args))
		return span_to_closer(text, call->location);
	return span_of(text, site->node);
}

static bool
is_short(Span span, int max_bytes)
{
	return span.start >= 0 && span.end - span.start <= max_bytes;
}

static Filling
filling_for(Survey *survey, const Site *site, bool is_mirrored)
{
	Span span = span_of_site(survey->inference.mistake->text, site);

	return (Filling){survey, site, is_mirrored, NULL,
					 is_short(span, MAX_SITE_BYTES) ? MAX_SITE_BYTES : MAX_OPERAND_BYTES};
}

static Edit *
new_edit(Span span, const char *text)
{
	Edit *edit = palloc(sizeof(Edit));

	*edit = (Edit){span, text};
	return edit;
}

/* An Edit that puts "..." for each long operand, except those that one of the "others" is for. */
static List *
elisions(const char *text, const Site *site, List *others)
{
	List *edits = NIL;
	ListCell *item;
	ListCell *cell;

	foreach(item, site->operands)
	{
		Span span = span_of(text, ((Operand *) lfirst(item))->node);
		bool is_left_out = span.start >= 0 && !is_short(span, MAX_OPERAND_BYTES);

		foreach(cell, others)
			is_left_out &= ((Edit *) lfirst(cell))->span.start != span.start;
		if (is_left_out)
			edits = lappend(edits, new_edit(span, "..."));
	}
	return edits;
}

/* For a site that cannot be quoted, such as a UNION or a long list. */
static const char *
list_edits(const char *text, const Site *site, List *edits)
{
	List *phrases = NIL;
	ListCell *cell;

	foreach(cell, edits)
	{
		const Edit *edit = lfirst(cell);

		phrases = lappend(
			phrases,
			psprintf("for %s write %s",
					 is_short(edit->span, MAX_OPERAND_BYTES) ? excerpt(text, edit->span) : "...",
					 edit->text));
	}
	return psprintf("in the %s, %s",
					IsA(site->node, SelectStmt)	  ? "select lists"
					: IsA(site->node, CaseExpr)	  ? "CASE"
					: site->kind == SITE_OPERATOR ? "comparison"
												  : "arguments",
					join_words(phrases, "and", MAX_SITE_BYTES));
}

/* Words the fix for new text in place of the whole site, or else for a List of Edits within it. */
static bool
report(Survey *survey, const Site *site, const char *whole, List *edits, const char *remark)
{
	const char *text = survey->inference.mistake->text;
	Span span = span_of_site(text, site);
	const char *old = NULL;
	const char *fix;

	if (is_short(span, MAX_SITE_BYTES))
	{
		add_replacement(survey, (Edit){span, whole ? whole : repaired_text(survey, span, edits)},
						remark);
		return true;
	}

	if (span.start >= 0)
		old = edited_text(text, span, elisions(text, site, NIL));
	if (old && strlen(old) <= MAX_SITE_BYTES)
		fix = psprintf(
			"for %s write %s", old,
			whole ? whole
				  : repaired_text(survey, span, list_concat(elisions(text, site, edits), edits)));
	else if (edits)
		fix = list_edits(text, site, edits);
	else
		return false;
	return add_advice(survey, remark ? psprintf("%s, %s", fix, remark) : fix);
}

static bool
rewrite_each(Filling *filling, Site *site, List *templates, const char *remark)
{
	Survey *survey = filling->survey;
	const FuncCall *call = site->kind == SITE_CALL ? (FuncCall *) site->node : NULL;
	Inference strict = {survey->inference.mistake, .is_strict = true};
	Site repaired = *site;
	List *edits = NIL;
	ListCell *item;
	ListCell *cell;

	repaired.operands = NIL;
	forboth(item, site->operands, cell, templates)
	{
		const Operand *old = lfirst(item);
		const char *template = lfirst(cell);
		ListCell *part;

		CHECK_FOR_INTERRUPTS();
		if (!template)
		{
			repaired.operands =
				lappend(repaired.operands, memcpy(palloc(sizeof(Operand)), old, sizeof(Operand)));
			continue;
		}

		/* Only a cast can be applied to each element of an array. */
		if (old->is_quantified && strncmp(template, "$_::", strlen("$_::")) != 0)
			return false;
		if (old->is_quantified)
			template = psprintf("%s[]", template);
		filling->current = old;
		foreach(part, try_template(filling, template))
		{
			((Operand *) lfirst(part))->is_quantified = old->is_quantified;
			repaired.operands = lappend(repaired.operands, lfirst(part));
		}
		edits = lappend(edits, new_edit(span_of(survey->inference.mistake->text, old->node),
										fill_template(filling, template)));
		if (((Edit *) llast(edits))->span.start < 0)
			return false;
	}
	if (!edits || (call && list_length(repaired.operands) > FUNC_MAX_ARGS))
		return false;
	if (call && call->agg_distinct && call->agg_order)
		remark = "with any such cast in its ORDER BY too";
	judge_site(&strict, &repaired);
	if (!OidIsValid(repaired.result) || !report(survey, site, NULL, edits, remark))
		return false;
	site->result = repaired.result;
	return true;
}

bool
rewrite_operands(Survey *survey, Site *site, List *templates, const char *remark)
{
	Filling filling = filling_for(survey, site, false);

	return rewrite_each(&filling, site, templates, remark);
}

/* Whether new text for a call has its DISTINCT, and can be followed by its FILTER and OVER. */
static bool
can_replace_call(const FuncCall *old, const Node *node)
{
	const FuncCall *new = IsA(node, FuncCall) ? (const FuncCall *) node : NULL;

	if (!new)
		return !old->agg_distinct && !old->agg_filter && !old->over;
	return old->agg_distinct == new->agg_distinct && !(old->agg_filter && new->agg_filter) &&
		   !(old->over && new->agg_within_group);
}

static bool
rewrite_whole(const Filling *filling, Site *site, const char *template, const char *remark)
{
	const Operand *new;

	if (!site->is_plain || (filling->is_mirrored && !mirror_of(site->name)))
		return false;
	new = linitial(try_template(filling, template));
	if (!OidIsValid(new->type) ||
		(site->kind == SITE_CALL && !can_replace_call((FuncCall *) site->node, new->node)) ||
		!report(filling->survey, site, fill_template(filling, template), NIL, remark))
		return false;
	site->result = new->type;
	return true;
}

static bool
takes_count(const Remedy *remedy, int count)
{
	int wanted = 0;

	while (wanted < MAX_REMEDY_OPERANDS && remedy->operands[wanted])
		if (strcmp(remedy->operands[wanted++], "...") == 0)
			return count >= wanted - 1;
	return count == wanted;
}

/*
 * Whether the remedy is for these operands, and if so its template for each.  "words" has
 * a List of words for each operand.
 */
static bool
match_operands(const Remedy *remedy, const Site *site, List *words, bool is_mirrored,
			   List **templates)
{
	ListCell *item;
	ListCell *cell;

	if (site->kind == SITE_CALL && !takes_count(remedy, list_length(site->operands)))
		return false;
	forboth(item, site->operands, cell, words)
	{
		const Operand *operand = lfirst(item);
		int side = is_mirrored ? 1 - operand->side : operand->side;
		const char *pattern =
			side >= 0 && side < MAX_REMEDY_OPERANDS ? remedy->operands[side] : NULL;

		/* An item of a list that fits may stay, if what it is compared with does. */
		bool stays = site->kind == SITE_OPERATOR && operand->side == 1 && operand->fits &&
					 !remedy->each[1 - side];

		if (!pattern || strcmp(pattern, "...") == 0 || stays)
			*templates = lappend(*templates, NULL);
		else if (has_any_word(lfirst(cell), pattern))
			*templates = lappend(*templates, unconstify(char *, remedy->each[side]));
		else
			return false;
	}
	return true;
}

static bool
try_remedy(Survey *survey, Site *site, List *words, const Remedy *remedy, bool is_mirrored)
{
	const char *name = is_mirrored && mirror_of(site->name) ? mirror_of(site->name) : site->name;
	List *templates = NIL;
	const char *remark;
	Filling filling;

	if (!has_any_word(list_make1(unconstify(char *, name)), remedy->names) ||
		!match_operands(remedy, site, words, is_mirrored, &templates))
		return false;
	filling = filling_for(survey, site, is_mirrored);
	remark = remedy->remark ? fill_template(&filling, remedy->remark) : NULL;
	if (remedy->whole)
		return rewrite_whole(&filling, site, remedy->whole, remark);
	for (int i = 0; i < MAX_REMEDY_OPERANDS; i++)
		if (remedy->each[i])
			return rewrite_each(&filling, site, templates, remark);
	return add_advice(survey, remark);
}

bool
apply_remedy(Survey *survey, Site *site)
{
	bool has_two_sides = site->kind == SITE_OPERATOR || site->kind == SITE_CHOICE;
	const Remedy *remedy = has_two_sides			 ? operator_remedies
						   : site->kind == SITE_CALL ? call_remedies
													 : cast_remedies;
	List *words = NIL;
	ListCell *cell;

	foreach(cell, site->operands)
		words = lappend(words, words_for_operand(&survey->inference, lfirst(cell)));
	for (; remedy->names; remedy++)
		if (try_remedy(survey, site, words, remedy, false) ||
			(has_two_sides && try_remedy(survey, site, words, remedy, true)))
		{
			if (remedy->is_guess)
				site->result = InvalidOid;
			return true;
		}
	return false;
}
