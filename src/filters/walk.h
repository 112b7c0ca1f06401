/*
 * walk.h
 *		Works out which columns a query narrows.  Private to this folder.
 *
 * One walk meets each part of the query once, and wires up a circuit in which
 * every column has a gate.  That gate holds the column's bounds over the rows
 * that can affect the result.
 *
 *		missing.c		starts the walk, and reads off the result
 *		levels.c		SELECTs, and what passes into and out of them
 *		sources.c		FROM items and their columns
 *		conditions.c	what WHERE, ON and HAVING claim of columns
 *		comparison.c	what one operator claims
 *		values.c		what columns are compared with
 *		extremes.c		the SELECT that needs no filter
 *		plain.c			the SELECT that needs no walk
 *
 * These files call each other as a query's parts nest, so they share this header.
 * Their functions allocate in the current memory context and free nothing, and
 * what they return lasts as long as the walk.  Any that takes a part of the query
 * or an operator may read the catalogs and raise an error.
 */
#ifndef GUARD_WALK_H
#define GUARD_WALK_H

#include "nodes/parsenodes.h"

#include "base/name_map.h"
#include "filters/circuit.h"
#include "filters/missing.h"
#include "filters/traits.h"

/*
 * How many levels up a reference is followed exactly, which keeps the work
 * linear.  A condition narrows no column that is further up, and a subquery that
 * reads one is taken to make every subquery around it depend on that column.
 */
#define MAX_REACH 8

typedef struct Level Level;

/* A column of one FROM item. */
typedef struct Cell
{
	Level *level;
	int source; /* a place in the range table */
	Gate *gate;
	Traits traits;
	bool is_computed; /* by a join or a grouping, from other columns */

	/* For cell_gate(): its bounds over only the rows that the ON of "join" matches. */
	const JoinExpr *join;
	Gate *matched;

	struct Tally *tally; /* NULL except while conditions.c merges the branches of an OR */
} Cell;

/* What is known of an expression. */
typedef struct Operand
{
	Gate *gate; /* it is as bounded as the columns that it is made of */
	Traits traits;
	Cell *cell; /* if it is a bare column */
} Operand;

/* A column of a subquery, a CTE, VALUES or a function. */
typedef struct Output
{
	Gate *gate; /* its bounds before anything outside filters it */
	Traits traits;
	List *cells;   /* the Cells inside that a filter from outside narrows too */
	List *readers; /* the Gates outside, one for each use that mentions it */
} Output;

typedef struct FromItem
{
	Cell **cells; /* by attribute number, made when first mentioned */
	Level *inner; /* for a subquery or a CTE */
	Output *outputs;
	int num_outputs;
	Operand whole; /* for any column that is not among the outputs */
	int nulled_at; /* the lowest outer join that can null it, or 0 */
} FromItem;

/* What all the levels of one query share. */
typedef struct Walk
{
	FilterColumns filter_columns;
	void *arg;
	List *required;	  /* of RequiredFilter */
	List *path;		  /* the Levels that are being walked, outermost first */
	List *subqueries; /* every Level but the outermost */
	NameMap *ctes;	  /* of Level, by the query that has the WITH */
	List *claims;	  /* the stack that conditions.c describes */
} Walk;

/* One SELECT. */
struct Level
{
	Walk *walk;
	Query *query;
	int depth; /* its place in the path */
	FromItem *items;
	Output *outputs;
	int num_outputs;
	Traits traits;		 /* those that any of its outputs has */
	int uses;			 /* how many FROM items or IN tests read it */
	bool is_fenced;		 /* no filter from outside gets in */
	bool has_rows;		 /* it returns a row whatever the data */
	bool is_void;		 /* its WHERE is plainly false */
	bool takes_extremes; /* its aggregates are the min and max of a column that is not narrowed */

	/* Has every bound once each relation that it reads has its required filters. */
	Gate *is_filtered;

	/* At [n], the bounds shared by all the columns that it reads from more than n levels up. */
	Gate *outer_columns[MAX_REACH];

	/* Where the walk stands.  Each is NULL outside the construct that it names. */
	const JoinExpr *join;	  /* the join whose ON it is in */
	const Operand *case_test; /* the value, in a WHEN of "CASE value" */
	const Level *tested;	  /* the subquery, in the comparison of an IN, ANY or ALL */
};

