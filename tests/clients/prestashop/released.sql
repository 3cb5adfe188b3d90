-- The tables and settings that version 0.1.0 of the module left in a shop, but for the service's address, key and store.
CREATE TABLE ps_alsobought_cart (id_cart INT UNSIGNED NOT NULL, id_product INT UNSIGNED NOT NULL,
    recommendation_id VARBINARY(190) NOT NULL, PRIMARY KEY (id_cart, id_product));
CREATE TABLE ps_alsobought_review (id VARBINARY(21) NOT NULL PRIMARY KEY);
CREATE TABLE ps_alsobought_queue (id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY, kind VARBINARY(16) NOT NULL,
    subject VARBINARY(600) NOT NULL, UNIQUE KEY thing (kind, subject));
CREATE TABLE ps_alsobought_state (name VARBINARY(32) NOT NULL PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE ps_alsobought_forgotten (kind VARBINARY(6) NOT NULL, id VARBINARY(760) NOT NULL, since BIGINT NOT NULL, PRIMARY KEY (kind, id));

INSERT INTO ps_alsobought_cart VALUES (1, 2, 'a-list');
INSERT INTO ps_alsobought_review VALUES ('30-1');
INSERT INTO ps_alsobought_queue (kind, subject)
    VALUES ('event', CONCAT('{"type":"view","user_id":"20","product_id":3,"timestamp":', UNIX_TIMESTAMP(), '}'));
INSERT INTO ps_alsobought_state VALUES ('address', '"c2hvcC5leGFtcGxl"'), ('compared_at', UNIX_TIMESTAMP()),
    ('position', 'null'), ('problem', 'null'), ('skipped', '0');
INSERT INTO ps_alsobought_forgotten VALUES ('user', '21', UNIX_TIMESTAMP());
INSERT INTO ps_configuration VALUES ('ALSOBOUGHT_ALL_GUESTS', '0'), ('ALSOBOUGHT_CONSENT_COOKIE', 'banner'),
    ('ALSOBOUGHT_CONSENT_TEXT', 'yes'), ('ALSOBOUGHT_TOGETHER', '0'), ('ALSOBOUGHT_SIMILAR', '8'), ('ALSOBOUGHT_CART', '4'),
    ('ALSOBOUGHT_HOME', '12'), ('ALSOBOUGHT_LAST_RUN', UNIX_TIMESTAMP());
