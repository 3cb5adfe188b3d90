SELECT NULLIF(c.user_id, 0) AS user_id, IF(c.user_id > 0, NULL, c.comment_author_email) AS email,
       c.comment_post_ID AS product_id, m.meta_value AS rating, c.comment_date_gmt AS `timestamp`
FROM wp_comments c
JOIN wp_posts p ON p.ID = c.comment_post_ID AND p.post_type = 'product'
JOIN wp_commentmeta m ON m.comment_id = c.comment_ID AND m.meta_key = 'rating'
WHERE c.comment_approved = '1' AND m.meta_value BETWEEN 1 AND 5
  AND (c.user_id > 0 OR c.comment_author_email LIKE '%@%' AND c.comment_author_email <> 'deleted@site.invalid');
