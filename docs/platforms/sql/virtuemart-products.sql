SELECT p.virtuemart_product_id AS product_id, NULLIF(p.product_parent_id, 0) AS parent_id,
       l.product_name AS title, p.product_sku AS sku,
       (SELECT MIN(x.product_price) FROM jos_virtuemart_product_prices x
        WHERE x.virtuemart_product_id = p.virtuemart_product_id AND x.product_price > 0
          AND COALESCE(x.price_quantity_start, 0) <= 1 AND COALESCE(x.virtuemart_shoppergroup_id, 0) <= 2
          AND COALESCE(x.product_price_publish_up, UTC_TIMESTAMP()) <= UTC_TIMESTAMP()
          AND (COALESCE(YEAR(x.product_price_publish_down), 0) = 0 OR x.product_price_publish_down > UTC_TIMESTAMP())
       ) AS price,
       (SELECT GROUP_CONCAT(n.category_name SEPARATOR '|') FROM jos_virtuemart_product_categories c
        JOIN jos_virtuemart_categories_en_gb n ON n.virtuemart_category_id = c.virtuemart_category_id
        WHERE c.virtuemart_product_id = p.virtuemart_product_id) AS categories,
       p.published = 1 AS available
FROM jos_virtuemart_products p
LEFT JOIN jos_virtuemart_products_en_gb l ON l.virtuemart_product_id = p.virtuemart_product_id;
