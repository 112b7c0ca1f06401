/*
 * statistics.c
 *		Decides whose statistics a role may see, and reads them.
 *
 * A parent's inherited statistics are never used.  They outlive a partition that was
 * detached, and autovacuum does not renew them.  Each table's own are merged instead.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_statistic.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "parser/parsetree.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "base/compat.h"
#include "base/date_type.h"
#include "base/expression.h"
#include "base/text.h"
#include "policy/protection.h"
#include "policy/statistics.h"

/* These bound the work.  Views can read each other in a circle. */
#define MAX_VIEWS 16
#define MAX_TABLES 4000

/* One relation on the way from the one that was asked about to the table that has the rows. */
typedef struct Layer
{
	Oid relid;
	Oid reader; /* whose privileges it is read with */
	Query *view;
} Layer;

struct Statistics
{
	Policy *policy;
	List *layers;
	List *tables; /* the Form_pg_class of each that had rows when it was analyzed */
};

static Form_pg_class
class_of(Oid relid)
{
	HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));

	return tuple ? (Form_pg_class) GETSTRUCT(tuple) : NULL;
}

/* Cut short once there are too many for any caller, as merging lists takes quadratic time. */
static List *
children_of(Form_pg_class class)
{
	return class->relhassubclass
			   ? list_truncate(find_inheritance_children(class->oid, NoLock), MAX_TABLES + 1)
			   : NIL;
}

/* InvalidAttrNumber stands for any column. */
static bool
is_granted(const Layer *layer, AttrNumber column)
{
	bool is_missing = false;

	if (pg_class_aclcheck_ext(layer->relid, layer->reader, ACL_SELECT, &is_missing) == ACLCHECK_OK)
		return true;
	if (is_missing)
		return false;
	if (column == InvalidAttrNumber)
		return pg_attribute_aclcheck_all(layer->relid, layer->reader, ACL_SELECT, ACLMASK_ANY) ==
			   ACLCHECK_OK;
	return pg_attribute_aclcheck_ext(layer->relid, column, layer->reader, ACL_SELECT,
									 &is_missing) == ACLCHECK_OK;
}

static bool
may_use_schema(Oid role, Oid schema)
{
	return DatumGetBool(DirectFunctionCall3(has_schema_privilege_id_id, ObjectIdGetDatum(role),
											ObjectIdGetDatum(schema),
											CStringGetTextDatum("USAGE")));
}

/* The relation of which the query gives one row for each; else NULL. */
static const RangeTblEntry *
projected_relation(const Query *query)
{
	const FromExpr *from = query->jointree;
	const RangeTblEntry *entry;

	if (query->setOperations || query->hasAggs || query->groupClause || query->groupingSets ||
		query->havingQual || query->distinctClause || query->hasTargetSRFs || query->limitCount ||
		query->limitOffset || from->quals || list_length(from->fromlist) != 1 ||
		!IsA(linitial(from->fromlist), RangeTblRef))
		return NULL;
	entry = rt_fetch(linitial_node(RangeTblRef, from->fromlist)->rtindex, query->rtable);
	return entry->rtekind == RTE_RELATION && !entry->tablesample ? entry : NULL;
}

/* Whether a denied column lies at any depth beneath the relation. */
static bool
has_denied_column_beneath(Policy *policy, Oid relid)
{
	List *found = list_make1_oid(relid);

	for (int next = 0; next < list_length(found); next++)
	{
		Form_pg_class class = class_of(list_nth_oid(found, next));
		Query *view = class ? stored_query(class->oid) : NULL;

		CHECK_FOR_INTERRUPTS();
		if (!class || list_length(found) > MAX_TABLES ||
			(next > 0 && relation_verdict(policy, class->oid)->denied_columns))
			return true;
		found = list_concat_unique_oid(found,
									   view ? relations_in(view, class->oid) : children_of(class));
	}
	return false;
}

/* Whether the statistics of a relation that is not a view could tell more than reading it. */
static bool
may_hide_rows(Policy *policy, Form_pg_class class)
{
	/* ANALYZE reads a foreign table as its owner, who may be shown other rows. */
	if (class->relrowsecurity || class->oid < FirstNormalObjectId ||
		class->relkind == RELKIND_FOREIGN_TABLE)
		return true;

	/* Without guard.strict, a verdict does not say which columns come from a denied one. */
	return class->relkind == RELKIND_MATVIEW && policy->hides_values && !policy->is_strict &&
		   has_denied_column_beneath(policy, class->oid);
}

/*
 * A deny does not hide a child's rows if it sends the role to one of the layers, or if it
 * covers the whole table, which the role then reads through a view.
 */
static bool
is_denied_child(const Statistics *statistics, Oid child)
{
	Policy *policy = statistics->policy;
	const Layer *parent = llast(statistics->layers);
	const RelationVerdict *verdict;
	ListCell *cell;

	if (!policy->has_restrictions || relation_verdict(policy, parent->relid)->is_denied)
		return false;
	verdict = relation_verdict(policy, child);
	foreach(cell, verdict->is_denied ? statistics->layers : NIL)
		if (((Layer *) lfirst(cell))->relid == substitute_for(verdict))
			return false;
	return verdict->is_denied;
}

