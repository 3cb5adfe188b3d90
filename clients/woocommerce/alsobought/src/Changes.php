<?php

namespace Alsobought\WooCommerce;

use Automattic\WooCommerce\Utilities\OrderUtil;

/** Notices what changed in the shop and queues it. Nothing here calls the service. */
final class Changes
{
    private const CAUGHT_UP = 'alsobought_caught_up';
    private const PAGE = 2000;

    public static function register(): void
    {
        foreach (['new_order', 'update_order', 'trash_order', 'untrash_order', 'delete_order', 'order_refunded'] as $hook) {
            add_action("woocommerce_$hook", [self::class, 'order']);
        }
        add_action('woocommerce_refund_deleted', static fn ($refundId, $orderId) => self::order($orderId), 10, 2);
        // Stock changes save the product, and a variation's change saves its parent.
        foreach (['new_product', 'update_product', 'product_set_stock_status'] as $hook) {
            add_action("woocommerce_$hook", [self::class, 'product']);
        }
        add_action('transition_post_status', static fn ($new, $old, $post) => self::post($post), 10, 3);
        add_action('deleted_post', static fn ($id, $post) => self::post($post), 10, 2);

        foreach (['added', 'updated', 'deleted'] as $verb) {
            add_action("{$verb}_comment_meta", static function ($metaId, $commentId, $key): void {
                if ($key === 'rating' && $commentId) {
                    self::review(get_comment($commentId));
                }
            }, 10, 3);
        }
        add_action('transition_comment_status', static fn ($new, $old, $comment) => self::review($comment), 10, 3);
        // An edit can change the author, and only this filter still sees the old one.
        add_filter('wp_update_comment_data', static function ($data, $old) {
            add_action('edit_comment', static function () use ($old): void {
                self::review(new \WP_Comment((object) $old));
                self::review(get_comment($old['comment_ID']));
            });
            return $data;
        }, 10, 2);
    }

    public static function order($orderId): void
    {
        Queue::add('order', [(int) $orderId]);
    }

    public static function product($productId): void
    {
        Queue::add('product', [(int) $productId]);
    }

    public static function backfill(): void
    {
        self::since(0);
    }

    /** Finds what no hook told of: imports, renamed categories, and days with the plugin turned off. */
    public static function catchUp(): void
    {
        self::since(max(0, (int) get_option(self::CAUGHT_UP) - HOUR_IN_SECONDS));
    }

    private static function since(int $time): void
    {
        global $wpdb;
        $started = time();
        $date = gmdate('Y-m-d H:i:s', $time);
        // A backfill takes undated rows too.
        $changed = static fn (string $column): string => $time ? "$column >= '$date'" : '1';

        self::queueAll('product', 'ID', $wpdb->posts, "post_type = 'product' AND post_status <> 'auto-draft'");
        if (OrderUtil::custom_orders_table_usage_is_enabled()) {
            self::queueAll('order', 'id', "{$wpdb->prefix}wc_orders", "type = 'shop_order' AND " . $changed('date_updated_gmt'));
        } else {
            self::queueAll('order', 'ID', $wpdb->posts, "post_type = 'shop_order' AND " . $changed('post_modified_gmt'));
        }
        $rated = "comment_ID IN (SELECT comment_id FROM $wpdb->commentmeta WHERE meta_key = 'rating')";
        self::queueAll('review', 'comment_ID', $wpdb->comments, "comment_approved = '1' AND $rated AND " . $changed('comment_date_gmt'));
        update_option(self::CAUGHT_UP, $started, false);
    }

    /** In pages, because INSERT ... SELECT would lock the orders against checkouts. */
    private static function queueAll(string $kind, string $id, string $table, string $where): void
    {
        global $wpdb;
        $last = 0;
        do {
            $ids = $wpdb->get_col("SELECT $id FROM $table WHERE $id > $last AND $where ORDER BY $id LIMIT " . self::PAGE);
            Queue::add($kind, array_map('intval', $ids));
            $last = (int) end($ids);
        } while (count($ids) === self::PAGE);
    }

    /** Trashing and deleting a post bypass WooCommerce's own hooks. */
    private static function post($post): void
    {
        if (!$post || $post->post_status === 'auto-draft') {
            return;
        }
        if ($post->post_type === 'product') {
            self::product($post->ID);
        } elseif ($post->post_type === 'product_variation' && $post->post_parent) {
            self::product($post->post_parent);
        } elseif ($post->post_type === 'shop_order') {
            self::order($post->ID);
        }
    }

    /** Withdraws the author's rating, then sends whichever of their reviews of the product still stand. */
    private static function review(?\WP_Comment $comment): void
    {
        if (!$comment || get_post_type($comment->comment_post_ID) !== 'product') {
            return;
        }
        $userId = Records::userId((int) $comment->user_id, $comment->comment_author_email);
        if ($userId === null) {
            return;
        }
        $author = $comment->user_id ? ['user_id' => $comment->user_id] : ['author_email' => $comment->comment_author_email];
        $reviews = get_comments($author + ['post_id' => $comment->comment_post_ID, 'status' => 'approve', 'order' => 'ASC', 'fields' => 'ids']);
        Queue::add('unrate', [[$userId, (int) $comment->comment_post_ID]]);
        Queue::add('review', array_map('intval', $reviews));
    }
}
