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
#include "base/copy.h"

typedef struct Walk
{
	Outline *outline;
	Scope *scope;
	Node *parent;
	const ResTarget *item;
	NameMap **ctes; /* for each name, a List of the CTEs in sight, innermost last */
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
		case T_CopyStmt:
			if (((CopyStmt *) statement)->is_from)
				return statement;
			return copied_query((CopyStmt *) statement, ((CopyStmt *) statement)->attlist);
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

const Scope *
scope_within(Outline *outline, const Source *source)
{
	return source->select ? *name_map_slot(&outline->first_scopes, source->select, "") : NULL;
}

static void
reveal_cte(Walk *walk, CommonTableExpr *cte)
{
	void **same_name = name_map_slot(walk->ctes, NULL, cte->ctename);

	*same_name = lappend(*same_name, cte);
}

static void
hide_ctes(Walk *walk, const WithClause *with)
{
	ListCell *cell;

	foreach(cell, with ? with->ctes : NIL)
	{
		void **same_name =
			name_map_slot(walk->ctes, NULL, lfirst_node(CommonTableExpr, cell)->ctename);

		*same_name = list_delete_last(*same_name);
	}
}

static CommonTableExpr *
find_cte(Walk *walk, const RangeVar *name)
{
	List *same_name = name->schemaname ? NIL : *name_map_slot(walk->ctes, NULL, name->relname);

	return same_name ? llast(same_name) : NULL;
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
	CommonTableExpr *cte = find_cte(walk, name);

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

bool
goes_by(const Source *source, const char *alias)
{
	return source->alias && strcmp(source->alias, alias) == 0;
}

const char *
qualifier_in(const List *fields)
{
	return list_length(fields) > 1 ? strVal(list_nth(fields, list_length(fields) - 2)) : NULL;
}

static const char *
qualifier_of(const Node *node)
{
	return node && IsA(node, ColumnRef) ? qualifier_in(((const ColumnRef *) node)->fields) : NULL;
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

static bool outline_walker(Node *node, Walk *outer);

static void
walk_select(Walk *walk, SelectStmt *select)
{
	Outline *outline = walk->outline;
	Scope *scope = palloc(sizeof(Scope));
	ListCell *cell;

	*scope = (Scope){walk->scope, select};
	scope->is_tested = walk->parent && IsA(walk->parent, SubLink) &&
					   ((SubLink *) walk->parent)->subLinkType == EXISTS_SUBLINK;
	outline->scopes = lappend(outline->scopes, scope);
	walk->scope = scope;
	walk->parent = (Node *) select;

	foreach(cell, select->withClause ? select->withClause->ctes : NIL)
		reveal_cte(walk, lfirst(cell));
	raw_expression_tree_walker((Node *) select, outline_walker, walk);
	hide_ctes(walk, select->withClause);

	if (select->larg)
		scope = *name_map_slot(&outline->first_scopes, select->larg, "");
	*name_map_slot(&outline->first_scopes, select, "") = scope;
}

/* Without RECURSIVE, a CTE sees only those before it. */
static void
walk_ctes_in_turn(Walk *walk, const WithClause *with)
{
	ListCell *cell;

	hide_ctes(walk, with);
	foreach(cell, with->ctes)
	{
		outline_walker(lfirst(cell), walk);
		reveal_cte(walk, lfirst(cell));
	}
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
			walk_select(&walk, (SelectStmt *) node);
			return false;
		case T_WithClause:
			if (((WithClause *) node)->recursive ||
				(WithClause *) node != walk.scope->select->withClause)
				break;
			walk_ctes_in_turn(&walk, (WithClause *) node);
			return false;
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
	NameMap *ctes = NULL;
	Walk walk = {.outline = palloc0(sizeof(Outline)), .ctes = &ctes};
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
