-- Names in rules follow SQL's quoting, and an unquoted * matches anything.
\i sql/include/compact.sql
CREATE SCHEMA "Mart";
CREATE TABLE "Mart"."Sales" ();
CREATE TABLE "Mart".sales ();
CREATE TABLE "Mart"."a.b" ();
CREATE TABLE "Mart"."say ""hi""; --" ();
CREATE TABLE "Mart"."x*" ();
CREATE TABLE "Mart".xy ();
CREATE TABLE "Mart".pix_day ();
CREATE TABLE "Mart".pixel ();
CREATE TABLE "Mart".pix_day__dbt_tmp ();
GRANT USAGE ON SCHEMA "Mart" TO llm_agent;
GRANT SELECT ON ALL TABLES IN SCHEMA "Mart" TO llm_agent;

-- Unquoted names fold to lower case; quoted ones are kept as they are.
SELECT guard.allow('llm_agent', '"Mart".SALES');
SELECT guard.allow('llm_agent', '"Mart"."a.b"');
SELECT guard.allow('llm_agent', '"Mart"."say ""hi""; --"');
SET ROLE llm_agent;
SELECT count(*) FROM "Mart".sales;
SELECT count(*) FROM "Mart"."a.b";
SELECT count(*) FROM "Mart"."say ""hi""; --";
SELECT count(*) FROM "Mart"."Sales";
RESET ROLE;

-- A quoted * is a character like any other.
SELECT guard.allow('llm_agent', '"Mart"."x*"');
SET ROLE llm_agent;
SELECT count(*) FROM "Mart"."x*";
SELECT count(*) FROM "Mart".xy;
RESET ROLE;

-- An unquoted * may stand anywhere in the name. _ is no wildcard.
SELECT guard.allow('llm_agent', '"Mart".pix_*'), guard.deny('llm_agent', '"Mart".*__dbt_*');
SET ROLE llm_agent;
SELECT count(*) FROM "Mart".pix_day;
SELECT count(*) FROM "Mart".pixel;
SELECT count(*) FROM "Mart".pix_day__dbt_tmp;
RESET ROLE;

-- It may match nothing at all.
SELECT guard.allow('llm_agent', '"Mart".*pixel*');
SET ROLE llm_agent;
SELECT count(*) FROM "Mart".pixel;
RESET ROLE;

-- The view shows each name in a form that forget takes back.
SELECT kind, object FROM guard.policy WHERE object LIKE '"Mart"%' ORDER BY object COLLATE "C";
SELECT count(guard.forget('llm_agent', object)::text) FROM guard.policy WHERE object LIKE '"Mart"%';
SELECT count(*) FROM guard.policy WHERE object LIKE '"Mart"%';

-- A rule holds a name, so it outlasts its relation, and does not follow it to a new name.
SELECT guard.allow('llm_agent', '"Mart".sales');
ALTER TABLE "Mart".sales RENAME TO old_sales;
CREATE VIEW "Mart".sales AS SELECT 1 AS id;
GRANT SELECT ON "Mart".sales TO llm_agent;
SET ROLE llm_agent;
SELECT * FROM "Mart".sales;
SELECT * FROM "Mart".old_sales;
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA "Mart" CASCADE;
CALL restore_policy();
