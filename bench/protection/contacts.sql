-- Generated contacts, and views that show their personal data.
CREATE SCHEMA private;
CREATE SCHEMA reports;

CREATE TABLE private.contacts (id int PRIMARY KEY, reference text, name text, city text, email text, cpf text);
INSERT INTO private.contacts
SELECT g, 'ref-' || g, 'Pessoa ' || g, (ARRAY['Natal', 'Recife', 'Manaus', 'Curitiba'])[g % 4 + 1],
       'pessoa' || g || '@example.com', (12345600000 + g)::text
FROM generate_series(1, 50000) g;
CREATE TABLE private.tickets (id int PRIMARY KEY, cpf text, subject text);
INSERT INTO private.tickets SELECT g, (12345600000 + g % 40 + 1)::text, 'Assunto ' || g FROM generate_series(1, 200) g;

CREATE VIEW reports.contacts AS SELECT * FROM private.contacts;
CREATE VIEW reports.tickets AS SELECT * FROM private.tickets;
CREATE VIEW reports.mailing AS SELECT id, city, email AS address FROM reports.contacts;
CREATE VIEW reports.labels AS SELECT id, name, name || ' <' || email || '>' AS label FROM private.contacts;
CREATE VIEW reports.documents AS SELECT id, to_jsonb(c) AS document FROM private.contacts c;
CREATE VIEW reports.taxpayers AS SELECT id, cpf FROM private.contacts UNION ALL SELECT -id, cpf FROM private.tickets;
CREATE MATERIALIZED VIEW reports.first_contacts AS SELECT id, name, email FROM private.contacts WHERE id <= 100;
