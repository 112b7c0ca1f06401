/*
 * relation_text.c
 *		Writes what a model needs to know of one relation.
 */
#include "postgres.h"

#include <math.h>

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_attribute.h"
#include "catalog/pg_class.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_conversion.h"
#include "catalog/pg_index.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_partitioned_table.h"
#include "commands/comment.h"
#include "common/string.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "advice/offer.h"
#include "advice/wording.h"
#include "agent/agent.h"
#include "agent/check_lists.h"
#include "agent/relation_text.h"
#include "base/compat.h"
#include "base/letters.h"
#include "base/text.h"
#include "policy/masks.h"
#include "policy/statistics.h"

#define MAX_COMMENT_BYTES 500
#define MAX_VALUES 30
#define MAX_VALUE_BYTES 80
#define MAX_LIST_BYTES 1000

/* One character that the client's encoding lacks would fail the whole answer. */
static bool
client_can_read(char *text)
{
	int server = GetDatabaseEncoding();
	int client = pg_get_client_encoding();
	int length = (int) strlen(text);
	int room = length * MAX_CONVERSION_GROWTH + 1;
	Oid conversion;

	if (client == server || client == PG_SQL_ASCII || pg_is_ascii(text))
		return true;
	if (server == PG_SQL_ASCII)
		return pg_verify_mbstr(client, text, length, true);
	conversion = FindDefaultConversion(PG_CATALOG_NAMESPACE, server, client);
	return OidIsValid(conversion) &&
		   pg_do_encoding_conversion_buf(conversion, server, client, (unsigned char *) text, length,
										 palloc(room), room, true) == length;
}

/* On one line, so that it cannot pass for a relation or a rule. */
static char *
comment_line(const char *comment, int max_bytes)
{
	int length = (int) strlen(comment);
	int mark = (int) strlen("...");
	char *line;

	/* SQL_ASCII mostly holds UTF-8, which the server would cut inside a character. */
	if (GetDatabaseEncoding() == PG_SQL_ASCII && length > max_bytes)
		max_bytes = pg_encoding_mbcliplen(PG_UTF8, comment, length, max_bytes - mark) + mark;
	line = on_one_line(shorten(comment, max_bytes));
	return client_can_read(line) ? line : escape_non_ascii(line);
}

void
append_comment(StringInfo text, const char *comment, int max_bytes)
{
	if (comment)
		appendStringInfo(text, " -- %s", comment_line(comment, max_bytes));
	appendStringInfoChar(text, '\n');
}

void
append_heading(StringInfo text, const AllowedRelation *relation, int max_comment_bytes)
{
	appendStringInfo(text, "%s%s %s", relation->kind == RELKIND_MATVIEW ? "materialized " : "",
					 relation_noun(relation->relid), allowed_name(relation));
	append_comment(text, GetComment(relation->relid, RelationRelationId, 0), max_comment_bytes);
}

static void
start_column(StringInfo text, const Column *column)
{
	appendStringInfo(text, "  %s %s", quote_identifier(column->name),
					 format_type_with_typemod(column->type, column->typmod));
}

static void
end_column(StringInfo text, Oid relid, const Column *column, int max_comment_bytes)
{
	if (column->mask)
		appendStringInfo(text, " [masked: %s]", mask_label(column->mask->kind));
	append_comment(text, GetComment(relid, RelationRelationId, column->number), max_comment_bytes);
}

void
append_brief_column(StringInfo text, Oid relid, const Column *column, int max_comment_bytes)
{
	start_column(text, column);
	end_column(text, relid, column, max_comment_bytes);
}

/*
 * Adds the value as a query would write it.  One that is long or would break the line is left
 * out, since a part of it would match nothing.  So is one that the client cannot read.
 */
static List *
with_literal(List *literals, char *value, Oid type)
{
	if (strlen(value) > MAX_VALUE_BYTES || strcmp(on_one_line(value), value) != 0 ||
		!client_can_read(value))
		return literals;
	if (is_plain_number(getBaseType(type)) && value[strspn(value, "-.0123456789")] == '\0')
		return lappend(literals, value);
	return lappend(literals, quote_literal_cstr(value));
}

