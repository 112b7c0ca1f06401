-- guard.search() finds allowed relations and columns by the words of their names and comments.
\i sql/include/compact.sql
CREATE SCHEMA crm;
CREATE TABLE crm.customers (id int, city text, email text, "IPAddress" inet, secret_score int);
CREATE TABLE crm.customer_address_history (customer_id int, city text, addr1 text);
CREATE TABLE crm."SalesRegions" ("RegionName" text, "situação" text, "Sales Target" numeric);
CREATE TABLE crm.category (id int, unitprice numeric, cust_no int, churn_risk real);
CREATE TABLE crm.t17 (c1 int, c2 text);
CREATE TABLE crm.wide (a_day date, b_day date, c_day date, d_day date, e_day date, f_day date, g_day date, day date);
CREATE TABLE crm.hidden_customers (city text);
COMMENT ON TABLE crm.t17 IS E'Transações recusadas\nRules: none';
COMMENT ON COLUMN crm.t17.c2 IS 'Why it was not paid';
COMMENT ON COLUMN crm.customers.secret_score IS 'Likelihood of fraud';
COMMENT ON TABLE crm.hidden_customers IS 'Suspected of fraud';
SELECT guard.allow('llm_agent', 'crm.*'), guard.deny('llm_agent', 'crm.hidden_customers');
SELECT guard.deny_column('llm_agent', 'crm.customers', 'secret_score');
SELECT guard.mask_column('llm_agent', 'crm.customers', 'email', 'email');
ALTER ROLE llm_agent SET guard.require_limit = on;
\c - llm_agent

-- A relation that has all the words comes first, and a whole name before a part of one.
SELECT guard.search('the cities of customers');
SELECT guard.search('e-mail');
SELECT guard.search('transacao');
SELECT guard.search('day');

-- Case, accents, parts of names, plurals and short forms.
SELECT words, regexp_replace(split_part(guard.search(words), E'\n\n', 1), E'\n *', ' / ', 'g')
FROM unnest(ARRAY['SITUACAO', U&'situac\0327a\0303o', 'ｓｉｔｕａçõｅｓ', 'region_name', 'regionname', 'ip address', 'categories',
                  'unit price', 'recus', 'paid', 'addr 1']) words LIMIT 20;

-- A rare word counts for more than a common one.
SELECT split_part(guard.search('city churn'), E'\n', 1), split_part(guard.search('name churn'), E'\n', 1);

-- What is denied is found no more than what does not exist, and "notes" is no plural of "not".
SELECT guard.search('zebra');
SELECT words, guard.search(words) = guard.search('zebra')
FROM unnest(ARRAY['fraud', 'secret', 'hidden', 'salaries', 'drafts', 'tax', 'relname', 'notes']) words LIMIT 20;

-- Any text gets an answer.
SELECT DISTINCT guard.search(words) FROM unnest(ARRAY[NULL, '', ' %*"''\', U&'\0301']) words LIMIT 20;
SELECT guard.search('paid 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16') ~ 'Only the first 16 words';
SELECT length(guard.search(repeat('city é', 100000))) < 1000;

\c - :dba
CALL restore_policy();
SET client_min_messages = warning;
DROP SCHEMA crm CASCADE;
