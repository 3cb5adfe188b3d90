<?php

namespace Alsobought\PrestaShop\Sending;

use Alsobought\PrestaShop\Service;

defined('_PS_VERSION_') || exit;

/**
 * Takes each voucher off the lines that it was for.
 *
 * An order records only a voucher's value, and the voucher itself can be changed or deleted. So a
 * table of ours keeps its lines from when the order was first read.
 */
final class Vouchers
{
    /** Values of a voucher's `reduction_product`, which is otherwise a product's id. */
    private const WHOLE_ORDER = 0;
    private const CHEAPEST = -1;
    private const SELECTION = -2;

    public static function remember(array $orderIds): void
    {
        $vouchers = Service::query(
            'SELECT u.id_order_cart_rule, u.id_order, o.id_cart, r.id_cart_rule, r.gift_product, r.gift_product_attribute,
                r.reduction_product, r.reduction_exclude_special AND r.reduction_percent > 0 AS skips_reduced
            FROM PREFIX_order_cart_rule u
            JOIN PREFIX_orders o ON o.id_order = u.id_order
            JOIN PREFIX_cart_rule r ON r.id_cart_rule = u.id_cart_rule
            LEFT JOIN PREFIX_alsobought_voucher v ON v.id_order_cart_rule = u.id_order_cart_rule
            WHERE v.id_order_cart_rule IS NULL AND u.id_order IN (' . Service::numbers($orderIds) . ')'
        );
        foreach ($vouchers as $voucher) {
            $details = Service::query(
                'SELECT id_order_detail, product_id, product_attribute_id, reduction_percent > 0 OR reduction_amount > 0 AS is_reduced
                FROM PREFIX_order_detail WHERE id_order = ? ORDER BY unit_price_tax_incl, id_order_detail',
                [$voucher['id_order']]
            );
            $isGift = static fn (array $detail): bool => $voucher['gift_product'] && $detail['product_id'] == $voucher['gift_product']
                && in_array($voucher['gift_product_attribute'], [0, $detail['product_attribute_id']]);
            Service::query('INSERT IGNORE INTO PREFIX_alsobought_voucher VALUES (?, ?, ?)', [
                $voucher['id_order_cart_rule'],
                array_column(array_filter($details, $isGift), 'id_order_detail')[0] ?? null,
                implode(',', array_column(self::reduced($voucher, $details), 'id_order_detail')),
            ]);
        }
    }

    /** @return array<int, array> By order, its vouchers as they were applied. */
    public static function of(array $orderIds): array
    {
        $rows = Service::query(
            'SELECT u.id_order, u.value_tax_excl, u.free_shipping, v.id_gift_detail, v.reduced_details
            FROM PREFIX_order_cart_rule u LEFT JOIN PREFIX_alsobought_voucher v ON v.id_order_cart_rule = u.id_order_cart_rule
            WHERE NOT u.deleted AND u.id_order IN (' . Service::numbers($orderIds) . ') ORDER BY u.id_order_cart_rule'
        );
        $vouchers = [];
        foreach ($rows as $row) {
            $vouchers[$row['id_order']][] = $row;
        }
        return $vouchers;
    }

    /**
     * Lowers each line's `total`. A gift comes off its `quantity` too, since the shopper did not choose it.
     *
     * @param array<int, array> $details By their ids.
     */
    public static function takeOff(array $order, array $details, array $vouchers): array
    {
        $shipping = (float) $order['total_shipping_tax_excl'];
        // The order's own sum is what was charged. It includes any free shipping.
        $left = $order['total_discounts_tax_excl'] - (array_filter(array_column($vouchers, 'free_shipping')) ? $shipping : 0);
        foreach ($vouchers as $voucher) {
            $before = array_sum(array_column($details, 'total'));
            $value = min($left, $voucher['value_tax_excl'] - ($voucher['free_shipping'] ? $shipping : 0));
            $giftId = (int) $voucher['id_gift_detail'];
            if (isset($details[$giftId])) {
                $price = min($details[$giftId]['total'], $details[$giftId]['unit_price']);
                $details[$giftId]['quantity']--;
                $details[$giftId]['total'] -= $price;
                $value -= $price;
            }
            $reduced = array_intersect_key($details, array_flip(explode(',', $voucher['reduced_details'] ?? '')));
            $details = array_replace($details, self::spread($value, $reduced ?: $details));
            $left -= $before - array_sum(array_column($details, 'total'));
        }
        // Less than a cent is the order's rounding.
        return $left < 0.01 ? $details : self::spread($left, $details);
    }

    private static function spread(float $amount, array $details): array
    {
        $sum = array_sum(array_column($details, 'total'));
        $share = $sum > 0 ? min(1.0, max(0.0, $amount / $sum)) : 0.0;
        return array_map(static fn (array $detail): array => ['total' => $detail['total'] * (1 - $share)] + $detail, $details);
    }

    /**
     * The lines that a voucher reduces, chosen as PrestaShop's CartRuleCalculator does. None stands for all.
     *
     * @param array $details Cheapest first.
     */
    private static function reduced(array $voucher, array $details): array
    {
        $open = array_filter($details, static fn (array $detail): bool => !($voucher['skips_reduced'] && $detail['is_reduced']));
        switch ((int) $voucher['reduction_product']) {
            case self::WHOLE_ORDER:
                return $voucher['skips_reduced'] ? $open : [];
            case self::CHEAPEST:
                return array_slice($open, 0, 1);
            case self::SELECTION:
                $selected = (new \CartRule($voucher['id_cart_rule']))->checkProductRestrictionsFromCart(new \Cart($voucher['id_cart']), true, false);
                $names = static fn (array $detail): array => ["$detail[product_id]-0", "$detail[product_id]-$detail[product_attribute_id]"];
                return array_filter($open, static fn (array $detail): bool => (bool) array_intersect($names($detail), (array) $selected));
            default:
                return array_filter($details, static fn (array $detail): bool => $detail['product_id'] == $voucher['reduction_product']);
        }
    }
}
