<?php

namespace Alsobought\PrestaShop\Sending;

use Alsobought\PrestaShop\Service;
use Alsobought\Sync\Lines;

defined('_PS_VERSION_') || exit;

/** What the buyer kept of an order, and what they paid for it before tax. */
final class OrderLines
{
    /** A refund is rounded to the currency's decimals, so this share of a price counts as all of it. */
    private const NEARLY_ALL = 0.99;

    /** @return array<int, array> The lines of each of these orders, by its id. */
    public static function of(array $orders): array
    {
        $ids = array_column($orders, 'id_order');
        $details = self::details($ids);
        $vouchers = Vouchers::of($ids);
        $lines = [];
        foreach ($orders as $order) {
            $id = $order['id_order'];
            $lines[$id] = self::lines($order, Vouchers::takeOff($order, $details[$id] ?? [], $vouchers[$id] ?? []));
        }
        return $lines;
    }

    private static function details(array $orderIds): array
    {
        $rows = Service::query(
            'SELECT d.id_order, d.id_order_detail, d.product_id, d.product_quantity AS quantity, d.total_price_tax_excl AS total,
                d.total_price_tax_excl / d.product_quantity AS unit_price,
                d.product_quantity_refunded + d.product_quantity_return AS refunded_units,
                d.total_refunded_tax_excl, d.total_refunded_tax_incl, l.recommendation_id
            FROM PREFIX_order_detail d
            JOIN PREFIX_orders o ON o.id_order = d.id_order
            LEFT JOIN PREFIX_alsobought_cart l ON l.id_cart = o.id_cart AND l.id_product = d.product_id
            WHERE d.product_quantity > 0 AND d.id_order IN (' . Service::numbers($orderIds) . ') ORDER BY d.id_order_detail'
        );
        $details = [];
        foreach ($rows as $row) {
            $details[$row['id_order']][$row['id_order_detail']] = $row;
        }
        return $details;
    }

    private static function lines(array $order, array $details): array
    {
        $lines = [];
        foreach ($details as $detail) {
            $kept = $detail['product_id'] && $detail['quantity'] > 0 ? self::kept($detail) : null;
            if ($kept) {
                $list = array_filter(['recommendation_id' => $detail['recommendation_id']]);
                $lines[] = ['product_id' => (string) $detail['product_id']] + $kept + $list;
            }
        }
        $paid = $order['total_paid_tax_incl'] - array_sum(array_column($details, 'total_refunded_tax_incl'));
        return Lines::lessRefund($lines, (float) $order['refunded_by_amount'], $paid);
    }

    /** A partial refund must name a quantity, however small its amount. So only the units that it pays for have come back. */
    private static function kept(array $detail): ?array
    {
        $units = (float) $detail['refunded_units'];
        $refunded = (float) $detail['total_refunded_tax_excl'];
        $paidForOne = $detail['total'] / $detail['quantity'];
        // A full refund is recorded at the price before vouchers, and an old one with no amount.
        if ($units && (!$refunded || $refunded >= self::NEARLY_ALL * $units * $detail['unit_price'])) {
            $refunded = $units * $paidForOne;
        } elseif ($paidForOne > 0) {
            $units = min($units, floor($refunded / $paidForOne + 1 - self::NEARLY_ALL));
        }
        return Lines::kept((float) $detail['quantity'], (float) $detail['total'], $units, $refunded);
    }
}
