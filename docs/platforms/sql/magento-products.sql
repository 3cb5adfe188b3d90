SET time_zone = '+00:00';
WITH attribute AS (
    SELECT a.attribute_id, CONCAT(t.entity_type_code, '.', a.attribute_code) AS code
    FROM eav_attribute a JOIN eav_entity_type t ON t.entity_type_id = a.entity_type_id
), category AS (
    SELECT c.entity_id, GROUP_CONCAT(n.value ORDER BY up.level SEPARATOR ' > ') AS path
    FROM catalog_category_entity c
    JOIN catalog_category_entity up ON FIND_IN_SET(up.entity_id, REPLACE(c.path, '/', ',')) AND up.level > 1
    JOIN catalog_category_entity_varchar n ON n.entity_id = up.entity_id AND n.store_id = 0
     AND n.attribute_id = (SELECT attribute_id FROM attribute WHERE code = 'catalog_category.name')
    GROUP BY c.entity_id
)
SELECT p.entity_id AS product_id, p.sku, n.value AS title, x.min_price AS price, CONCAT(p.created_at, 'Z') AS created_at,
       (SELECT GROUP_CONCAT(c.path SEPARATOR '|') FROM catalog_category_product cp
        JOIN category c ON c.entity_id = cp.category_id WHERE cp.product_id = p.entity_id) AS categories,
       COALESCE(s.value = 1 AND v.value IN (2, 4) AND k.stock_status = 1, 0) AS available
FROM catalog_product_entity p
LEFT JOIN catalog_product_entity_varchar n ON n.entity_id = p.entity_id AND n.store_id = 0
 AND n.attribute_id = (SELECT attribute_id FROM attribute WHERE code = 'catalog_product.name')
LEFT JOIN catalog_product_entity_int s ON s.entity_id = p.entity_id AND s.store_id = 0
 AND s.attribute_id = (SELECT attribute_id FROM attribute WHERE code = 'catalog_product.status')
LEFT JOIN catalog_product_entity_int v ON v.entity_id = p.entity_id AND v.store_id = 0
 AND v.attribute_id = (SELECT attribute_id FROM attribute WHERE code = 'catalog_product.visibility')
LEFT JOIN catalog_product_index_price x ON x.entity_id = p.entity_id AND x.customer_group_id = 0 AND x.website_id = 1
LEFT JOIN cataloginventory_stock_status k ON k.product_id = p.entity_id AND k.website_id = 0 AND k.stock_id = 1;
