-- A production database for docs/replicas.md, with much that a replica must not copy as it is.
CREATE SCHEMA analytics;
CREATE TYPE state AS ENUM ('open', 'paid');
CREATE DOMAIN cents AS int;

CREATE TABLE branches (id int PRIMARY KEY);
CREATE TABLE customers (
    id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    cpf text NOT NULL UNIQUE DEFAULT md5(random()::text),
    branch_id int NOT NULL DEFAULT 1 REFERENCES branches,
    city text DEFAULT 'Natal',
    erased boolean NOT NULL DEFAULT false,
    cpf_start text GENERATED ALWAYS AS (left(cpf, 3)) STORED,
    CHECK (cpf <> name)
);
CREATE INDEX customers_city ON customers (city);
COMMENT ON COLUMN customers.city IS 'Where the customer lives';

CREATE TABLE pix_charges (
    id int PRIMARY KEY,
    customer_id int NOT NULL REFERENCES customers ON DELETE CASCADE,
    amount cents,
    doubled int GENERATED ALWAYS AS (amount * 2) STORED,
    state state DEFAULT 'open',
    "Odd	Note" varchar(5)
);

CREATE TABLE analytics.pix_transactions (id int, day date, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
CREATE TABLE analytics.pix_2025 PARTITION OF analytics.pix_transactions FOR VALUES FROM ('2025-01-01') TO ('2026-01-01');
CREATE TABLE analytics.audit (note text);

CREATE VIEW analytics.customers_v WITH (security_barrier) AS SELECT id, name, city FROM customers WHERE NOT erased;
CREATE VIEW analytics.taxpayers AS SELECT id, cpf FROM customers;
CREATE VIEW analytics.audit_v AS TABLE analytics.audit;
CREATE MATERIALIZED VIEW analytics.cities AS SELECT DISTINCT city FROM customers;
CREATE MATERIALIZED VIEW analytics.branch_ids AS TABLE branches;

CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO analytics.audit VALUES (TG_OP); RETURN NULL; END';
CREATE TRIGGER audit AFTER INSERT ON analytics.pix_transactions FOR EACH ROW EXECUTE FUNCTION audit();
ALTER TABLE analytics.pix_transactions ENABLE ALWAYS TRIGGER audit;

INSERT INTO branches VALUES (1);
INSERT INTO customers (name) VALUES ('Ana'), ('Bia');
INSERT INTO pix_charges (id, customer_id, amount) VALUES (1, 1, -5), (2, 2, 10);
INSERT INTO analytics.pix_transactions VALUES (1, '2025-06-01');

ALTER TABLE pix_charges ADD CHECK (amount > 0) NOT VALID;
ALTER DOMAIN cents ADD CHECK (VALUE > 0) NOT VALID;
