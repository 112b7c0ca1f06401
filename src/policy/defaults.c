/*
 * defaults.c
 *		The catalogs and functions that pass without a rule.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"

#include "base/names.h"
#include "policy/rules.h"

/* clang-format off */

/*
 * Catalogs that describe the schema.  Left out are those with users' values
 * (pg_statistic), credentials (pg_authid, the options of foreign
 * servers) or the server's activity.
 */
static const char *const listed_catalogs[] = {
	"pg_aggregate", "pg_am", "pg_amop", "pg_amproc", "pg_attrdef", "pg_attribute",
	"pg_auth_members", "pg_available_extension_versions", "pg_available_extensions",
	"pg_cast", "pg_class", "pg_collation", "pg_constraint", "pg_conversion",
	"pg_database", "pg_default_acl", "pg_depend", "pg_description", "pg_enum", "pg_event_trigger",
	"pg_extension", "pg_group", "pg_index", "pg_indexes", "pg_inherits", "pg_language",
	"pg_matviews", "pg_namespace", "pg_opclass", "pg_operator", "pg_opfamily",
	"pg_partitioned_table", "pg_policies", "pg_policy", "pg_proc", "pg_publication",
	"pg_publication_namespace", "pg_publication_rel", "pg_publication_tables", "pg_range",
	"pg_rewrite", "pg_roles", "pg_rules", "pg_sequence", "pg_settings", "pg_shdepend",
	"pg_shdescription", "pg_statistic_ext", "pg_tables", "pg_tablespace", "pg_timezone_abbrevs",
	"pg_timezone_names", "pg_transform", "pg_trigger", "pg_ts_config", "pg_ts_config_map",
	"pg_ts_dict", "pg_ts_parser", "pg_ts_template", "pg_type", "pg_user", "pg_views", NULL};

/* Views of how relations are used.  They pass too, but show only the allowed ones. */
static const char *const filtered_catalogs[] = {
	"pg_sequences", "pg_statio_*",
	"pg_stat_all_indexes", "pg_stat_sys_indexes", "pg_stat_user_indexes",
	"pg_stat_all_tables", "pg_stat_sys_tables", "pg_stat_user_tables",
	"pg_stat_xact_all_tables", "pg_stat_xact_sys_tables", "pg_stat_xact_user_tables", NULL};

static const char *const unlisted_information_schema[] = {
	"*_options", "_pg_*", "user_mappings", NULL};

/* Refused whatever their volatility. */
static const char *const refused_builtins[] = {
	/* They read relations by name, or run SQL. */
	"*_to_xml*", "ts_stat", "satisfies_hash_partition",
	/* They show or change the state of the server. */
	"pg_stat_*", "txid_*", "pg_current_*", "mxid_age", "pg_config",
	"pg_extension_update_paths", "pg_replication_*", "pg_get_replication_slots",
	"pg_tablespace_databases", "pg_relation_filepath", "pg_filenode_relation", "pg_mcv_list_items",
	"pg_numa_available", "pg_walfile_name*", "pg_split_walfile_name",
	/* They make a value of a type that only an argument names, whose functions cannot be judged. */
	"array_in", "record_in", "range_in", "multirange_in", "domain_in", "enum_in",
	/* They are the server's own plumbing. */
	"pg_event_trigger_*", "fmgr_*", NULL};

static const char *const harmless_volatile_builtins[] = {
	"random", "random_normal", "array_sample", "array_shuffle", "gen_random_uuid", "uuidv4",
	"uuidv7", "clock_timestamp", "timeofday", "pg_relation_size", "pg_table_size",
	"pg_indexes_size", "pg_total_relation_size", "pg_database_size", "pg_partition_ancestors",
	"pg_partition_tree", "pg_tablespace_size",
	/* TABLESAMPLE methods */
	"bernoulli", "system", NULL};

/* set_config is one too, but it is judged by the setting that it names. */
static const char *const connection_functions[] = {
	"version", "current_setting", "current_database", "current_schema", "current_schemas",
	"current_user", "session_user", "system_user", "getdatabaseencoding", "pg_client_encoding",
	"pg_backend_pid", "pg_is_in_recovery", "pg_advisory_unlock_all", "inet_client_addr",
	"inet_client_port", "inet_server_addr", "inet_server_port", NULL};

static const char *const agent_functions[] = {"validate", "describe", "search", NULL};

#define NAMES(...) (const char *const[]) {__VA_ARGS__, NULL}

/* Harmless functions that are not immutable, and the relations that an extension reads. */
static const struct
{
	const char *extension;
	const char *const *functions;
	const char *const *relations;
} extensions[] = {
	{"pg_trgm", NAMES("*similarity_op", "*similarity_commutator_op", "show_limit")},
	{"postgis", NAMES("st_asgeojson", "st_clusterkmeans", "st_generatepoints",
					  "st_symmetricdifference", "find_srid", "_postgis_pgsql_version"),
				NAMES("spatial_ref_sys", "geometry_columns", "geography_columns")},
	{"unaccent", NAMES("unaccent")},
	{"pgcrypto", NAMES("gen_random_uuid", "gen_random_bytes")},
	{"uuid-ossp", NAMES("uuid_generate_*")},
	{"tablefunc", NAMES("normal_rand")},
	{"tsm_system_rows", NAMES("system_rows")},
	{"tsm_system_time", NAMES("system_time")},
};

