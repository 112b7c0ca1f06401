-- The functions that an agent may call.  They are volatile, so that the planner never runs them.

CREATE OR REPLACE FUNCTION guard.validate(sql text, role text DEFAULT NULL) RETURNS jsonb
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'guard_validate';

CREATE OR REPLACE FUNCTION guard.describe(pattern text DEFAULT NULL) RETURNS text
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'guard_describe';

-- The released describe() keeps its signature, and a default here would make its calls ambiguous.
-- An argument of unknown type is taken for text, so none of these competes with it.
CREATE OR REPLACE FUNCTION guard.describe(pattern text, sample_values boolean) RETURNS text
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'guard_describe';

CREATE OR REPLACE FUNCTION guard.describe(pattern text[], sample_values boolean DEFAULT false) RETURNS text
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'guard_describe_list';

CREATE OR REPLACE FUNCTION guard.describe(sample_values boolean) RETURNS text
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'guard_describe_all';

CREATE OR REPLACE FUNCTION guard.search(words text) RETURNS text
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'guard_search';

CREATE OR REPLACE FUNCTION guard.status() RETURNS jsonb
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'guard_status';

-- The rest are not for the agent to call.  guard puts them into its queries, and so everybody
-- may execute them, but they tell a role that is not guarded nothing.

CREATE OR REPLACE FUNCTION guard.masked(value anyelement, relation oid, attnum smallint) RETURNS anyelement
LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'guard_masked';

-- For the mask "hash", whose statistics the planner is given.
CREATE OR REPLACE FUNCTION guard.hashed(value anyelement, relation oid, attnum smallint) RETURNS anyelement
LANGUAGE c STABLE STRICT PARALLEL SAFE COST 10 AS 'MODULE_PATHNAME', 'guard_masked';

-- For a mask whose expression is not safe in a parallel query.
CREATE OR REPLACE FUNCTION guard.masked_serially(value anyelement, relation oid, attnum smallint) RETURNS anyelement
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'guard_masked';

CREATE OR REPLACE FUNCTION guard.is_shown(test int, class oid, object oid, attnum int) RETURNS boolean
LANGUAGE c STABLE STRICT PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'guard_is_shown';

