-- Who is guarded, and by whose rules.
\i sql/include/compact.sql
CREATE ROLE sales_bot LOGIN IN ROLE llm_agent;
CREATE ROLE analyst LOGIN;
GRANT USAGE ON SCHEMA hr TO analyst;
GRANT ALL ON hr.salaries TO analyst;

-- Other roles notice nothing.
\c - analyst
SET work_mem = '8MB' \; UPDATE hr.salaries SET salary = salary;
SELECT salary, pg_sleep(0), current_setting('transaction_read_only') FROM hr.salaries;

-- A member is guarded by the rules it inherits, whatever it resets.
\c - sales_bot
SELECT count(*) FROM shop.items;
SELECT * FROM hr.salaries;
SET SESSION AUTHORIZATION DEFAULT;
DISCARD ALL;
DELETE FROM shop.items;

-- Its own rules add to those, a deny beats an allow, and the parent gains nothing.
\c - :dba
SET client_min_messages = error;
SELECT guard.allow('sales_bot', 'hr.salaries'), guard.allow('sales_bot', 'shop.drafts'), guard.deny('sales_bot', 'shop.items');
\c - sales_bot
SELECT salary FROM hr.salaries;
SELECT * FROM shop.drafts;
SELECT * FROM shop.items;
\c - llm_agent
SELECT salary FROM hr.salaries;
SELECT count(*) FROM shop.items;

-- A superuser is guarded only while under SET ROLE.
\c - :dba
SET ROLE llm_agent;
SELECT * FROM hr.salaries;
DELETE FROM shop.items;
RESET ROLE;
UPDATE hr.salaries SET salary = salary RETURNING salary;

-- The agent can neither read nor change the policy, even if a wildcard and a grant cover it.
SET client_min_messages = error;
SELECT guard.allow('llm_agent', 'guard.*');
SELECT guard.allow('llm_agent', '*.*'), guard.allow_function('llm_agent', '*.*');
GRANT ALL ON guard.rule, guard.policy TO llm_agent;
\c - llm_agent
\set VERBOSITY sqlstate
SELECT * FROM guard.policy;
SELECT * FROM guard.rule;
DELETE FROM guard.rule;
SELECT guard.allow('llm_agent', 'hr.salaries');
SELECT guard.clear_policy('llm_agent');

-- Nor can an ordinary role.
\c - analyst
SELECT * FROM guard.policy;
SELECT guard.allow('llm_agent', 'hr.salaries');
SELECT guard.forget('llm_agent', 'shop.drafts');

\c - :dba
SET client_min_messages = error;
SELECT guard.clear_policy('sales_bot');
REVOKE ALL ON guard.rule, guard.policy FROM llm_agent;
DROP OWNED BY sales_bot, analyst;
DROP ROLE sales_bot, analyst;
CALL restore_policy();
