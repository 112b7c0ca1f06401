-- What drivers and pools send by themselves passes, and loosens nothing.
\i sql/include/compact.sql
\c - llm_agent

-- Allowed: transaction control.
BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
SAVEPOINT s;
SHOW transaction_isolation;
RELEASE s;
COMMIT AND CHAIN;
END;
START TRANSACTION;
SET TRANSACTION ISOLATION LEVEL SERIALIZABLE;
SELECT count(*) FROM shop.items;
ABORT;

-- A refusal is an ordinary error: a savepoint recovers from it.
BEGIN;
SAVEPOINT s;
DELETE FROM shop.items;
ROLLBACK TO s;
SELECT count(*) FROM shop.items;
COMMIT;

-- Refused: two-phase commit.
BEGIN;
PREPARE TRANSACTION 'mine';
ROLLBACK;
COMMIT PREPARED 'mine';
ROLLBACK PREPARED 'mine';

-- Allowed: pings and resets.
;
SELECT 1;
SELECT version() IS NOT NULL, current_schema(), current_setting('standard_conforming_strings');
SELECT pg_advisory_unlock_all();
SHOW ALL \g /dev/null
CLOSE ALL;
UNLISTEN *;
DEALLOCATE ALL;
DISCARD PLANS;
DISCARD SEQUENCES;
DISCARD TEMP;
DISCARD ALL;
RESET ALL;
RESET ROLE;
SET SESSION AUTHORIZATION DEFAULT;
RESET SESSION AUTHORIZATION;

-- After all of that, the connection is still guarded.
SELECT * FROM hr.salaries;

-- Asking for READ WRITE or for JIT succeeds and changes nothing.
SET SESSION CHARACTERISTICS AS TRANSACTION READ WRITE;
SELECT current_setting('transaction_read_only');
BEGIN READ WRITE;
SELECT current_setting('transaction_read_only');
SET TRANSACTION READ WRITE;
SELECT current_setting('transaction_read_only');
SET transaction_read_only = off;
SELECT current_setting('transaction_read_only');
COMMIT;
SET default_transaction_read_only = off;
SELECT current_setting('transaction_read_only');
SET jit = on;
SELECT current_setting('jit');
SELECT set_config('jit', 'on', false) IS NOT NULL;
SELECT current_setting('jit');
