/*
 * literals.c
 *		Advice on strings that are no value of the type that they stand for.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_enum.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/parse_type.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "advice/offer.h"
#include "advice/spelling.h"
#include "advice/wording.h"
#include "base/date_type.h"
#include "base/names.h"
#include "base/text.h"
#include "diagnose/habits.h"
#include "diagnose/literals.h"
#include "diagnose/written_date.h"
#include "diagnose/resolve.h"

#define MONTHS_PER_QUARTER 3

static bool
is_label(const char *string, Oid type)
{
	return strlen(string) < NAMEDATALEN &&
		   SearchSysCacheExists2(ENUMTYPOIDNAME, ObjectIdGetDatum(type), CStringGetDatum(string));
}

/* The n of "n quarters", or zero. */
static int
quarters_in(const char *string)
{
	static const char *const words[] = {"quarter", "quarters", NULL};
	char *rest;
	long count = strtol(string, &rest, 10);

	rest += strspn(rest, " ");
	return count > -10000 && count < 10000 && name_is_listed(rest, words) ? (int) count : 0;
}

bool
cannot_be_value(const char *string, Oid type)
{
	static const char *const json_words[] = {"true*", "false*", "null*", NULL};
	static const char *const number_words[] = {"*nan*", "*inf*", NULL};
	const char *start = string + strspn(string, " \t\n\r\f\v");
	WrittenDate date;

	type = getBaseType(type);
	if (type_is_enum(type))
		return !is_label(string, type);
	if (type_is_array(type) && type != OIDVECTOROID && type != INT2VECTOROID)
		return *start != '{' && *start != '[';
	if (is_date_type(type))
		return !*start || (read_written_date(string, &date) && date.grain != GRAIN_DAY &&
						   strlen(string) != strlen("YYMMDD"));
	switch (type)
	{
		case JSONOID:
		case JSONBOID:
			return !*start ||
				   (!strchr("{[\"-0123456789", *start) && !name_is_listed(start, json_words));
		case INT2OID:
		case INT4OID:
		case INT8OID:
		case NUMERICOID:
		case FLOAT4OID:
		case FLOAT8OID:
			return !strpbrk(start, "0123456789") && !name_is_listed(start, number_words);
		case INTERVALOID:
			return quarters_in(string) != 0 || (read_written_date(string, &date) &&
												date.grain == GRAIN_DAY && strchr(string, '-'));
		default:
			return false;
	}
}

bool
is_misspelt_label(const char *string, Oid type)
{
	CatCList *labels = SearchSysCacheList1(ENUMTYPOIDNAME, ObjectIdGetDatum(type));
	bool is_near = false;

	for (int i = 0; i < labels->n_members && !is_near; i++)
	{
		Form_pg_enum label = (Form_pg_enum) GETSTRUCT(&labels->members[i]->tuple);

		is_near = unlikeness(string, NameStr(label->enumlabel)) <= UNLIKE_BY_ONE_SLIP;
	}
	ReleaseSysCacheList(labels);
	return is_near;
}

/* The types of the usable columns of the text's relations, with the enums within them. */
static List *
types_in_use(const Mistake *mistake)
{
	List *types = NIL;
	ListCell *relation;
	ListCell *cell;

	foreach(relation, mistake->relations)
		foreach(cell, usable_columns(mistake->policy, lfirst_oid(relation)))
		{
			Oid type = ((Column *) lfirst(cell))->type;

			CHECK_FOR_INTERRUPTS();
			types = list_append_unique_oid(types, type);
			if (OidIsValid(type = enum_type_within(type)))
				types = list_append_unique_oid(types, type);
		}
	return types;
}

static bool
names_column(const Mistake *mistake, const char *string)
{
	ListCell *relation;
	ListCell *cell;

	foreach(relation, mistake->relations)
		foreach(cell, columns_to_offer(mistake->policy, lfirst_oid(relation)))
			if (strcmp(((Column *) lfirst(cell))->name, string) == 0)
				return true;
	return false;
}

const char *
fix_for_string(const Mistake *mistake, const char *string, Oid type, bool is_reported)
{
	const char *quoted = quote_literal_cstr(shorten(string, NAMEDATALEN));
	Oid enum_type = OidIsValid(type) ? enum_type_within(type) : InvalidOid;
	WrittenDate date;

	if (OidIsValid(type) && type_is_array(getBaseType(type)) && cannot_be_value(string, type) &&
		!strpbrk(string, "{}[]()\"'\\"))
		return psprintf("for %s write '{%s}', as an array is wanted", quoted,
						shorten(string, NAMEDATALEN));
	if (OidIsValid(enum_type) && list_member_oid(types_in_use(mistake), enum_type))
		return psprintf("%suse %s", is_reported ? "" : psprintf("for %s ", quoted),
						join_words(enum_literals(enum_type), "or", is_reported ? 600 : 200));
	if (names_column(mistake, string))
		return psprintf("for the column write %s, as single quotes make a string",
						quote_identifier(string));
	if (type == INTERVALOID && quarters_in(string))
		return psprintf("for %s write '%d months'", quoted,
						quarters_in(string) * MONTHS_PER_QUARTER);
	if (OidIsValid(type) && is_date_type(type) && read_written_date(string, &date) &&
		date.grain != GRAIN_DAY)
		return psprintf("for %s write a whole date: it runs from %s to just before %s", quoted,
						date.first_day, date.day_after);
	return NULL;
}

const char *
fix_for_type_name(const Mistake *mistake, const TypeName *name)
{
	const char *typed = strVal(llast(name->names));
	ListCell *cell;

	foreach(cell, types_in_use(mistake))
	{
		Type tuple = typeidType(lfirst_oid(cell));
		bool is_meant = same_letters(typeTypeName(tuple), typed) &&
						schema_is_usable(((Form_pg_type) GETSTRUCT(tuple))->typnamespace);

		ReleaseSysCache(tuple);
		if (is_meant)
			return psprintf("for the type %s write %s", NameListToQuotedString(name->names),
							type_to_write(lfirst_oid(cell)));
	}
	return habit_fix(HABIT_TYPE, typed);
}
