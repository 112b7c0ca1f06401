-- reader is a least-privilege role. llm_agent starts from the same grants, and is guarded.
REVOKE ALL ON DATABASE shop FROM PUBLIC;
REVOKE CREATE ON SCHEMA public FROM PUBLIC;
REVOKE EXECUTE ON ROUTINE analytics.fee, cpf_of, all_customers, payroll, purge FROM PUBLIC;

GRANT CONNECT ON DATABASE shop TO reader, llm_agent;
GRANT USAGE ON SCHEMA analytics TO reader, llm_agent;
GRANT SELECT ON analytics.customers_v, analytics.pix_overdue, analytics.pix_transactions, analytics.events,
    analytics."Regions", analytics.monthly_totals TO reader, llm_agent;
GRANT SELECT (id, name) ON analytics.agents TO reader, llm_agent;
GRANT EXECUTE ON FUNCTION analytics.fee TO reader, llm_agent;
ALTER ROLE reader IN DATABASE shop SET statement_timeout = '3s';

CREATE EXTENSION guard;
SELECT guard.allow('llm_agent', 'analytics.*');
SELECT guard.deny('llm_agent', 'analytics.pix_tests');
SELECT guard.deny('llm_agent', 'public.customers', use_instead => 'analytics.customers_v');
SELECT guard.deny_column('llm_agent', 'analytics.agents', 'phone');
SELECT guard.require_filter('llm_agent', 'analytics.events', 'happened_on');
SELECT guard.allow_function('llm_agent', 'analytics.fee');
ALTER ROLE llm_agent IN DATABASE shop SET guard.require_limit = on;
ALTER ROLE llm_agent IN DATABASE shop SET guard.max_cost = 5000;
ALTER ROLE llm_agent IN DATABASE shop SET guard.timeout = '3s';
