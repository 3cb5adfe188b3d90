<?php

namespace Alsobought\PrestaShop\Sending;

use Alsobought\PrestaShop\Service;
use Alsobought\PrestaShop\Settings;
use Alsobought\PrestaShop\Shoppers\Shopper;

defined('_PS_VERSION_') || exit;

/**
 * PrestaShop's orders in the service's terms.
 *
 * A checkout makes one order for each carrier or address. Those parts are one basket, so the first is sent
 * with the lines of all. The others are sent with none, which also empties any that the service holds apart.
 */
final class Orders
{
    public static function ids(int $after, int $limit): array
    {
        $sql = "SELECT id_order FROM PREFIX_orders WHERE id_shop = ? AND id_order > ? ORDER BY id_order LIMIT $limit";
        return array_column(Service::query($sql, [Settings::shopId(), $after]), 'id_order');
    }

    /** @return array<int, int> For these orders and the other parts of their checkouts, the basket's id by the order's. */
    public static function basketIds(array $ids): array
    {
        $baskets = array_combine($ids, $ids);
        // Imported orders may all name cart 0.
        $parts = Service::query(
            'SELECT a.id_order AS asked, o.id_order FROM PREFIX_orders a
            JOIN PREFIX_orders o ON o.id_cart = a.id_cart AND o.id_customer = a.id_customer AND o.reference = a.reference
            WHERE a.id_cart > 0 AND a.id_order IN (' . Service::numbers($ids) . ') ORDER BY o.id_order'
        );
        $first = [];
        foreach ($parts as $part) {
            $baskets[$part['id_order']] = $first[$part['asked']] ??= $part['id_order'];
        }
        return $baskets;
    }

    /**
     * Those of these orders that count, or that hold the lines of a part that does, by id.
     * The orders of a deleted customer stay in the shop, and are left out here.
     */
    public static function paid(array $ids): array
    {
        $basketIds = self::basketIds($ids);
        // An unpaid order's voucher may be deleted before the money arrives.
        Vouchers::remember(array_keys($basketIds));
        $rows = Service::query(
            'SELECT o.id_order, o.date_add, o.total_discounts_tax_excl, o.total_shipping_tax_excl,
                o.total_paid_tax_incl, c.id_customer, c.is_guest, c.email, m.iso_code, v.visitor_id,
                (SELECT SUM(GREATEST(0, s.total_products_tax_incl)) FROM PREFIX_order_slip s WHERE s.id_order = o.id_order
                    AND NOT EXISTS (SELECT 1 FROM PREFIX_order_slip_detail d WHERE d.id_order_slip = s.id_order_slip)
                ) AS refunded_by_amount
            FROM PREFIX_orders o
            JOIN PREFIX_customer c ON c.id_customer = o.id_customer AND NOT c.deleted
            LEFT JOIN PREFIX_order_state t ON t.id_order_state = o.current_state
            LEFT JOIN PREFIX_currency m ON m.id_currency = o.id_currency
            LEFT JOIN PREFIX_alsobought_visitor v ON v.id_cart = o.id_cart
            WHERE ' . Statuses::condition() . ' AND o.id_shop = ? AND o.id_order IN (' . Service::numbers(array_keys($basketIds)) . ')
            ORDER BY o.id_order',
            [Settings::shopId()]
        );
        $lines = OrderLines::of($rows);
        $orders = [];
        foreach ($rows as $order) {
            $fields = [
                'user_id' => Shopper::idOf((int) $order['id_customer'], (bool) $order['is_guest'], $order['email']),
                // PrestaShop writes its dates in the shop's zone, and sets PHP's zone to it.
                'timestamp' => min(time(), strtotime($order['date_add'])),
                'currency' => $order['iso_code'],
                'lines' => [],
            ] + array_filter(['visitor_id' => $order['visitor_id']]);
            $basketId = $basketIds[$order['id_order']];
            $orders += [$order['id_order'] => $fields, $basketId => $fields];
            array_push($orders[$basketId]['lines'], ...$lines[$order['id_order']]);
        }
        return array_intersect_key($orders, array_flip($ids));
    }
}
