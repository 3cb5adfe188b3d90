-- A shop's database as the first release wrote it. Never edit this: migrations must cope with it.
-- The test fills in each database's own words for $ID, $TEXT, $BYTES and $OPTIONS.
CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY);
CREATE TABLE head (id INTEGER PRIMARY KEY, seq BIGINT, data_seq BIGINT, users BIGINT, serving_until BIGINT) $OPTIONS;
CREATE TABLE changes (seq BIGINT PRIMARY KEY, nonce BIGINT, at BIGINT, names $TEXT) $OPTIONS;
CREATE TABLE orders (
    id $ID PRIMARY KEY, user_id $ID, at BIGINT, items $TEXT, revision BIGINT, erased SMALLINT
) $OPTIONS;
CREATE TABLE ratings (
    user_id $ID, product_id $ID, rating DOUBLE PRECISION, at BIGINT, seq BIGINT,
    PRIMARY KEY (user_id, product_id)
) $OPTIONS;
CREATE TABLE events (
    id $ID PRIMARY KEY, user_id $ID, product_id $ID, kind SMALLINT, quantity DOUBLE PRECISION,
    price DOUBLE PRECISION, recommendation_id $TEXT, at BIGINT, expires BIGINT
) $OPTIONS;
CREATE TABLE users (
    id $ID PRIMARY KEY, merged_into $ID, interests $TEXT, events BIGINT, active_at BIGINT,
    credited $TEXT
) $OPTIONS;
CREATE TABLE products (
    id $ID PRIMARY KEY, title $TEXT, categories $TEXT, tags $TEXT, brand $TEXT,
    price DOUBLE PRECISION, url $TEXT, image_url $TEXT, sku $ID, parent_id $ID, available SMALLINT,
    boost DOUBLE PRECISION, deleted SMALLINT, revision BIGINT
) $OPTIONS;
CREATE TABLE totals (
    product_id $ID PRIMARY KEY, events BIGINT, sales BIGINT, units DOUBLE PRECISION,
    dated_sales BIGINT, sold_at_sum BIGINT, rating_count BIGINT, rating_sum DOUBLE PRECISION
) $OPTIONS;
CREATE TABLE event_hours (hour BIGINT, kind SMALLINT, events BIGINT, PRIMARY KEY (hour, kind)) $OPTIONS;
CREATE TABLE placements (placement $ID PRIMARY KEY) $OPTIONS;
CREATE TABLE placement_hours (
    hour BIGINT, placement $ID, served BIGINT, clicks BIGINT, orders BIGINT,
    revenue DOUBLE PRECISION, PRIMARY KEY (hour, placement)
) $OPTIONS;
CREATE TABLE models (
    version BIGINT PRIMARY KEY, checksum $ID, trained_at BIGINT, seconds DOUBLE PRECISION,
    data_seq BIGINT, report $TEXT
) $OPTIONS;
CREATE TABLE model_chunks (checksum $ID, n INTEGER, chunk $BYTES, PRIMARY KEY (checksum, n)) $OPTIONS;
CREATE TABLE worker (
    id INTEGER PRIMARY KEY, lease_token $ID, lease_until BIGINT, heartbeat BIGINT,
    requested SMALLINT, error $TEXT, error_at BIGINT
) $OPTIONS;
CREATE TABLE api_keys (id $ID PRIMARY KEY, digest $ID, scope $ID, name $TEXT, created_at BIGINT) $OPTIONS;
CREATE INDEX orders_by_user ON orders (user_id);
CREATE INDEX events_by_user ON events (user_id, expires, at);
CREATE INDEX events_by_expiry ON events (expires);
CREATE INDEX users_by_merge ON users (merged_into);

INSERT INTO alembic_version VALUES ('0001');
INSERT INTO head VALUES (1, 7, 6, 1, 0);
INSERT INTO changes VALUES (7, 438122824259340681, 1750000200, '{"keys":true}');
INSERT INTO worker VALUES (1, NULL, 0, 1750000200, 0, NULL, NULL);
INSERT INTO api_keys VALUES ('ab_00000000',
    '432f429f28ed5df1e1ee806a952d533409271aa825da7996f5bba99fe369ced7',
    'read', 'storefront', 1750000200);
INSERT INTO users VALUES
    ('ada', NULL, '["gift"]', 3, 1750000120, '[[486111,"home",0,1,1,19.0]]'),
    ('guest', 'ada', NULL, 0, 1750000000, NULL);
INSERT INTO orders VALUES
    ('1001', 'ada', 1750000060, '{"mug":[2.0,9.5]}', NULL, 0),
    ('1002', NULL, NULL, '{}', NULL, 1);
INSERT INTO ratings VALUES ('ada', '咖啡', 4.5, 1750000120, 3);
INSERT INTO events VALUES
    ('v1', 'ada', 'mug', 2, NULL, NULL, '776a02ead6daaa3a.aG9tZQ', 1750000000, 9000000000);
INSERT INTO products VALUES
    ('mug', 'Blue mug', '["Home > Kitchen"]', '["gift"]', 'Acme', 9.5, 'https://shop.example/mug',
     'https://shop.example/mug.jpg', 'M-1', NULL, 1, 2.0, 0, NULL),
    ('mug-xl', NULL, '[]', '[]', NULL, 11.0, NULL, NULL, NULL, 'mug', 1, 1.0, 0, NULL),
    ('old', 'Old', '[]', '[]', NULL, NULL, NULL, NULL, NULL, NULL, 1, 1.0, 1, 7000000800),
    ('咖啡', 'Coffee', '[]', '[]', NULL, NULL, NULL, NULL, NULL, NULL, 1, 1.0, 0, NULL);
INSERT INTO totals VALUES ('mug', 2, 1, 2.0, 1, 1750000060, 0, 0.0), ('咖啡', 1, 0, 0.0, 0, 0, 1, 4.5);
INSERT INTO event_hours VALUES (486111, 0, 1), (486111, 1, 1), (486111, 2, 1);
INSERT INTO placements VALUES ('home');
INSERT INTO placement_hours VALUES (486111, 'home', 1, 1, 1, 19.0);
