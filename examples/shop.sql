-- A small shop for scripts/demo, with a table for each way that a key is chosen.
CREATE SCHEMA shop;
CREATE SCHEMA audit;

CREATE DOMAIN shop.email AS varchar(254);
CREATE TYPE shop.order_status AS ENUM ('placed', 'paid', 'shipped');

CREATE TABLE shop.customers (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    email         shop.email NOT NULL UNIQUE,
    password_hash bytea NOT NULL,
    tags          text[]
);
COMMENT ON TABLE shop.customers IS 'Everyone who has an account.';
COMMENT ON COLUMN shop.customers.email IS 'Where receipts go.';

-- Without a primary key, a unique index over required columns will do.
CREATE TABLE shop.products (
    sku        varchar(20) NOT NULL UNIQUE,
    title      text NOT NULL,
    price      numeric(10, 2) NOT NULL,
    attributes jsonb
);

-- The root stands for its partitions.
CREATE TABLE shop.orders (
    id          uuid,
    placed_at   timestamptz,
    customer_id bigint NOT NULL REFERENCES shop.customers,
    status      shop.order_status NOT NULL,
    PRIMARY KEY (id, placed_at)
) PARTITION BY RANGE (placed_at);
CREATE TABLE shop.orders_2026 PARTITION OF shop.orders FOR VALUES FROM ('2026-01-01') TO ('2027-01-01');
CREATE TABLE shop.orders_backup (LIKE shop.orders);

-- A partial index is no key: two used coupons can share a code.
CREATE TABLE shop.coupons (
    code    text NOT NULL,
    used_at timestamptz
);
CREATE UNIQUE INDEX ON shop.coupons (code) WHERE used_at IS NULL;

CREATE VIEW shop.unpaid_orders AS SELECT * FROM shop.orders WHERE status = 'placed';

CREATE TABLE audit.logins (customer_id bigint NOT NULL, at timestamptz NOT NULL, address inet);

INSERT INTO shop.customers (email, password_hash, tags)
VALUES ('ada@example.com', '\x01', '{early}'), ('lin@example.com', '\x02', NULL);
INSERT INTO shop.products
VALUES ('MUG-1', 'Mug', 9.50, '{"colour": "blue", "litres": 0.3}'),
       ('TEE-1', 'T-shirt', 19.00, '{"colour": "red", "sizes": ["S", "M"]}');
INSERT INTO shop.orders VALUES ('5f0c9d1e-7a42-4b6e-9c3d-2e8f1a6b4c70', '2026-03-01 09:30Z', 1, 'placed');
INSERT INTO shop.coupons VALUES ('WELCOME', NULL);
ANALYZE;