/* False if one of them may hide rows. */
static bool
collect_tables(Statistics *statistics, Oid root, bool with_children)
{
	List *family = list_make1_oid(root);

	for (int next = 0; next < list_length(family); next++)
	{
		Form_pg_class class = class_of(list_nth_oid(family, next));

		CHECK_FOR_INTERRUPTS();
		if (!class || list_length(family) > MAX_TABLES ||
			may_hide_rows(statistics->policy, class) ||
			(next > 0 && is_denied_child(statistics, class->oid)))
			return false;

		/* A query passes over another session's temporary child. */
		if (class->relpersistence == RELPERSISTENCE_TEMP && !isTempNamespace(class->relnamespace))
			continue;

		/* TRUNCATE resets this number, but leaves the columns' statistics. */
		if (class->reltuples > 0 &&
			(class->relkind == RELKIND_RELATION || class->relkind == RELKIND_MATVIEW))
			statistics->tables = lappend(statistics->tables, class);
		if (with_children)
			family = list_concat_unique_oid(family, children_of(class));
	}
	return true;
}

const Statistics *
visible_statistics(Policy *policy, Oid relid)
{
	Statistics *statistics = palloc0(sizeof(Statistics));
	Oid role = linitial_oid(policy->roles);
	Oid reader = role;
	bool with_children = true;

	if (relation_verdict(policy, relid)->access != RELATION_ALLOWED)
		return NULL;
	statistics->policy = policy;
	while (list_length(statistics->layers) <= MAX_VIEWS)
	{
		Form_pg_class class = class_of(relid);
		Layer *layer = palloc(sizeof(Layer));
		const RangeTblEntry *source;

		*layer = (Layer){relid, reader};
		statistics->layers = lappend(statistics->layers, layer);
		if (!class || !is_granted(layer, InvalidAttrNumber))
			return NULL;

		/* A view has its relations by OID, and needs no privilege on their schemas. */
		if (layer == linitial(statistics->layers) && !may_use_schema(role, class->relnamespace))
			return NULL;
		if (class->relkind != RELKIND_VIEW)
			return collect_tables(statistics, relid, with_children) && statistics->tables
					   ? statistics
					   : NULL;

		if (!(layer->view = stored_query(relid)) || !(source = projected_relation(layer->view)))
			return NULL;
		reader = view_has_option(relid, "security_invoker") ? role : class->relowner;
		relid = source->relid;
		with_children = source->inh;
	}
	return NULL;
}

double
estimated_rows(const Statistics *statistics)
{
	double rows = 0;
	ListCell *cell;

	if (!statistics)
		return -1;
	foreach(cell, statistics->tables)
		rows += ((Form_pg_class) lfirst(cell))->reltuples;
	return rows;
}

/* The attribute, unless it is gone, protected, or perhaps generated from one that is. */
static Form_pg_attribute
plain_attribute(Policy *policy, Oid relid, AttrNumber column)
{
	HeapTuple tuple = column > 0 ? SearchSysCacheCopyAttNum(relid, column) : NULL;
	Form_pg_attribute attribute = tuple ? (Form_pg_attribute) GETSTRUCT(tuple) : NULL;
	const RelationVerdict *verdict;

	if (!attribute || !policy->hides_values)
		return attribute;
	verdict = relation_verdict(policy, relid);
	if (column_is_protected(verdict, column) ||
		(attribute->attgenerated && verdict->denied_columns && !policy->is_strict))
		return NULL;
	return attribute;
}

/* The table's column that this one shows unchanged, if it is plain in every layer; else NULL. */
static Form_pg_attribute
stored_attribute(const Statistics *statistics, AttrNumber column)
{
	Form_pg_attribute shown = NULL;
	ListCell *cell;

	foreach(cell, statistics ? statistics->layers : NIL)
	{
		const Layer *layer = lfirst(cell);
		Form_pg_attribute attribute = plain_attribute(statistics->policy, layer->relid, column);
		const TargetEntry *target;
		Node *expression;

		if (!attribute || !is_granted(layer, column))
			return NULL;
		if (!shown)
			shown = attribute;
		if (!layer->view)
			return TypeCategory(attribute->atttypid) == TypeCategory(shown->atttypid) ? attribute
																					  : NULL;
		target = get_tle_by_resno(layer->view->targetList, column);
		if (!target || !IsA(expression = without_relabeling((Node *) target->expr), Var))
			return NULL;
		column = ((Var *) expression)->varattno;
	}
	return NULL;
}

/* What ANALYZE kept of one table's column. */
typedef struct Sample
{
	double distinct; /* estimated, without NULL */
	AttStatsSlot common;
	AttStatsSlot histogram;
} Sample;

static int
sample_size(const Sample *sample)
{
	return sample->common.nvalues + sample->histogram.nvalues;
}

