SELECT o.virtuemart_order_id AS order_id, NULLIF(o.virtuemart_user_id, 0) AS user_id,
       IF(o.virtuemart_user_id > 0, NULL, u.email) AS email, i.virtuemart_product_id AS product_id,
       IF(o.order_status IN ('C', 'S', 'F') AND i.order_status NOT IN ('X', 'R'), i.product_quantity, 0) AS quantity,
       i.product_discountedPriceWithoutTax AS price, o.created_on AS `timestamp`
FROM jos_virtuemart_orders o
JOIN jos_virtuemart_order_items i ON i.virtuemart_order_id = o.virtuemart_order_id
LEFT JOIN jos_virtuemart_order_userinfos u ON u.virtuemart_order_id = o.virtuemart_order_id AND u.address_type = 'BT'
WHERE i.virtuemart_product_id > 0;
