SET time_zone = '+00:00';
SELECT o.increment_id AS order_id, o.customer_id AS user_id,
       IF(o.customer_id IS NULL, o.customer_email, NULL) AS email, i.product_id,
       IF(o.base_total_paid > 0 AND o.state <> 'closed',
          GREATEST(i.qty_ordered - COALESCE(i.qty_refunded, 0) - COALESCE(i.qty_canceled, 0), 0), 0) AS quantity,
       ROUND(GREATEST(i.base_row_total - COALESCE(i.base_discount_amount, 0)
                      + COALESCE(i.base_discount_tax_compensation_amount, 0), 0) / i.qty_ordered, 4) AS price,
       o.base_currency_code AS currency, CONCAT(o.created_at, 'Z') AS `timestamp`
FROM sales_order o
JOIN sales_order_item i ON i.order_id = o.entity_id AND i.parent_item_id IS NULL
WHERE i.qty_ordered > 0 AND i.product_id IS NOT NULL;
