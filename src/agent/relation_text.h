/*
 * relation_text.h
 *		A relation and its columns, as guard.describe() and guard.search() write them.
 *
 * Each function appends whole lines, and locks none of the user's relations.
 */
#ifndef GUARD_RELATION_TEXT_H
#define GUARD_RELATION_TEXT_H

#include "lib/stringinfo.h"

#include "policy/policy.h"

/* Each has all that the one before it has. */
typedef enum Detail
{
	DETAIL_COLUMNS,		/* with their types, comments, keys and rules */
	DETAIL_CONSTRAINTS, /* NOT NULL, CHECK lists and the number of rows */
	DETAIL_VALUES		/* from the statistics */
} Detail;

extern void append_relation(StringInfo text, Policy *policy, const AllowedRelation *relation,
							Detail detail);

/* The relation's kind, name and comment. */
extern void append_heading(StringInfo text, const AllowedRelation *relation, int max_comment_bytes);

/* The column's name, type, mask and comment. */
extern void append_brief_column(StringInfo text, Oid relid, const Column *column,
								int max_comment_bytes);

/* Ends a line with the comment, which may be NULL. */
extern void append_comment(StringInfo text, const char *comment, int max_bytes);

#endif /* GUARD_RELATION_TEXT_H */
