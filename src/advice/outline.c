/*
 * outline.c
 *		Lists what a text names, without analyzing it.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parser.h"
#include "utils/lsyscache.h"

#include "advice/outline.h"

typedef struct Walk
{
	Outline *outline;
	Scope *scope;
	Node *parent;
	const ResTarget *item;
} Walk;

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

Oid
find_relation(const char *schema, const char *name)
{
	return schema ? get_relname_relid(name, get_namespace_oid(schema, true))
				  : RelnameGetRelid(name);
}

static CommonTableExpr *
find_cte(const Scope *scope, const RangeVar *name)
{
	const SelectStmt *inside = NULL;
	ListCell *cell;

	for (; scope && !name->schemaname; inside = scope->select, scope = scope->outer)
	{
		const WithClause *with = scope->select->withClause;

		foreach(cell, with ? with->ctes : NIL)
		{
			CommonTableExpr *cte = lfirst(cell);

			/* Without RECURSIVE, a CTE sees only those before it. */
			if (!with->recursive && cte->ctequery == (const Node *) inside)
				break;
			if (strcmp(cte->ctename, name->relname) == 0)
				return cte;
		}
	}
	return NULL;
}

static Source *
add_source(Walk *walk, const Alias *alias)
{
	Source *source = palloc0(sizeof(Source));

	source->alias = alias ? alias->aliasname : NULL;
	source->column_aliases = alias ? alias->colnames : NIL;
	source->location = -1;
	walk->scope->sources = lappend(walk->scope->sources, source);
	walk->outline->sources = lappend(walk->outline->sources, source);
	return source;
}

static void
add_named_source(Walk *walk, RangeVar *name)
{
	Source *source = add_source(walk, name->alias);
	CommonTableExpr *cte = find_cte(walk->scope, name);

	source->name = name;
	source->location = name->location;
	if (!source->alias)
		source->alias = name->relname;
	if (!cte)
		source->relid = find_relation(name->schemaname, name->relname);
	else if (IsA(cte->ctequery, SelectStmt))
	{
		source->select = (SelectStmt *) cte->ctequery;
		if (!source->column_aliases)
			source->column_aliases = cte->aliascolnames;
	}
	else
		source->name = NULL;
}

static const char *
qualifier_of(const Node *node)
{
	List *fields = node && IsA(node, ColumnRef) ? ((const ColumnRef *) node)->fields : NIL;

	return list_length(fields) > 1 ? strVal(list_nth(fields, list_length(fields) - 2)) : NULL;
}

static void
add_reference(Walk *walk, ColumnRef *column)
{
	Reference *reference = palloc0(sizeof(Reference));
	Node *parent = walk->parent;

	reference->scope = walk->scope;
	reference->location = column->location;
	reference->item = walk->item;
	if (IsA(llast(column->fields), String))
		reference->column = strVal(llast(column->fields));
	reference->qualifier = qualifier_of((Node *) column);

	if (IsA(parent, FuncCall) && ((FuncCall *) parent)->args &&
		linitial(((FuncCall *) parent)->args) == column)
		reference->leading = (FuncCall *) parent;
	else if (IsA(parent, A_Expr))
	{
		A_Expr *operation = (A_Expr *) parent;

		reference->is_value = operation->lexpr != (Node *) column;
		if (strcmp(strVal(llast(operation->name)), "=") == 0)
			reference->counterpart =
				qualifier_of(reference->is_value ? operation->lexpr : operation->rexpr);
	}
	else
		reference->is_value =
			IsA(parent, FuncCall) || IsA(parent, CaseExpr) || IsA(parent, CoalesceExpr);
	walk->outline->references = lappend(walk->outline->references, reference);
}

static bool
outline_walker(Node *node, Walk *outer)
{
	Walk walk = *outer;

	if (!node)
		return false;
	CHECK_FOR_INTERRUPTS();

	switch (nodeTag(node))
	{
		case T_SelectStmt:
			walk.scope = palloc0(sizeof(Scope));
			*walk.scope = (Scope){outer->scope, (SelectStmt *) node};
			walk.outline->scopes = lappend(walk.outline->scopes, walk.scope);
			break;
		case T_ResTarget:
			walk.item = (ResTarget *) node;
			break;
		case T_RangeVar:
			add_named_source(&walk, (RangeVar *) node);
			break;
		case T_RangeSubselect:
		{
			RangeSubselect *subquery = (RangeSubselect *) node;
			Source *source = add_source(&walk, subquery->alias);

			source->select = (SelectStmt *) subquery->subquery;
			source->is_lateral = subquery->lateral;
			break;
		}
		case T_RangeFunction:
			add_source(&walk, ((RangeFunction *) node)->alias);
			break;
		case T_RangeTableFunc:
			add_source(&walk, ((RangeTableFunc *) node)->alias);
			break;
		case T_JoinExpr:
			if (((JoinExpr *) node)->alias)
				add_source(&walk, ((JoinExpr *) node)->alias);
			break;
		case T_ColumnRef:
			add_reference(&walk, (ColumnRef *) node);
			break;
		case T_FuncCall:
			walk.outline->calls = lappend(walk.outline->calls, node);
			break;
		case T_A_Expr:
			walk.outline->operations = lappend(walk.outline->operations, node);
			break;
		case T_IntoClause:
		case T_LockingClause:
		case T_InsertStmt:
		case T_UpdateStmt:
		case T_DeleteStmt:
			return false;
		default:
			break;
	}
	if (!IsA(node, List))
		walk.parent = node;
	return raw_expression_tree_walker(node, outline_walker, &walk);
}

Outline *
outline_of(const char *text)
{
	Walk walk = {.outline = palloc0(sizeof(Outline))};
	ListCell *cell;

	walk.outline->statements = raw_parser(text, RAW_PARSE_DEFAULT);
	foreach(cell, walk.outline->statements)
	{
		Node *statement = innermost_statement(lfirst_node(RawStmt, cell)->stmt);

		if (IsA(statement, SelectStmt))
			outline_walker(statement, &walk);
	}
	return walk.outline;
}
