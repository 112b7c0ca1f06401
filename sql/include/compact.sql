\set ECHO none
-- Bare rows and one-line errors keep the expected output short.
\set VERBOSITY terse
\pset format unaligned
\pset tuples_only on
\set dba :USER
\set ECHO all
