-- Only the columns that the module reads. Products 1 to 6 cost ten times their number.
CREATE TABLE ps_configuration (name VARCHAR(64) PRIMARY KEY, value TEXT);
CREATE TABLE ps_log (severity INT, message TEXT, in_all_shops BOOL, date_add DATETIME, date_upd DATETIME);
CREATE TABLE ps_shop_url (id_shop INT, main BOOL, domain TEXT, physical_uri TEXT, virtual_uri TEXT);
CREATE TABLE ps_shop (id_shop INT, name TEXT, active BOOL DEFAULT 1, deleted BOOL DEFAULT 0);
CREATE TABLE ps_module (id_module INT, name TEXT);
CREATE TABLE ps_module_shop (id_module INT, id_shop INT);
CREATE TABLE ps_profile (id_profile INT);
CREATE TABLE ps_authorization_role (id_authorization_role INT, slug TEXT);
CREATE TABLE ps_module_access (id_profile INT, id_authorization_role INT);
CREATE TABLE ps_currency (id_currency INT, iso_code TEXT);
CREATE TABLE ps_customer (id_customer INT PRIMARY KEY, email TEXT, is_guest BOOL, deleted BOOL DEFAULT 0);

CREATE TABLE ps_product (id_product INT, reference TEXT, id_manufacturer INT, state INT DEFAULT 1, quantity INT DEFAULT 5);
CREATE TABLE ps_product_shop (id_product INT, id_shop INT DEFAULT 1, active BOOL DEFAULT 1, available_for_order BOOL DEFAULT 1,
    visibility VARCHAR(8) DEFAULT 'both', date_add DATETIME DEFAULT '2024-01-01');
CREATE TABLE ps_product_lang (id_product INT, id_shop INT, id_lang INT, name TEXT, link_rewrite TEXT, description_short TEXT, description TEXT);
CREATE TABLE ps_manufacturer (id_manufacturer INT, name TEXT);
CREATE TABLE ps_image_shop (id_image INT, id_product INT, id_shop INT, cover BOOL);
CREATE TABLE ps_tag (id_tag INT, id_lang INT, name TEXT);
CREATE TABLE ps_product_tag (id_product INT, id_tag INT);
CREATE TABLE ps_feature_product (id_product INT, id_feature INT, id_feature_value INT);
CREATE TABLE ps_feature_lang (id_feature INT, id_lang INT, name TEXT);
CREATE TABLE ps_feature_value_lang (id_feature_value INT, id_lang INT, value TEXT);
CREATE TABLE ps_category (id_category INT, nleft INT, nright INT, level_depth INT);
CREATE TABLE ps_category_lang (id_category INT, id_shop INT, id_lang INT, name TEXT);
CREATE TABLE ps_category_product (id_category INT, id_product INT);
CREATE TABLE ps_product_attribute (id_product_attribute INT, id_product INT, reference TEXT);
CREATE TABLE ps_product_attribute_shop (id_product_attribute INT, id_product INT, id_shop INT);
CREATE TABLE ps_product_attribute_combination (id_product_attribute INT, id_attribute INT);
CREATE TABLE ps_attribute (id_attribute INT, id_attribute_group INT);
CREATE TABLE ps_attribute_lang (id_attribute INT, id_lang INT, name TEXT);
CREATE TABLE ps_attribute_group_lang (id_attribute_group INT, id_lang INT, public_name TEXT);
CREATE TABLE ps_product_comment (id_product_comment INT AUTO_INCREMENT PRIMARY KEY, id_customer INT, id_product INT, grade FLOAT,
    validate BOOL DEFAULT 0, deleted BOOL DEFAULT 0, date_add DATETIME DEFAULT '2025-07-01 12:00:00');

CREATE TABLE ps_cart (id_cart INT, id_currency INT);
CREATE TABLE ps_cart_rule (id_cart_rule INT, gift_product INT DEFAULT 0, gift_product_attribute INT DEFAULT 0,
    reduction_product INT DEFAULT 0, reduction_percent DECIMAL(5, 2) DEFAULT 0, reduction_exclude_special BOOL DEFAULT 0);