static Datum
sample_value(const Sample *sample, int i)
{
	return i < sample->common.nvalues ? sample->common.values[i]
									  : sample->histogram.values[i - sample->common.nvalues];
}

static void
free_sample(Sample *sample)
{
	free_attstatsslot(&sample->common);
	free_attstatsslot(&sample->histogram);
}

/* No lock is held, so the column's type may have changed. */
static bool
holds_type(const AttStatsSlot *slot, Oid type)
{
	return slot->nvalues == 0 || getBaseType(slot->valuetype) == getBaseType(type);
}

/*
 * For the table's column that has the attribute's name.  False if it has no statistics, or is
 * protected there.  The values are left out if there are more than max_distinct.
 */
static bool
read_sample(Policy *policy, Form_pg_class table, Form_pg_attribute attribute, double max_distinct,
			Sample *sample)
{
	AttrNumber column = get_attnum(table->oid, NameStr(attribute->attname));
	HeapTuple tuple;
	double distinct;

	CHECK_FOR_INTERRUPTS();
	if (!plain_attribute(policy, table->oid, column))
		return false;
	tuple = SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(table->oid), Int16GetDatum(column),
							BoolGetDatum(false));
	if (!tuple)
		return false;
	distinct = ((Form_pg_statistic) GETSTRUCT(tuple))->stadistinct;
	*sample = (Sample){distinct < 0 ? rint(-distinct * table->reltuples) : distinct};
	if (sample->distinct <= max_distinct)
	{
		(void) get_attstatsslot(&sample->common, tuple, STATISTIC_KIND_MCV, InvalidOid,
								ATTSTATSSLOT_VALUES);
		(void) get_attstatsslot(&sample->histogram, tuple, STATISTIC_KIND_HISTOGRAM, InvalidOid,
								ATTSTATSSLOT_VALUES);
	}
	ReleaseSysCache(tuple);
	return holds_type(&sample->common, attribute->atttypid) &&
		   holds_type(&sample->histogram, attribute->atttypid);
}

static DateADT
day_of(Datum value, Oid type)
{
	if (type != DATEOID)
		value =
			DirectFunctionCall1(type == TIMESTAMPOID ? timestamp_date : timestamptz_date, value);
	return DatumGetDateADT(value);
}

bool
sampled_date_range(const Statistics *statistics, AttrNumber column, DateRange *range)
{
	Form_pg_attribute attribute = stored_attribute(statistics, column);
	DateRange found = {DATEVAL_NOEND, DATEVAL_NOBEGIN};
	Oid type;
	ListCell *cell;

	if (!attribute || !is_date_type(attribute->atttypid))
		return false;
	type = getBaseType(attribute->atttypid);
	foreach(cell, statistics->tables)
	{
		Sample sample;

		if (!read_sample(statistics->policy, lfirst(cell), attribute, INFINITY, &sample))
			return false;
		for (int i = 0; i < sample_size(&sample); i++)
		{
			DateADT day = day_of(sample_value(&sample, i), type);

			if (!DATE_NOT_FINITE(day))
				found = (DateRange){Min(found.first, day), Max(found.last, day)};
		}
		free_sample(&sample);
	}
	*range = found;
	return found.first <= found.last;
}

static int
compare_numbers(const ListCell *a, const ListCell *b)
{
	double left = strtod(lfirst(a), NULL);
	double right = strtod(lfirst(b), NULL);

	return left < right ? -1 : left > right ? 1 : compare_texts(a, b);
}

List *
sampled_values(const Statistics *statistics, AttrNumber column, int max_values, bool *has_others)
{
	Form_pg_attribute attribute = stored_attribute(statistics, column);
	Oid type = attribute ? getBaseType(attribute->atttypid) : InvalidOid;
	bool is_number = is_plain_number(type);
	bool repeats = false;
	List *values = NIL;
	ListCell *cell;

	*has_others = false;

	/* Those that are stored as text, citext among them, need no function of their own. */
	if (!attribute || (!is_number && !IsBinaryCoercible(type, TEXTOID) && type != BPCHAROID))
		return NIL;
	foreach(cell, statistics->tables)
	{
		Sample sample;
		Oid output;
		bool is_varlena;

		if (!read_sample(statistics->policy, lfirst(cell), attribute, max_values, &sample) ||
			sample.distinct > max_values)
			return NIL;
		getTypeOutputInfo(is_number ? type : TEXTOID, &output, &is_varlena);
		for (int i = 0; i < sample_size(&sample) && list_length(values) <= max_values; i++)
			values = with_word(values, OidOutputFunctionCall(output, sample_value(&sample, i)));
		if (list_length(values) > max_values)
			return NIL;
		repeats |= sample.common.nvalues > 0;
		*has_others |= sample_size(&sample) < sample.distinct;
		free_sample(&sample);
	}
	list_sort(values, is_number ? compare_numbers : compare_texts);
	return is_number && !repeats ? NIL : values;
}