/* False if there is no list, or it cannot be shown whole. */
static bool
append_check_list(StringInfo text, List *checks, const Column *column)
{
	List *values = listed_values(checks, column);
	List *literals = NIL;
	ListCell *cell;

	foreach(cell, values)
	{
		const Const *value = lfirst(cell);
		Oid output;
		bool is_varlena;

		CHECK_FOR_INTERRUPTS();
		getTypeOutputInfo(value->consttype, &output, &is_varlena);
		literals = with_literal(literals, OidOutputFunctionCall(output, value->constvalue),
								value->consttype);
	}
	if (!values || list_length(literals) < list_length(values))
		return false;
	appendStringInfo(text, " (%s)", join_words(literals, "or", MAX_LIST_BYTES));
	return true;
}

static void
append_values(StringInfo text, const Statistics *statistics, const Column *column)
{
	bool has_others;
	List *values = sampled_values(statistics, column->number, MAX_VALUES, &has_others);
	List *literals = NIL;
	ListCell *cell;

	foreach(cell, values)
		literals = with_literal(literals, lfirst(cell), column->type);
	if (literals)
		appendStringInfo(text, " [values%s: %s]",
						 has_others || list_length(literals) < list_length(values) ? " include"
																				   : " seen",
						 join_words(literals, "and", MAX_LIST_BYTES));
}

/* In the one form that every DateStyle reads alike. */
static char *
date_literal(DateADT day)
{
	char written[MAXDATELEN + 1];
	struct pg_tm parts;

	j2date(day + POSTGRES_EPOCH_JDATE, &parts.tm_year, &parts.tm_mon, &parts.tm_mday);
	EncodeDateOnly(&parts, USE_ISO_DATES, written);
	return quote_literal_cstr(written);
}

static bool
is_not_null(Oid relid, const Column *column)
{
	HeapTuple tuple = SearchSysCacheCopyAttNum(relid, column->number);

	return tuple && ((Form_pg_attribute) GETSTRUCT(tuple))->attnotnull &&
		   not_null_is_proven(relid, column->number);
}

/* What is known of a relation's values.  A part that is not to be shown is empty. */
typedef struct Contents
{
	bool has_constraints;
	List *checks;
	const Statistics *statistics;
} Contents;

static void
append_column(StringInfo text, Oid relid, const Column *column, const Contents *contents)
{
	Oid enum_type = enum_type_within(column->type);
	DateRange range;

	/* A constraint tells of the real values, and need not hold for the masked ones. */
	bool is_constrained = contents->has_constraints && !column->mask;

	CHECK_FOR_INTERRUPTS();
	start_column(text, column);
	if (is_constrained && is_not_null(relid, column))
		appendStringInfoString(text, " not null");
	if (!is_constrained || !append_check_list(text, contents->checks, column))
	{
		if (OidIsValid(enum_type))
			appendStringInfo(text, " (%s)",
							 join_words(enum_literals(enum_type), "or", MAX_LIST_BYTES));
		else if (sampled_date_range(contents->statistics, column->number, &range))
			appendStringInfo(text, " [from about %s to %s]", date_literal(range.first),
							 date_literal(range.last));
		else
			append_values(text, contents->statistics, column);
	}
	end_column(text, relid, column, MAX_COMMENT_BYTES);
}

/* To two digits, so that a prompt does not change with each ANALYZE. */
static void
append_row_count(StringInfo text, double rows)
{
	double unit;

	if (rows < 1)
		return;
	unit = pow(10, Max(floor(log10(rows)) - 1, 0));
	rows = rint(rows / unit) * unit;
	appendStringInfo(text, "  about %.0f row%s\n", rows, rows == 1 ? "" : "s");
}

/* The quoted names of the numbered columns, with commas.  NULL if one is not in "columns". */
static char *
column_list(List *columns, const AttrNumber *numbers, int count)
{
	StringInfoData names;
	ListCell *cell;

	initStringInfo(&names);
	for (int i = 0; i < count; i++)
	{
		const Column *found = NULL;

		foreach(cell, columns)
			if (((Column *) lfirst(cell))->number == numbers[i])
				found = lfirst(cell);
		if (!found)
			return NULL;
		appendStringInfo(&names, "%s%s", i ? ", " : "", quote_identifier(found->name));
	}
	return names.data;
}