CREATE TABLE ps_order_state (id_order_state INT, logable BOOL, paid BOOL, deleted BOOL DEFAULT 0);
CREATE TABLE ps_order_state_lang (id_order_state INT, id_lang INT, name VARCHAR(64));
CREATE TABLE ps_specific_price (id_product INT, reduction DOUBLE, `from` DATETIME, `to` DATETIME);
CREATE TABLE ps_order_history (id_order_history INT AUTO_INCREMENT PRIMARY KEY, id_order INT);
CREATE TABLE ps_orders (id_order INT, reference VARCHAR(9), id_customer INT, id_cart INT, id_shop INT DEFAULT 1, id_currency INT DEFAULT 1,
    valid BOOL DEFAULT 1, current_state INT DEFAULT 2, date_add DATETIME, total_paid_tax_incl DECIMAL(20, 6),
    total_discounts_tax_excl DECIMAL(20, 6) DEFAULT 0, total_shipping_tax_excl DECIMAL(20, 6) DEFAULT 0);
CREATE TABLE ps_order_detail (id_order_detail INT AUTO_INCREMENT PRIMARY KEY, id_order INT, product_id INT,
    product_attribute_id INT DEFAULT 0, reduction_percent DECIMAL(5, 2) DEFAULT 0, reduction_amount DECIMAL(20, 6) DEFAULT 0,
    unit_price_tax_incl DECIMAL(20, 6), product_quantity INT UNSIGNED, total_price_tax_excl DECIMAL(20, 6),
    product_quantity_refunded INT UNSIGNED DEFAULT 0, product_quantity_return INT UNSIGNED DEFAULT 0,
    total_refunded_tax_excl DECIMAL(20, 6) DEFAULT 0, total_refunded_tax_incl DECIMAL(20, 6) DEFAULT 0);
CREATE TABLE ps_order_cart_rule (id_order_cart_rule INT AUTO_INCREMENT PRIMARY KEY, id_order INT, id_cart_rule INT,
    value_tax_excl DECIMAL(20, 6), free_shipping BOOL DEFAULT 0, deleted BOOL DEFAULT 0);
CREATE TABLE ps_order_slip (id_order_slip INT, id_order INT, total_products_tax_incl DECIMAL(20, 6));
CREATE TABLE ps_order_slip_detail (id_order_slip INT);

INSERT INTO ps_configuration VALUES ('PS_SHOP_DEFAULT', 1), ('PS_LANG_DEFAULT', 1), ('PS_CURRENCY_DEFAULT', 1);
INSERT INTO ps_shop_url VALUES (1, 1, 'shop.example', '/', '');
INSERT INTO ps_currency VALUES (1, 'EUR'), (2, 'USD');
INSERT INTO ps_shop (id_shop, name) VALUES (1, 'Mugs');
INSERT INTO ps_module VALUES (1, 'alsobought');
INSERT INTO ps_profile VALUES (1), (2);
INSERT INTO ps_order_state (id_order_state, logable, paid) VALUES (2, 1, 1), (6, 0, 0), (9, 0, 1), (13, 0, 0);
INSERT INTO ps_order_state_lang VALUES (2, 1, 'Paid'), (6, 1, 'Canceled'), (9, 1, 'Paid back order'), (13, 1, 'Cash on delivery');
INSERT INTO ps_product (id_product) VALUES (1), (2), (3), (4), (5), (6);
INSERT INTO ps_product_shop (id_product) SELECT id_product FROM ps_product;
INSERT INTO ps_product_lang SELECT id_product, 1, 1, CONCAT('Mug ', id_product), 'mug', '<p>Holds tea.</p>', '' FROM ps_product;
INSERT INTO ps_category VALUES (2, 2, 7, 1), (3, 3, 6, 2), (4, 4, 5, 3);
INSERT INTO ps_category_lang VALUES (2, 1, 1, 'Home'), (3, 1, 1, 'Kitchen'), (4, 1, 1, 'Mugs'), (4, 1, 2, 'Tasses');
INSERT INTO ps_category_product SELECT id_category, id_product FROM ps_product, ps_category WHERE id_category IN (2, 4);
INSERT INTO ps_feature_product VALUES (1, 1, 1);
INSERT INTO ps_feature_lang VALUES (1, 1, 'Made of:');
INSERT INTO ps_feature_value_lang VALUES (1, 1, 'Clay');
INSERT INTO ps_product_attribute VALUES (8, 1, 'MUG-L');
INSERT INTO ps_product_attribute_shop VALUES (8, 1, 1);
INSERT INTO ps_product_attribute_combination VALUES (8, 1);
INSERT INTO ps_attribute VALUES (1, 1);
INSERT INTO ps_attribute_lang VALUES (1, 1, 'L');
INSERT INTO ps_attribute_group_lang VALUES (1, 1, 'Size');
