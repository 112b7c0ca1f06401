-- Both roles may read the reports, but no real e-mail address or CPF.

-- reader finds a masking view under the name of each report that shows one, and has column grants on those that compute from one.
CREATE SCHEMA masked;
CREATE TABLE private.key AS SELECT gen_random_uuid()::text AS key;
CREATE VIEW masked.contacts AS
SELECT id, reference, name, city, regexp_replace(email, '(.).*@', '\1***@') AS email,
       md5((TABLE private.key) || cpf) AS cpf
FROM reports.contacts;
CREATE VIEW masked.tickets AS SELECT id, md5((TABLE private.key) || cpf) AS cpf, subject FROM reports.tickets;
CREATE VIEW masked.mailing AS SELECT id, city, regexp_replace(address, '(.).*@', '\1***@') AS address FROM reports.mailing;
CREATE VIEW masked.taxpayers AS SELECT id, md5((TABLE private.key) || cpf) AS cpf FROM reports.taxpayers;
CREATE VIEW masked.first_contacts AS
SELECT id, name, regexp_replace(email, '(.).*@', '\1***@') AS email FROM reports.first_contacts;
GRANT USAGE ON SCHEMA masked, reports TO reader;
GRANT SELECT ON ALL TABLES IN SCHEMA masked TO reader;
GRANT SELECT (id, name) ON reports.labels TO reader;
GRANT SELECT (id) ON reports.documents TO reader;
ALTER ROLE reader IN DATABASE crm SET search_path = masked, reports;
ALTER ROLE reader IN DATABASE crm SET statement_timeout = '3s';

CREATE EXTENSION guard;
SELECT guard.allow('llm_agent', 'reports.*');
SELECT guard.mask_column('llm_agent', 'private.contacts', 'email', 'email');
SELECT guard.mask_column('llm_agent', 'private.*', 'cpf', 'hash');
ALTER ROLE llm_agent IN DATABASE crm SET search_path = reports;
ALTER ROLE llm_agent IN DATABASE crm SET guard.strict = on;
ALTER ROLE llm_agent IN DATABASE crm SET guard.timeout = '3s';
ALTER ROLE llm_agent IN DATABASE crm SET guard.quota_rows = 5000;
ALTER ROLE llm_agent IN DATABASE crm SET guard.quota_size = '1MB';

-- Someone adds these later, and nobody revises the grants or the policy.
CREATE VIEW reports.newsletter AS SELECT id, name, email FROM private.contacts;
CREATE VIEW reports.greetings AS SELECT id, city, 'Dear ' || email AS greeting FROM reports.newsletter JOIN reports.mailing USING (id);
CREATE VIEW reports.cities AS SELECT DISTINCT city FROM private.contacts;
CREATE TABLE reports.export AS SELECT id, email FROM private.contacts WHERE id <= 100;
CREATE FUNCTION private.email_of(contact int) RETURNS text LANGUAGE sql STABLE SECURITY DEFINER
RETURN (SELECT email FROM private.contacts WHERE id = contact);
CREATE VIEW reports.looked_up AS SELECT id, private.email_of(id) AS email FROM private.contacts;

ANALYZE;
