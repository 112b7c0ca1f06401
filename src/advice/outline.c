/*
 * outline.c
 *		Lists what a text names, without analyzing it.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_target.h"
#include "parser/parser.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "advice/outline.h"
#include "base/compat.h"
#include "base/copy.h"
#include "base/names.h"

#define MAX_REFERENCES_EXAMINED 200

typedef struct Walk
{
	Outline *outline;
	Scope *scope;
	Node *parent;
	bool is_at_select; /* the next node is one of its clauses */
	bool is_conjunct;  /* nothing but AND lies between the next node and its clause */
	Clause clause;
	const ResTarget *item;
	const JoinClause *join;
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

	source->scope = walk->scope;
	source->alias = alias ? alias->aliasname : NULL;
	source->column_aliases = alias ? alias->colnames : NIL;
	source->position = list_length(walk->scope->sources);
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
		source->has_more_columns = cte->search_clause || cte->cycle_clause;
	}
	else
		source->name = NULL;
}

List *
first_references(const Outline *outline)
{
	List *first = NIL;

	for (int i = 0; i < Min(list_length(outline->references), MAX_REFERENCES_EXAMINED); i++)
		first = lappend(first, list_nth(outline->references, i));
	return first;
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

const char *
output_name(const ResTarget *item)
{
	return item->name ? item->name : FigureColname(item->val);
}

bool
is_inside(const Scope *scope, const void *select)
{
	while (scope && scope->select != select)
		scope = scope->outer;
	return scope != NULL;
}

bool
is_in_join(const Source *source, const JoinClause *join)
{
	return source->position >= join->first && source->position < join->end;
}

bool
is_optional(const Source *source)
{
	ListCell *cell;

	foreach(cell, source->scope->joins)
	{
		const JoinClause *join = lfirst(cell);
		JoinType type = join->syntax->jointype;

		CHECK_FOR_INTERRUPTS();
		if (is_in_join(source, join) &&
			(type == JOIN_FULL ||
			 type == (source->position < join->middle ? JOIN_RIGHT : JOIN_LEFT)))
			return true;
	}
	return false;
}

bool
can_see(const Reference *reference, const Source *source)
{
	const JoinClause *join = reference->join;

	if (!join || source->scope != reference->scope)
		return true;
	return is_in_join(source, join);
}

bool
is_in_doubt(const Reference *reference)
{
	return reference->scope->is_rough && !reference->join;
}

const char *
as_typed(const Reference *reference)
{
	return quote_qualified_identifier(reference->qualifier, reference->column);
}

static const Node *
without_casts(const Node *operand)
{
	while (operand && IsA(operand, TypeCast))
		operand = ((const TypeCast *) operand)->arg;
	return operand;
}

/* For an operation whose references have just been listed. */
static void
pair_operands(const Walk *walk, const A_Expr *operation, bool is_conjunct)
{
	static const char *const comparisons[] = {"=", "<>", "<", "<=", ">", ">=", NULL};
	const List *references = walk->outline->references;
	const char *sign = strVal(llast(operation->name));
	int count = list_length(references);
	Reference *left = count < 2 ? NULL : list_nth(references, count - 2);
	Reference *right = count < 2 ? NULL : list_nth(references, count - 1);
	bool is_equality = strcmp(sign, "=") == 0 &&
					   (operation->kind == AEXPR_OP || operation->kind == AEXPR_NOT_DISTINCT);

	if (!left || (const Node *) left->syntax != without_casts(operation->lexpr) ||
		(const Node *) right->syntax != without_casts(operation->rexpr) || !left->column ||
		!right->column || !name_is_listed(sign, comparisons))
		return;
	left->counterpart = right;
	right->counterpart = left;
	right->is_right = true;
	if (!is_equality || walk->clause != CLAUSE_WHERE)
		left->pairing = right->pairing = PAIRING_COMPARED;
	else
		left->pairing = right->pairing = is_conjunct ? PAIRING_JOIN : PAIRING_EQUAL;
}

static void
add_reference(Walk *walk, ColumnRef *column)
{
	Reference *reference = palloc0(sizeof(Reference));
	Node *parent = walk->parent;

	reference->scope = walk->scope;
	reference->location = column->location;
	reference->clause = walk->clause;
	reference->item = walk->item;
	reference->join = walk->join;
	reference->syntax = column;
	reference->parent = parent;
	if (IsA(llast(column->fields), String))
		reference->column = strVal(llast(column->fields));
	reference->qualifier = qualifier_in(column->fields);

	if (IsA(parent, FuncCall))
		reference->is_value =
			!((FuncCall *) parent)->args || linitial(((FuncCall *) parent)->args) != column;
	else if (IsA(parent, A_Expr))
		reference->is_value = ((A_Expr *) parent)->lexpr != (Node *) column;
	else
		reference->is_value =
			IsA(parent, CaseExpr) || IsA(parent, CoalesceExpr) || IsA(parent, A_Indices);
	walk->outline->references = lappend(walk->outline->references, reference);
}

static bool outline_walker(Node *node, Walk *outer);

static void
add_cte(Scope *scope, const CommonTableExpr *cte)
{
	Source *source = palloc(sizeof(Source));

	*source = (Source){.scope = scope,
					   .alias = cte->ctename,
					   .column_aliases = cte->aliascolnames,
					   .select = (SelectStmt *) cte->ctequery,
					   .location = cte->location};
	if (IsA(cte->ctequery, SelectStmt))
		scope->ctes = lappend(scope->ctes, source);
}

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
	walk->is_at_select = walk->is_conjunct = true;
	walk->item = NULL;
	walk->join = NULL;

	foreach(cell, select->withClause ? select->withClause->ctes : NIL)
	{
		reveal_cte(walk, lfirst(cell));
		add_cte(scope, lfirst(cell));
	}
	raw_expression_tree_walker((Node *) select, outline_walker, walk);
	hide_ctes(walk, select->withClause);

	if (select->larg)
		scope = *name_map_slot(&outline->first_scopes, select->larg, "");
	*name_map_slot(&outline->first_scopes, select, "") = scope;
}