/* levels.c */

/*
 * A Level for a query directly inside the one that is being walked, if any.  It is
 * not yet walked.
 */
extern Level *make_level(Walk *walk, Query *query);

/*
 * Wires up the level's query and all that is inside it; does nothing unless it is
 * a SELECT.  With "leave_claims", as for EXISTS, what its WHERE claims of outer
 * columns counts as part of the outer condition that is being walked.
 */
extern void walk_level(Level *level, bool leave_claims);

/* Makes and walks the Level of a Query, and notes in "outer" what that depends on. */
extern Level *walk_subquery(Level *outer, Node *query, bool leave_claims);

/* The level that a varlevelsup of "steps" means, which must exist. 0 is this one. */
extern Level *level_above(const Level *level, Index steps);

/* Notes that the level reads a column with these bounds from "steps" levels up. */
extern void depend_on_outer(Level *level, Index steps, Gate *gate);

/* sources.c */

/*
 * Fills in level->items[source], where "source" is a range table index, and walks
 * what is inside the item.  For a relation, adds its required filters to the
 * walk's.
 */
extern void walk_from_item(Level *level, int source);

/*
 * The Cell of a column of an item that has been walked, made on first use; never
 * NULL.  A join's column that merely stands for another gives that one's Cell.
 */
extern Cell *cell_of(Level *level, int source, AttrNumber column);

/* The column's bounds where the walk stands: in an ON, over only the rows that match. */
extern Gate *cell_gate(Cell *cell);

/*
 * The part of "bounds" that narrows the column's own table, when they are set in
 * the ON of "join", or with NULL, above all joins.  If an outer join in between
 * can null the column, that is nothing unless the bounds exclude nulls.
 */
extern Gate *below_outer_joins(const Cell *cell, const JoinExpr *join, Gate *bounds);

/* conditions.c */

/*
 * Feeds what a WHERE, ON or HAVING claims into the gates of this level's columns.
 * Claims on outer columns are dropped, or with "leave_claims" stay on the walk's
 * stack.  Returns true if plainly no row passes.  The clause may be NULL.
 */
extern bool apply_condition(Level *level, Node *clause, bool leave_claims);

/* comparison.c */

/*
 * The bounds that "column operator value" sets on the column; with "commuted",
 * "value operator column"; with "negated", NOT of that.  A gate with no bounds,
 * never NULL, if the operator is not known to narrow.
 */
extern Gate *comparison_gate(Oid opno, Operand value, bool commuted, bool negated);

/* extremes.c */

/*
 * For a level that aggregates all its rows, once its WHERE is applied.  If it asks only
 * for the min and max of one table's date or time, that column needs no filter there.
 * "first_required" is how many filters the walk had before this level's FROM.
 */
extern void waive_for_extremes(Level *level, int first_required);

/* MAY_BE_LOWEST for the server's min(), MAY_BE_HIGHEST for its max(), and otherwise 0. */
extern Traits extreme_taken_by(const Aggref *call);

/* plain.c */

/* True only if the walk would find no filter missing.  False says nothing. */
extern bool is_plainly_filtered(const Query *query, FilterColumns filter_columns, void *arg);

/* values.c */

/* The expression without the casts that keep values in their order. */
extern Node *without_casts(Node *node);

/*
 * What is known of an expression, which must not be NULL.  This walks the
 * subqueries within it, so call it once for each: a skipped subquery's filters
 * would go unchecked.
 */
extern Operand operand_of(Level *level, Node *node);

/*
 * Widens "all" to cover one more alternative, such as another row of VALUES.
 * Start it as CONSTANT_OPERAND.
 */
extern void merge_operand(Operand *all, Operand one);

/*
 * Lets "value IN (SELECT column ...)", or another ANY, narrow that column.  The
 * link's test must be one OpExpr.  Does nothing for other kinds of link.
 */
extern void narrow_tested(Level *tested, const SubLink *link, Operand value);

/* An ordinary constant: it has every bound, and no trait. */
#define CONSTANT_OPERAND ((Operand){gate_fixed(BOUND_ALL)})

#endif /* GUARD_WALK_H */
