<?php

namespace Alsobought\WooCommerce\Sending;

use Alsobought\Sync\Lines;
use Alsobought\WooCommerce\Shoppers\Purchases;
use Alsobought\WooCommerce\Shoppers\Shopper;

defined('ABSPATH') || exit;

/** WooCommerce's orders in the service's terms. */
final class Orders
{
    /** Raise this when fields() changes, and the next comparison sends every order again. */
    private const EDITION = 2;

    /** SQL for the id, status, time of change and parent of every order or refund, in either storage. */
    public static function query(string $type = 'shop_order'): string
    {
        global $wpdb;
        if (self::haveOwnTables()) {
            return "SELECT id, status, date_updated_gmt AS changed, parent_order_id AS parent
                FROM {$wpdb->prefix}wc_orders WHERE type = '$type'";
        }
        return "SELECT ID AS id, post_status AS status, post_modified_gmt AS changed, post_parent AS parent
            FROM $wpdb->posts WHERE post_type = '$type'";
    }

    /** @return string[] In any status, since an order can come back from the trash. */
    public static function ofCustomer(int $customerId): array
    {
        global $wpdb;
        $sql = self::haveOwnTables()
            ? "SELECT id FROM {$wpdb->prefix}wc_orders WHERE customer_id = ?"
            : "SELECT post_id AS id FROM $wpdb->postmeta WHERE meta_key = '_customer_user' AND meta_value = ?";
        return array_column((new WordPressDatabase())->rows($sql, [$customerId]), 'id');
    }

    /** @param string[] $ids Whole numbers. */
    public static function versions(array $ids): array
    {
        $database = new WordPressDatabase();
        $among = implode(', ', [0, ...$ids]);
        // Deleting a refund does not change its order's date.
        $refunds = array_column($database->rows(
            'SELECT parent, SUM(id) AS ids FROM (' . self::query('shop_order_refund') . ") refunds
            WHERE parent IN ($among) GROUP BY parent"
        ), 'ids', 'parent');
        $versions = [];
        foreach ($database->rows('SELECT * FROM (' . self::query() . ") orders WHERE id IN ($among)") as $order) {
            if (Statuses::counts($order['status'])) {
                $versions[$order['id']] = self::EDITION . " $order[changed] " . ($refunds[$order['id']] ?? '');
            }
        }
        return $versions;
    }

    public static function fields(\WC_Order $order): array
    {
        $created = $order->get_date_created();
        $isAnonymised = $order->get_meta('_anonymized') === 'yes';
        return [
            // An order sent with no user would keep the one that it had.
            'user_id' => $isAnonymised
                ? 'anonymised-' . $order->get_id()
                : Shopper::idOf($order->get_customer_id(), $order->get_billing_email()),
            'visitor_id' => $isAnonymised ? null : self::visitor($order),
            'timestamp' => $created ? min(time(), $created->getTimestamp()) : null,
            'currency' => $order->get_currency(),
            'lines' => self::lines($order),
        ];
    }

    /** A customer browsed under their own number unless the order says otherwise, but a guest never under their address. */
    private static function visitor(\WC_Order $order): ?string
    {
        return $order->get_meta(Purchases::VISITOR) ?: ($order->get_customer_id() ? null : Shopper::ANONYMOUS);
    }

    private static function lines(\WC_Order $order): array
    {
        $lines = [];
        $charged = self::shareCharged($order);
        foreach ($order->get_items() as $itemId => $item) {
            // WooCommerce answers 0 for a product that has been deleted, though the sale still counts.
            $productId = $item->get_product_id() ?: (int) wc_get_order_item_meta($itemId, '_product_id');
            $kept = Lines::kept(
                (float) $item->get_quantity(),
                (float) $item->get_total() * $charged,
                (float) $order->get_qty_refunded_for_item($itemId),
                (float) $order->get_total_refunded_for_item($itemId)
            );
            if ($productId && $kept) {
                $list = array_filter(['recommendation_id' => $item->get_meta(Purchases::LIST)]);
                $lines[] = ['product_id' => $productId] + $kept + $list;
            }
        }
        $itemised = self::itemisedRefunds($order);
        $byAmount = (float) $order->get_total_refunded() - $itemised;
        return Lines::lessRefund($lines, $byAmount, (float) $order->get_total() - $itemised);
    }

    /** Coupons are in the lines' totals, but some plugins give a discount on the whole order as a negative fee. */
    private static function shareCharged(\WC_Order $order): float
    {
        $goods = array_sum(array_map(static fn ($item): float => (float) $item->get_total(), $order->get_items()));
        $discount = array_sum(array_map(static fn ($fee): float => min(0, (float) $fee->get_total()), $order->get_items('fee')));
        return $goods > 0 ? 1 + $discount / $goods : 1;
    }

    /** WooCommerce's own OrderUtil reads the same option, but is not loaded in every admin of a network. */
    private static function haveOwnTables(): bool
    {
        return get_option('woocommerce_custom_orders_table_enabled') === 'yes';
    }

    /** What was paid back for named products, fees and shipping, with their tax. */
    private static function itemisedRefunds(\WC_Order $order): float
    {
        $sum = 0.0;
        foreach ($order->get_refunds() as $refund) {
            foreach ($refund->get_items(['line_item', 'fee', 'shipping']) as $item) {
                $sum -= (float) $item->get_total() + (float) $item->get_total_tax();
            }
        }
        return $sum;
    }
}
