<?php

namespace Alsobought\WooCommerce\Sending;

use Alsobought\Sync\KnowsDeletedUsers;
use Alsobought\Sync\Shop;
use Alsobought\WooCommerce\Address;
use Alsobought\WooCommerce\Shoppers\Shopper;

defined('ABSPATH') || exit;

/** WooCommerce as the client's Sync sees it. */
final class WooCommerceShop implements Shop, KnowsDeletedUsers
{
    public function address(): string
    {
        return Address::home();
    }

    public function ids(string $kind, ?string $after, int $limit): array
    {
        global $wpdb;
        $all = [
            'product' => "SELECT ID AS id FROM $wpdb->posts
                WHERE post_type IN ('product', 'product_variation') AND post_status <> 'auto-draft'",
            'order' => Orders::query(),
            'review' => "SELECT comment_id AS id FROM $wpdb->commentmeta WHERE meta_key = 'rating'",
        ][$kind];
        $sql = "SELECT id FROM ($all) things WHERE id > " . (int) $after . " ORDER BY id LIMIT $limit";
        return array_column((new WordPressDatabase())->rows($sql), 'id');
    }

    public function product(string $id): ?array
    {
        $product = self::numbers([$id]) ? wc_get_product((int) $id) : null;
        return $product ? Products::fields($product) : null;
    }

    public function orderVersions(array $ids): array
    {
        return Orders::versions(self::numbers($ids));
    }

    public function order(string $id): array
    {
        return Orders::fields(wc_get_order((int) $id));
    }

    public function review(string $id): ?array
    {
        $review = get_comment((int) $id);
        if (!$review || get_post_type($review->comment_post_ID) !== 'product') {
            return null;
        }
        $userId = Shopper::idOf((int) $review->user_id, $review->comment_author_email);
        // Reviews outlive a deleted account, and must not bring their author back.
        if ($userId === null || $this->deletedUsers([$userId])) {
            return null;
        }
        $standing = self::standingReview($review);
        return [
            'user_id' => $userId,
            'product_id' => $review->comment_post_ID,
            'rating' => $standing ? (int) get_comment_meta($standing->comment_ID, 'rating', true) : null,
            'timestamp' => strtotime(($standing ?? $review)->comment_date_gmt . ' UTC'),
        ];
    }

    public function deletedUsers(array $userIds): array
    {
        global $wpdb;
        $accounts = self::numbers($userIds);
        $sql = "SELECT ID FROM $wpdb->users WHERE ID IN (" . implode(', ', [0, ...$accounts]) . ')';
        return array_diff($accounts, array_column((new WordPressDatabase())->rows($sql), 'ID'));
    }

    public function deletedUserIds(?string $after, int $limit): array
    {
        return Accounts::deleted((int) $after, $limit);
    }

    public function clearCaches(): void
    {
        if (wp_cache_supports('flush_runtime')) {
            wp_cache_flush_runtime();
        }
    }

    /** The latest approved review with a rating that this review's author gave its product. */
    public static function standingReview(\WP_Comment $review): ?\WP_Comment
    {
        $author = $review->user_id
            ? ['user_id' => $review->user_id]
            : ['user_id' => 0, 'author_email' => $review->comment_author_email];
        foreach (get_comments($author + ['post_id' => $review->comment_post_ID, 'status' => 'approve']) as $each) {
            if (get_comment_meta($each->comment_ID, 'rating', true) > 0) {
                return $each;
            }
        }
        return null;
    }

    /** @return string[] Those ids that WordPress could have given. MySQL would read "12-B" or "012" as 12. */
    private static function numbers(array $ids): array
    {
        return array_values(preg_grep('/^[1-9]\d{0,17}$/D', $ids));
    }
}
