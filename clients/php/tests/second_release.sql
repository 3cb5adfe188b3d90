CREATE TABLE PREFIX_alsobought_queue (
    id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
    kind VARBINARY(16) NOT NULL,
    subject VARBINARY(600) NOT NULL,
    UNIQUE KEY thing (kind, subject)
);
CREATE TABLE PREFIX_alsobought_state (name VARBINARY(32) NOT NULL PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE PREFIX_alsobought_forgotten (
    kind VARBINARY(6) NOT NULL,
    id VARBINARY(760) NOT NULL,
    since BIGINT NOT NULL,
    PRIMARY KEY (kind, id)
);
INSERT INTO PREFIX_alsobought_queue (kind, subject) VALUES
    ('check', '"ann"'),
    ('event', '{"type":"view","user_id":"visitor","product_id":"tea","timestamp":1700000500}'),
    ('merge', '["visitor","bob"]');
INSERT INTO PREFIX_alsobought_state VALUES
    ('address', '"dGVhLmV4YW1wbGU="'),
    ('store', '"STORE_ID"'),
    ('position', '{"step":1,"after":null}'),
    ('compared_at', UNIX_TIMESTAMP()),
    ('skipped', '0'),
    ('problem', 'null');
INSERT INTO PREFIX_alsobought_forgotten VALUES
    ('user', 'ann', 1700000100),
    ('order', '1', 1700000100),
    ('guest', 'visitor', UNIX_TIMESTAMP())
