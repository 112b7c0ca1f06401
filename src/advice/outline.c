/*
 * outline.c
 *		Lists what a text names, without analyzing it.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "nodes/nodeFuncs.h"
#include "parser/parser.h"
#include "utils/lsyscache.h"

#include "advice/outline.h"

Node *
innermost_statement(Node *statement)
{
	switch (nodeTag(statement))
	{
		case T_ExplainStmt:
			return innermost_statement(((ExplainStmt *) statement)->query);
		case T_PrepareStmt:
			return ((PrepareStmt *) statement)->query;
		case T_DeclareCursorStmt:
			return ((DeclareCursorStmt *) statement)->query;
		case T_CreateTableAsStmt:
			return ((CreateTableAsStmt *) statement)->query;
		default:
			return statement;
	}
}

static Oid
resolve(const RangeVar *name, List *ctes)
{
	ListCell *cell;

	if (name->schemaname)
		return get_relname_relid(name->relname, get_namespace_oid(name->schemaname, true));
	foreach(cell, ctes)
	{
		const CommonTableExpr *cte = lfirst(cell);

		if (strcmp(cte->ctename, name->relname) == 0)
			return InvalidOid;
	}
	return RelnameGetRelid(name->relname);
}

static bool
outline_walker(Node *node, Outline *outline)
{
	if (!node)
		return false;

	if (IsA(node, RangeVar))
	{
		Source *source = palloc0(sizeof(Source));

		source->name = (RangeVar *) node;
		source->location = source->name->location;
		outline->sources = lappend(outline->sources, source);
	}
	else if (IsA(node, CommonTableExpr))
		outline->ctes = lappend(outline->ctes, node);
	return raw_expression_tree_walker(node, outline_walker, outline);
}

Outline *
outline_of(const char *text)
{
	Outline *outline = palloc0(sizeof(Outline));
	ListCell *cell;

	outline->statements = raw_parser(text, RAW_PARSE_DEFAULT);
	foreach(cell, outline->statements)
	{
		Node *statement = innermost_statement(lfirst_node(RawStmt, cell)->stmt);

		if (IsA(statement, SelectStmt))
			outline_walker(statement, outline);
	}
	foreach(cell, outline->sources)
	{
		Source *source = lfirst(cell);

		source->relid = resolve(source->name, outline->ctes);
	}
	return outline;
}