/*
 * The first match counts.  Functions that only turn a name into an OID or back
 * read no definition, and neither do those that test a privilege.
 */
static const struct
{
	FunctionReach reach;
	const char *const *functions;
} reaches[] = {
	{0, NAMES("pg_get_keywords")},
	{READS_CATALOGS,
	 NAMES("pg_get_*", "obj_description", "col_description", "shobj_description",
		   "pg_describe_object", "pg_identify_object*", "pg_partition_*", "pg_sequence_parameters",
		   "pg_index_has_property", "pg_index_column_has_property", "_pg_index_position",
		   "pg_basetype", "pg_tablespace_location", "pg_available_extension*",
		   "pg_show_all_settings")},
	{FINDS_JSON_CAST,
	 NAMES("to_json", "to_jsonb", "array_to_json", "row_to_json", "json_build_*", "jsonb_build_*",
		   "json_agg*", "jsonb_agg*", "json_object_agg*", "jsonb_object_agg*", "st_asgeojson")},
	{FINDS_EQUALITY,
	 NAMES("array_eq", "array_ne", "arraycontain*", "arrayoverlap", "array_position*",
		   "array_remove", "array_replace", "record_eq", "record_ne")},
	{FINDS_HASH, NAMES("hash_array", "hash_record", "hash_range", "hash_multirange")},
	{FINDS_EXTENDED_HASH, NAMES("hash_*")},
	{FINDS_ORDER,
	 NAMES("array_lt", "array_le", "array_gt", "array_ge", "array_larger", "array_smaller",
		   "array_sort", "btarraycmp", "record_lt", "record_le", "record_gt", "record_ge",
		   "record_larger", "record_smaller", "btrecordcmp", "max", "min", "width_bucket",
		   "range_*", "multirange_*", "elem_contained_by_*")},
};

/* clang-format on */

bool
is_system_schema(const char *schema)
{
	return strncmp(schema, "pg_", 3) == 0 || strcmp(schema, "information_schema") == 0;
}

bool
catalog_is_filtered(const char *schema, const char *name)
{
	return strcmp(schema, "pg_catalog") == 0 && name_is_listed(name, filtered_catalogs);
}

bool
catalog_shows_values(const char *schema, const char *name)
{
	return strcmp(schema, "pg_catalog") == 0 &&
		   name_is_listed(name, NAMES("pg_stats*", "pg_statistic", "pg_statistic_ext_data"));
}

bool
catalog_is_listed(const char *schema, const char *name)
{
	if (strcmp(schema, "pg_catalog") == 0)
		return name_is_listed(name, listed_catalogs) || catalog_is_filtered(schema, name);
	return strcmp(schema, "information_schema") == 0 &&
		   !name_is_listed(name, unlisted_information_schema);
}

FunctionAccess
builtin_function_access(const char *name, char volatility)
{
	if (name_is_listed(name, connection_functions))
		return FUNCTION_CONNECTION;
	if (name_is_listed(name, refused_builtins))
		return FUNCTION_FORBIDDEN;
	if (volatility != PROVOLATILE_VOLATILE || name_is_listed(name, harmless_volatile_builtins))
		return FUNCTION_BUILTIN;
	return FUNCTION_FORBIDDEN;
}

FunctionAccess
extension_function_access(const char *extension, const char *name, char volatility)
{
	if (strcmp(extension, "guard") == 0 && strcmp(name, "status") == 0)
		return FUNCTION_CONNECTION;
	if (strcmp(extension, "guard") == 0)
		return name_is_listed(name, agent_functions) ? FUNCTION_AGENT : FUNCTION_FORBIDDEN;
	if (volatility == PROVOLATILE_IMMUTABLE)
		return FUNCTION_EXTENSION;
	for (int i = 0; i < lengthof(extensions); i++)
		if (strcmp(extensions[i].extension, extension) == 0 &&
			name_is_listed(name, extensions[i].functions))
			return FUNCTION_EXTENSION;
	return FUNCTION_FORBIDDEN;
}

FunctionReach
reach_of_function_named(const char *name)
{
	for (int i = 0; i < lengthof(reaches); i++)
		if (name_is_listed(name, reaches[i].functions))
			return reaches[i].reach;
	return 0;
}

bool
extension_relation_is_listed(const char *extension, const char *name)
{
	for (int i = 0; i < lengthof(extensions); i++)
		if (strcmp(extensions[i].extension, extension) == 0 && extensions[i].relations)
			return name_is_listed(name, extensions[i].relations);
	return false;
}
