WITH orders AS (
    SELECT id, type, status, parent_order_id AS parent, date_created_gmt, total_amount AS total, customer_id, billing_email, currency
    FROM wp_wc_orders
    WHERE EXISTS (SELECT 1 FROM wp_options WHERE option_name = 'woocommerce_custom_orders_table_enabled' AND option_value = 'yes')
    UNION ALL
    SELECT ID, post_type, post_status, post_parent, post_date_gmt,
           (SELECT MAX(meta_value + 0) FROM wp_postmeta WHERE post_id = ID AND meta_key = '_order_total'),
           (SELECT MAX(CAST(meta_value AS UNSIGNED)) FROM wp_postmeta WHERE post_id = ID AND meta_key = '_customer_user'),
           (SELECT MAX(meta_value) FROM wp_postmeta WHERE post_id = ID AND meta_key = '_billing_email'),
           (SELECT MAX(meta_value) FROM wp_postmeta WHERE post_id = ID AND meta_key = '_order_currency')
    FROM wp_posts WHERE post_type IN ('shop_order', 'shop_order_refund')
      AND NOT EXISTS (SELECT 1 FROM wp_options WHERE option_name = 'woocommerce_custom_orders_table_enabled' AND option_value = 'yes')
), items AS (
    SELECT i.order_item_id AS id, i.order_id, i.order_item_type AS type,
           MAX(IF(meta_key = '_product_id', CAST(meta_value AS UNSIGNED), 0)) AS product_id,
           MAX(IF(meta_key = '_refunded_item_id', CAST(meta_value AS UNSIGNED), 0)) AS refunded_item,
           SUM(IF(meta_key = '_qty', meta_value, 0)) AS quantity,
           SUM(IF(meta_key IN ('_line_total', 'cost'), meta_value, 0)) AS total,
           SUM(IF(meta_key IN ('_line_tax', 'total_tax'), meta_value, 0)) AS tax
    FROM wp_woocommerce_order_items i JOIN wp_woocommerce_order_itemmeta m ON m.order_item_id = i.order_item_id
    WHERE i.order_item_type IN ('line_item', 'fee', 'shipping') AND (i.order_item_type = 'shipping' OR meta_key <> 'cost')
    GROUP BY i.order_item_id, i.order_id, i.order_item_type
), returned AS (
    SELECT refunded_item, SUM(ABS(quantity)) AS quantity, -SUM(i.total) AS total
    FROM items i JOIN orders r ON r.id = i.order_id AND r.type = 'shop_order_refund' GROUP BY refunded_item
), sums AS (
    SELECT order_id, SUM(total + tax) AS total,
           1 + COALESCE(SUM(IF(type = 'fee', LEAST(total, 0), 0)) / NULLIF(SUM(IF(type = 'line_item', total, 0)), 0), 0) AS charged
    FROM items GROUP BY order_id
), refunds AS (
    SELECT parent, -SUM(r.total) AS total, -SUM(COALESCE(s.total, 0)) AS itemised
    FROM orders r LEFT JOIN sums s ON s.order_id = r.id WHERE r.type = 'shop_order_refund' GROUP BY parent
)
SELECT o.id AS order_id, NULLIF(o.customer_id, 0) AS user_id,
       IF(o.customer_id > 0, NULL, NULLIF(o.billing_email, 'deleted@site.invalid')) AS email, i.product_id,
       IF(o.status REGEXP '^(wc-)?(pending|on-hold|refunded|returned|trash)$|unpaid|(await|pending).*pay|quote|cancell?ed|failed',
          0, GREATEST(i.quantity - COALESCE(r.quantity, 0), 0)) AS quantity,
       ROUND(GREATEST(0, LEAST(i.total * s.charged / i.quantity,
                 COALESCE((i.total * s.charged - r.total) / NULLIF(i.quantity - r.quantity, 0), i.total / i.quantity)))
           * LEAST(1, GREATEST(0, COALESCE((o.total - f.total) / NULLIF(o.total - f.itemised, 0), 1))), 4) AS price,
       o.currency, o.date_created_gmt AS `timestamp`
FROM orders o
JOIN items i ON i.order_id = o.id AND i.type = 'line_item' AND i.product_id > 0
JOIN sums s ON s.order_id = o.id
LEFT JOIN returned r ON r.refunded_item = i.id
LEFT JOIN refunds f ON f.parent = o.id
WHERE o.type = 'shop_order' AND o.status NOT LIKE '%draft';
