SELECT p.ID AS product_id, REPLACE(p.post_title, '&amp;', '&') AS title, l.sku, l.min_price AS price,
       GROUP_CONCAT(IF(x.taxonomy = 'product_cat', REPLACE(t.name, '&amp;', '&'), NULL) SEPARATOR '|') AS categories,
       p.post_status = 'publish' AND p.post_password = '' AND l.stock_status <> 'outofstock'
           AND COUNT(IF(t.slug = 'exclude-from-catalog', 1, NULL)) = 0 AS available
FROM wp_posts p
JOIN wp_wc_product_meta_lookup l ON l.product_id = p.ID
LEFT JOIN wp_term_relationships r ON r.object_id = p.ID
LEFT JOIN wp_term_taxonomy x ON x.term_taxonomy_id = r.term_taxonomy_id
LEFT JOIN wp_terms t ON t.term_id = x.term_id
WHERE p.post_type = 'product'
GROUP BY p.ID, p.post_title, p.post_status, p.post_password, l.sku, l.min_price, l.stock_status;