static void
append_indexes(StringInfo text, Oid relid, List *columns)
{
	Relation catalog = table_open(IndexRelationId, AccessShareLock);
	SysScanDesc scan = scan_by_oid(catalog, IndexIndrelidIndexId, Anum_pg_index_indrelid, relid);
	HeapTuple tuple;
	List *lines = NIL;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_index index = (Form_pg_index) GETSTRUCT(tuple);
		char *names = column_list(columns, index->indkey.values, index->indnkeyatts);

		if (!names || !index->indisvalid || !heap_attisnull(tuple, Anum_pg_index_indpred, NULL))
			continue;
		if (index->indisprimary)
			appendStringInfo(text, "  primary key (%s)\n", names);
		else
			lines = lappend(
				lines, psprintf("  %s (%s)\n", index->indisunique ? "unique" : "index", names));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	/* The catalog's own order can change, and a changed prompt misses the model's cache. */
	list_sort(lines, compare_texts);
	for (int i = 0; i < list_length(lines); i++)
		appendStringInfoString(text, list_nth(lines, i));

	tuple = SearchSysCache1(PARTRELID, ObjectIdGetDatum(relid));
	if (HeapTupleIsValid(tuple))
	{
		Form_pg_partitioned_table key = (Form_pg_partitioned_table) GETSTRUCT(tuple);
		char *names = column_list(columns, key->partattrs.values, key->partnatts);

		if (names)
			appendStringInfo(text, "  partitioned by (%s)\n", names);
		ReleaseSysCache(tuple);
	}
}

/*
 * The server repeats a foreign key for each partition that it refers to, though a row's
 * counterpart may lie in any of them.
 */
static bool
is_copy_for_referenced_partition(Form_pg_constraint key)
{
	HeapTuple parent = SearchSysCacheCopy1(CONSTROID, ObjectIdGetDatum(key->conparentid));

	return parent && ((Form_pg_constraint) GETSTRUCT(parent))->confrelid != key->confrelid;
}

static void
append_foreign_keys(StringInfo text, Policy *policy, Oid relid, List *columns)
{
	Relation catalog = table_open(ConstraintRelationId, AccessShareLock);
	SysScanDesc scan =
		scan_by_oid(catalog, ConstraintRelidTypidNameIndexId, Anum_pg_constraint_conrelid, relid);
	HeapTuple tuple;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_constraint constraint = (Form_pg_constraint) GETSTRUCT(tuple);
		AttrNumber own[INDEX_MAX_KEYS];
		AttrNumber referenced[INDEX_MAX_KEYS];
		int count;
		char *from;
		char *to;

		if (constraint->contype != CONSTRAINT_FOREIGN ||
			is_copy_for_referenced_partition(constraint))
			continue;
		DECONSTRUCT_FOREIGN_KEY(tuple, &count, own, referenced);
		from = column_list(columns, own, count);
		to = column_list(usable_columns(policy, constraint->confrelid), referenced, count);
		if (from && to)
			appendStringInfo(text, "  foreign key (%s) references %s (%s)\n", from,
							 relation_display_name(constraint->confrelid), to);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

static void
append_column_rules(StringInfo text, Policy *policy, Oid relid, List *columns)
{
	const RelationVerdict *verdict = relation_verdict(policy, relid);
	ListCell *cell;

	foreach(cell, verdict->filter_columns)
	{
		AttrNumber number = (AttrNumber) lfirst_int(cell);
		char *name = column_list(columns, &number, 1);

		if (name)
			appendStringInfo(text, "  every query must filter on %s, by =, <, >, BETWEEN or IN\n",
							 name);
	}
	if (verdict->masked_columns)
		appendStringInfoString(text, "  a masked column shows no real value, so never compare it "
									 "with one; a hash still joins and counts\n");
	if (verdict->denied_columns)
		appendStringInfoString(text,
							   "  only these columns are allowed: name them, and never use *\n");
}

void
append_relation(StringInfo text, Policy *policy, const AllowedRelation *relation, Detail detail)
{
	Oid relid = relation->relid;
	List *columns = shown_columns(policy, relid);
	const Statistics *statistics = NULL;
	Contents contents = {detail >= DETAIL_CONSTRAINTS};
	ListCell *cell;

	if (detail >= DETAIL_CONSTRAINTS)
	{
		statistics = visible_statistics(policy, relid);
		contents.checks = relation_checks(relid);
	}
	if (detail >= DETAIL_VALUES)
		contents.statistics = statistics;

	append_heading(text, relation, MAX_COMMENT_BYTES);
	foreach(cell, columns)
		append_column(text, relid, lfirst(cell), &contents);
	append_indexes(text, relid, columns);
	append_foreign_keys(text, policy, relid, columns);
	append_column_rules(text, policy, relid, columns);
	append_row_count(text, estimated_rows(statistics));
}
