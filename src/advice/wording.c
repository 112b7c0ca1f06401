/*
 * wording.c
 *		Pieces of the sentences that problems and fixes are made of.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "advice/wording.h"
#include "policy/policy.h"

const char *
relation_noun(Oid relid)
{
	switch (get_rel_relkind(relid))
	{
		case RELKIND_VIEW:
		case RELKIND_MATVIEW:
			return "view";
		case RELKIND_SEQUENCE:
			return "sequence";
		default:
			return "table";
	}
}

char *
aliased_name(Oid relid, const char *alias)
{
	const char *name = get_rel_name(relid);

	if (!name || strcmp(name, alias) == 0)
		return relation_display_name(relid);
	return psprintf("%s %s", relation_display_name(relid), quote_identifier(alias));
}

char *
join_words(List *words, const char *conjunction, int max_bytes)
{
	int count = list_length(words);
	StringInfoData text;

	initStringInfo(&text);
	for (int i = 0; i < count; i++)
	{
		const char *word = list_nth(words, i);

		if (i > 0 && text.len + strlen(word) > max_bytes)
		{
			appendStringInfo(&text, " %s %d more", conjunction, count - i);
			break;
		}
		if (i > 0 && i == count - 1)
			appendStringInfo(&text, " %s ", conjunction);
		else if (i > 0)
			appendStringInfoString(&text, ", ");
		appendStringInfoString(&text, word);
	}
	return text.data;
}
