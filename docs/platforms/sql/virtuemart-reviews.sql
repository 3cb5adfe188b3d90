SELECT v.created_by AS user_id, v.virtuemart_product_id AS product_id, v.vote AS rating, v.created_on AS `timestamp`
FROM jos_virtuemart_rating_votes v
WHERE v.created_by > 0 AND NOT EXISTS (
    SELECT 1 FROM jos_virtuemart_rating_reviews r
    WHERE r.virtuemart_rating_vote_id = v.virtuemart_rating_vote_id AND r.published = 0);
