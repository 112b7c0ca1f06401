/*
 * finding.c
 *		Weighs the evidence on a column, and words it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_attribute.h"
#include "catalog/pg_class.h"
#include "commands/comment.h"
#include "lib/stringinfo.h"
#include "utils/syscache.h"

#include "scan/finding.h"

Topic
topic_of_relation(Oid relid, const char *name)
{
	Topic topic = topic_of_name(name);
	bool has_email = false;
	bool has_phone = false;
	HeapTuple tuple;

	for (AttrNumber number = 1;
		 topic == TOPIC_UNKNOWN &&
		 (tuple = SearchSysCache2(ATTNUM, ObjectIdGetDatum(relid), Int16GetDatum(number))) != NULL;
		 number++)
	{
		Form_pg_attribute column = (Form_pg_attribute) GETSTRUCT(tuple);
		DataKind kind = DATA_NONE;

		if (!column->attisdropped)
			kind = kind_of_name(NameStr(column->attname), class_of_type(column->atttypid), topic);
		ReleaseSysCache(tuple);
		has_email |= kind == DATA_EMAIL;
		has_phone |= kind == DATA_PHONE;
		if (kind == DATA_CPF || kind == DATA_SSN || kind == DATA_BIRTH_DATE ||
			kind == DATA_SALARY || (has_email && has_phone))
			topic = TOPIC_PEOPLE;
	}
	return topic;
}

static bool
values_show(const Column *column, Topic topic, DataKind kind)
{
	const Tally *tally = &column->tally;

	if (!tally_shows(tally, kind, class_of_type(column->type)))
		return false;
	if (kind == DATA_BIRTH_DATE && topic != TOPIC_PEOPLE)
		return false;
	return !name_explains(column->name, kind);
}

static StringInfo
next_clause(StringInfo evidence)
{
	if (evidence->len > 0)
		appendStringInfoString(evidence, "; ");
	return evidence;
}

bool
judge_column(Oid relid, Topic topic, const Column *column, Finding *finding)
{
	TypeClass class = class_of_type(column->type);
	const char *comment = GetComment(relid, RelationRelationId, column->number);
	DataKind by_name = kind_of_name(column->name, class, topic);
	DataKind by_comment = comment ? kind_of_comment(comment, class, topic) : DATA_NONE;
	DataKind by_values = DATA_NONE;
	bool is_pure = true;
	StringInfoData evidence;

	initStringInfo(&evidence);
	if (by_name != DATA_NONE)
		appendStringInfo(&evidence, "the name suggests %s", name_of_kind(by_name));
	if (by_comment != DATA_NONE)
		appendStringInfo(next_clause(&evidence), "the comment suggests %s",
						 name_of_kind(by_comment));
	if (class == CLASS_INET)
	{
		appendStringInfoString(next_clause(&evidence), "the type is inet");
		by_values = DATA_IP_ADDRESS;
	}

	for (DataKind kind = 0; kind < NUM_DATA_KINDS; kind++)
	{
		const KindTally *counts = &column->tally.of[kind];
		bool is_shown = values_show(column, topic, kind);

		if (is_shown)
			appendStringInfo(next_clause(&evidence), "%s in %d of %d sampled values",
							 name_of_kind(kind), counts->values, column->tally.values);
		else if (counts->keys > 0)
			appendStringInfo(next_clause(&evidence), "a key suggests %s", name_of_kind(kind));
		else
			continue;
		is_pure &= by_values == DATA_NONE && counts->keys == 0 && counts->wholes >= counts->values;
		by_values = Min(by_values, kind);
	}

	/* Values know better than a name, and a name than a comment.  But a secret stays one. */
	finding->kind = by_name != DATA_NONE ? by_name : by_comment;
	if (by_values != DATA_NONE)
		finding->kind = finding->kind <= DATA_TOKEN ? Min(finding->kind, by_values) : by_values;
	if (finding->kind == DATA_NONE)
		return false;
	finding->evidence = evidence.data;
	finding->mask = mask_for(finding->kind, column->type, is_pure);
	return true;
}
