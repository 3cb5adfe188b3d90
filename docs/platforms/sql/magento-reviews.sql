SET time_zone = '+00:00';
SELECT d.customer_id AS user_id, r.entity_pk_value AS product_id, AVG(v.value) AS rating,
       CONCAT(r.created_at, 'Z') AS `timestamp`
FROM review r
JOIN review_detail d ON d.review_id = r.review_id
JOIN rating_option_vote v ON v.review_id = r.review_id
WHERE r.status_id = 1 AND d.customer_id IS NOT NULL
GROUP BY r.review_id, d.customer_id, r.entity_pk_value, r.created_at;