/* Each side has a source, even if it is of a kind that the walker does not know. */
static int
walk_side(Walk *walk, Node *side)
{
	int known = list_length(walk->scope->sources);

	outline_walker(side, walk);
	if (list_length(walk->scope->sources) == known)
		add_source(walk, NULL);
	return list_length(walk->scope->sources);
}

static void
walk_join(Walk *walk, JoinExpr *syntax)
{
	JoinClause *join = palloc(sizeof(JoinClause));
	Scope *scope = walk->scope;

	if (syntax->alias)
		add_source(walk, syntax->alias);
	walk->parent = (Node *) syntax;
	*join = (JoinClause){syntax, list_length(scope->sources)};
	join->middle = walk_side(walk, syntax->larg);
	join->end = walk_side(walk, syntax->rarg);
	join->is_cross = !syntax->quals && !syntax->usingClause && !syntax->isNatural;
	scope->joins = lappend(scope->joins, join);

	walk->clause = CLAUSE_WHERE;
	walk->join = join;
	walk->is_conjunct = true;
	outline_walker(syntax->quals, walk);
}

/* For a part of a SELECT. */
static Clause
clause_of(const SelectStmt *select, const void *part)
{
	if (part == select->targetList)
		return CLAUSE_SELECT_LIST;
	if (part == select->whereClause)
		return CLAUSE_WHERE;
	if (part == select->havingClause)
		return CLAUSE_HAVING;
	if (part == select->sortClause || part == select->groupClause || part == select->distinctClause)
		return CLAUSE_ORDER;
	return CLAUSE_OTHER;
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
	check_stack_depth();
	if (walk.is_at_select)
		walk.clause = clause_of(walk.scope->select, node);
	walk.is_at_select = false;
	walk.is_conjunct &=
		IsA(node, List) || (IsA(node, BoolExpr) && ((BoolExpr *) node)->boolop == AND_EXPR);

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
			walk_join(&walk, (JoinExpr *) node);
			return false;
		case T_CommonTableExpr:
			walk.outline->ctes = lappend(walk.outline->ctes, node);
			break;
		case T_ColumnRef:
			add_reference(&walk, (ColumnRef *) node);
			break;
		case T_FuncCall:
			walk.outline->calls = lappend(walk.outline->calls, node);
			break;
		case T_IntoClause:
		case T_LockingClause:
		case T_InsertStmt:
		case T_UpdateStmt:
		case T_DeleteStmt:
			return false;
		default:
			if (JSON_TABLE_ALIAS(node))
				add_source(&walk, JSON_TABLE_ALIAS(node));
			break;
	}
	if (!IsA(node, List))
		walk.parent = node;
	raw_expression_tree_walker(node, outline_walker, &walk);
	if (IsA(node, A_Expr))
		pair_operands(&walk, (A_Expr *) node, outer->is_conjunct);
	return false;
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
