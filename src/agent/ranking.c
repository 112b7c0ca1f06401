/*
 * ranking.c
 *		Scores the allowed relations by their names, columns and comments.
 *
 * For each term a relation gets the points of its best hit, and more if few relations
 * match that term.
 *
 * A full verdict takes too long to work out for every relation.  So all columns are
 * matched, and a relation is vetted only before its hits count for anything.  Vetting can
 * only lower a score.
 */
#include "postgres.h"

#include <math.h>

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_attribute.h"
#include "catalog/pg_class.h"
#include "catalog/pg_description.h"
#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/rel.h"

#include "agent/agent.h"
#include "agent/ranking.h"
#include "base/compat.h"
#include "policy/shown.h"

/* What a match is worth in each place. */
#define IN_RELATION_NAME 100
#define IN_COLUMN_NAME 75
#define IN_RELATION_COMMENT 50
#define IN_COLUMN_COMMENT 40
#define IN_SCHEMA_NAME 30

/* A term that this many relations match is worth no less for matching more. */
#define COMMON_TERM 25

typedef struct Hit
{
	struct Hit *next;
	AttrNumber column; /* invalid for the relation itself */
	uint8 worth;
	Match match;
} Hit;

typedef struct Candidate
{
	Oid relid;
	int position; /* in the order of names, which breaks ties */
	const AllowedRelation *relation;
	List *denied;		/* names of columns that need no vetting to be left out */
	Bitmapset *skipped; /* their numbers */
	Hit *hits;
	double score;
	bool is_vetted;
} Candidate;

typedef struct Search
{
	Policy *policy;
	Terms *terms;
	HTAB *by_oid; /* of Candidate, for each allowed relation */
	List *candidates;
	double rarity[MAX_TERMS];
} Search;

typedef struct ScoredColumn
{
	Column *column;
	double score;
} ScoredColumn;

static void
add_hit(Candidate *candidate, AttrNumber column, uint8 worth, const Match *match)
{
	Hit *hit = palloc(sizeof(Hit));

	*hit = (Hit){candidate->hits, column, worth, *match};
	candidate->hits = hit;
}

