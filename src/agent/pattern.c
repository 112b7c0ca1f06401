/*
 * pattern.c
 *		Parses a list of patterns, and finds the relations that they match.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "advice/spelling.h"
#include "agent/pattern.h"
#include "base/letters.h"
#include "base/names.h"
#include "base/subtransaction.h"
#include "base/text.h"

#define MAX_PATTERNS 200

static void
reject(const char *pattern, const char *fault, const char *other_way)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_NAME),
			errmsg("guard: invalid pattern %s: %s. Give names such as 'orders, shop.pay*, "
				   "\"Order Lines\"'%s.",
				   quote_literal_cstr(shorten(pattern, 100)), fault, other_way));
}

static List *
add_pattern(List *patterns, char *item, const char *other_way)
{
	ObjectName *name;
	const char *fault;

	item += strspn(item, " \t\r\n");
	if (*item == '\0')
		return patterns;
	if (list_length(patterns) == MAX_PATTERNS)
		reject(item, "a list may have only " CppAsString2(MAX_PATTERNS) " names", other_way);

	/* A model may write % for *. */
	if (!strchr(item, '"'))
		for (char *p = item; (p = strchr(p, '%')) != NULL;)
			*p = '*';
	name = palloc(sizeof(ObjectName));
	if ((fault = parse_object_name(item, name)) != NULL)
		reject(item, fault, other_way);
	return lappend(patterns, name);
}

static List *
add_list(List *patterns, const char *list, const char *other_way)
{
	bool is_quoted = false;

	for (const char *at = list;; at++)
	{
		CHECK_FOR_INTERRUPTS();
		is_quoted ^= *at == '"';
		if (*at != '\0' && (*at != ',' || is_quoted))
			continue;
		patterns = add_pattern(patterns, pnstrdup(list, at - list), other_way);
		if (*at == '\0')
			return patterns;
		list = at + 1;
	}
}

List *
parse_pattern_array(ArrayType *array, const char *other_way)
{
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	List *patterns = NIL;
	Datum item;
	bool isnull;

	while (array_iterate(iterator, &item, &isnull))
		if (!isnull)
			patterns = add_list(patterns, TextDatumGetCString(item), other_way);
	return patterns;
}

/* Replaces a C string by the array that it spells. */
static void
read_array(void *arg)
{
	Datum *value = arg;

	*value = OidInputFunctionCall(F_ARRAY_IN, DatumGetCString(*value), TEXTOID, -1);
}

List *
parse_patterns(const char *list, const char *other_way)
{
	Datum value = CStringGetDatum(list);

	/* A driver sends an array without its type, and the server then takes it for text. */
	if (*list == '{' && try_in_subtransaction(read_array, &value) == NULL)
		return parse_pattern_array(DatumGetArrayTypeP(value), other_way);
	return add_list(NIL, list, other_way);
}

/* For a bare word that names no relation: it may be a schema's name, or part of a relation's. */
static bool
matches_loosely(const char *word, const AllowedRelation *relation)
{
	return strcmp(relation->schema, word) == 0 || strstr(NameStr(relation->name), word) ||
		   same_letters(NameStr(relation->name), word);
}

/* Marks the relations that match, and returns whether there was any. */
static bool
mark_matches(Policy *policy, List *relations, const ObjectName *pattern, bool is_loose, bool *marks)
{
	bool found = false;
	ListCell *cell;

	foreach(cell, relations)
	{
		const AllowedRelation *relation = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if ((is_loose ? matches_loosely(pattern->name, relation)
					  : object_name_matches(pattern, relation->schema, NameStr(relation->name))) &&
			proves_allowed(policy, relation))
			found = marks[foreach_current_index(cell)] = true;
	}
	return found;
}

List *
relations_matching(Policy *policy, List *patterns, List **unmatched)
{
	List *relations = relations_by_rules(policy);
	bool *marks = palloc0(sizeof(bool) * list_length(relations));
	List *matching = NIL;
	ListCell *cell;

	foreach(cell, patterns)
	{
		const ObjectName *pattern = lfirst(cell);

		if (!mark_matches(policy, relations, pattern, false, marks) &&
			(pattern->schema || pattern->wildcard ||
			 !mark_matches(policy, relations, pattern, true, marks)))
			*unmatched = lappend(*unmatched, on_one_line(shorten(pattern->display, 100)));
	}
	foreach(cell, relations)
		if (marks[foreach_current_index(cell)])
			matching = lappend(matching, lfirst(cell));
	return matching;
}