static void
match_relations(Search *search)
{
	List *relations = relations_by_rules(search->policy);
	HASHCTL hash = {
		.keysize = sizeof(Oid), .entrysize = sizeof(Candidate), .hcxt = CurrentMemoryContext};
	ListCell *cell;

	search->by_oid = hash_create("guard search", list_length(relations) + 1, &hash,
								 HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	foreach(cell, relations)
	{
		const AllowedRelation *relation = lfirst(cell);
		Candidate *candidate = hash_search(search->by_oid, &relation->relid, HASH_ENTER, NULL);
		Match match;

		CHECK_FOR_INTERRUPTS();
		*candidate = (Candidate){relation->relid, foreach_current_index(cell), relation,
								 columns_denied_by_name(search->policy, relation)};
		search->candidates = lappend(search->candidates, candidate);
		if (match_name(search->terms, NameStr(relation->name), &match))
			add_hit(candidate, InvalidAttrNumber, IN_RELATION_NAME, &match);
		if (match_name(search->terms, relation->schema, &match))
			add_hit(candidate, InvalidAttrNumber, IN_SCHEMA_NAME, &match);
	}
}

static void
match_column(Search *search, Relation catalog, HeapTuple tuple)
{
	Form_pg_attribute column = (Form_pg_attribute) GETSTRUCT(tuple);
	Candidate *candidate;
	Match match;
	ListCell *cell;

	if (column->attnum <= 0 || column->attisdropped ||
		!(candidate = hash_search(search->by_oid, &column->attrelid, HASH_FIND, NULL)))
		return;
	foreach(cell, candidate->denied)
		if (strcmp(lfirst(cell), NameStr(column->attname)) == 0)
		{
			candidate->skipped = bms_add_member(candidate->skipped, column->attnum);
			return;
		}
	if (match_name(search->terms, NameStr(column->attname), &match))
		add_hit(candidate, column->attnum, IN_COLUMN_NAME, &match);
}

static void
match_description(Search *search, Relation catalog, HeapTuple tuple)
{
	Form_pg_description row = (Form_pg_description) GETSTRUCT(tuple);
	Candidate *candidate;
	bool isnull;
	Datum stored;
	text *comment;
	Match match;

	if (row->classoid != RelationRelationId || row->objsubid < 0 ||
		!(candidate = hash_search(search->by_oid, &row->objoid, HASH_FIND, NULL)) ||
		bms_is_member(row->objsubid, candidate->skipped))
		return;
	stored =
		heap_getattr(tuple, Anum_pg_description_description, RelationGetDescr(catalog), &isnull);
	comment = DatumGetTextPP(stored);
	if (match_comment(search->terms, VARDATA_ANY(comment), (int) VARSIZE_ANY_EXHDR(comment),
					  &match))
		add_hit(candidate, (AttrNumber) row->objsubid,
				row->objsubid ? IN_COLUMN_COMMENT : IN_RELATION_COMMENT, &match);
	if (PointerGetDatum(comment) != stored)
		pfree(comment);
}

static void
match_catalog(Search *search, Oid relid, void (*match_row)(Search *, Relation, HeapTuple))
{
	Relation catalog = table_open(relid, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	HeapTuple tuple;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		CHECK_FOR_INTERRUPTS();
		match_row(search, catalog, tuple);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

/* Drops the hits on what the role may not use. */
static void
vet(Search *search, Candidate *candidate)
{
	Bitmapset *usable;
	bool has_columns = false;
	ListCell *cell;

	if (candidate->is_vetted)
		return;
	candidate->is_vetted = true;
	if (!proves_allowed(search->policy, candidate->relation))
		candidate->hits = NULL;
	for (const Hit *hit = candidate->hits; hit; hit = hit->next)
		has_columns |= hit->column != InvalidAttrNumber;
	if (!has_columns || !policy_filters(search->policy, SHOWS_VALUES))
		return;

	usable = bms_make_singleton(InvalidAttrNumber);
	foreach(cell, shown_columns(search->policy, candidate->relid))
		usable = bms_add_member(usable, ((Column *) lfirst(cell))->number);
	for (Hit **link = &candidate->hits; *link;)
		if (bms_is_member((*link)->column, usable))
			link = &(*link)->next;
		else
			*link = (*link)->next;
}

static bool
matches_term(const Candidate *candidate, int term)
{
	for (const Hit *hit = candidate->hits; hit; hit = hit->next)
		if (hit->match.quality[term] > 0)
			return true;
	return false;
}

static double
rarity_of(Search *search, int term)
{
	int count = 0;
	ListCell *cell;

	foreach(cell, search->candidates)
	{
		CHECK_FOR_INTERRUPTS();
		if (!matches_term(lfirst(cell), term))
			continue;
		vet(search, lfirst(cell));
		if (matches_term(lfirst(cell), term) && ++count == COMMON_TERM)
			break;
	}
	return log(1 + 4.0 * COMMON_TERM / Max(count, 1));
}

/* Of one column's hits, or of all for InvalidAttrNumber. */
static double
score_of(const Search *search, const Candidate *candidate, AttrNumber column)
{
	int best[MAX_TERMS] = {0};
	double score = 0;

	for (const Hit *hit = candidate->hits; hit; hit = hit->next)
		for (int i = 0; (!column || hit->column == column) && i < search->terms->count; i++)
			best[i] = Max(best[i], hit->worth * hit->match.quality[i]);
	for (int i = 0; i < search->terms->count; i++)
		score += best[i] * search->rarity[i];
	return score;
}

static bool
ranks_above(const Candidate *a, const Candidate *b)
{
	return a->score > b->score || (a->score == b->score && a->position < b->position);
}

static int
compare_candidates(const ListCell *a, const ListCell *b)
{
	return ranks_above(lfirst(b), lfirst(a)) - ranks_above(lfirst(a), lfirst(b));
}

static int
compare_columns(const ListCell *a, const ListCell *b)
{
	const ScoredColumn *left = lfirst(a);
	const ScoredColumn *right = lfirst(b);

	if (left->score != right->score)
		return left->score > right->score ? -1 : 1;
	return left->column->number - right->column->number;
}

static Found *
found_in(const Search *search, const Candidate *candidate)
{
	Found *found = palloc0(sizeof(Found));
	ListCell *cell;

	found->relation = candidate->relation;
	foreach(cell, shown_columns(search->policy, candidate->relid))
	{
		Column *column = lfirst(cell);
		ScoredColumn *scored = palloc(sizeof(ScoredColumn));

		CHECK_FOR_INTERRUPTS();
		*scored = (ScoredColumn){column, score_of(search, candidate, column->number)};
		if (scored->score > 0)
			found->columns = lappend(found->columns, scored);
	}
	list_sort(found->columns, compare_columns);
	foreach(cell, found->columns)
		lfirst(cell) = ((ScoredColumn *) lfirst(cell))->column;
	return found;
}

Ranking
rank_relations(Policy *policy, Terms *terms, int max_best)
{
	Search search = {policy, terms};
	Ranking ranking = {NIL, 0};
	List *hopeful = NIL;
	ListCell *cell;

	match_relations(&search);
	match_catalog(&search, AttributeRelationId, match_column);
	match_catalog(&search, DescriptionRelationId, match_description);
	for (int i = 0; i < terms->count; i++)
		search.rarity[i] = rarity_of(&search, i);

	foreach(cell, search.candidates)
	{
		Candidate *candidate = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		candidate->score = score_of(&search, candidate, InvalidAttrNumber);
		if (candidate->hits)
			hopeful = lappend(hopeful, candidate);
	}
	list_sort(hopeful, compare_candidates);

	foreach(cell, hopeful)
	{
		Candidate *candidate = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (ranking.count > MAX_COUNTED && ranks_above(llast(ranking.best), candidate))
			break;
		vet(&search, candidate);
		if (!candidate->hits)
			continue;
		candidate->score = score_of(&search, candidate, InvalidAttrNumber);
		ranking.count = Min(ranking.count, MAX_COUNTED) + 1;
		ranking.best = lappend(ranking.best, candidate);
		list_sort(ranking.best, compare_candidates);
		ranking.best = list_truncate(ranking.best, max_best);
	}
	foreach(cell, ranking.best)
		lfirst(cell) = found_in(&search, lfirst(cell));
	hash_destroy(search.by_oid);
	return ranking;
}
