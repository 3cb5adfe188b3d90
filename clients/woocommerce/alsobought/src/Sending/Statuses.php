<?php

namespace Alsobought\WooCommerce\Sending;

use Alsobought\WooCommerce\Settings;

defined('ABSPATH') || exit;

/** Which orders count as sales. A status is named as it is stored, such as `wc-completed`. */
final class Statuses
{
    /** WooCommerce's own, and the names that other plugins give to the like. */
    private const UNPAID = '/^(pending|on-hold|refunded|returned)$|unpaid|(await|pending).*pay|quote|draft|cancell?ed|failed/';
    private const NO_ORDERS = ['trash', 'auto-draft', 'wc-checkout-draft'];

    public static function counts(string $status): bool
    {
        return Settings::get('statuses')[$status] ?? self::countsByDefault($status);
    }

    /** @return array<string, array{name: string, orders: int, counts: bool}> Also those of plugins that are gone. */
    public static function all(): array
    {
        $sql = 'SELECT status, COUNT(*) AS orders FROM (' . Orders::query() . ') orders GROUP BY status';
        $orders = array_column((new WordPressDatabase())->rows($sql), 'orders', 'status');
        $names = wc_get_order_statuses();
        $all = [];
        foreach (array_diff(array_keys($names + $orders), self::NO_ORDERS) as $status) {
            $all[$status] = [
                'name' => $names[$status] ?? self::slug($status),
                'orders' => (int) ($orders[$status] ?? 0),
                'counts' => self::counts($status),
            ];
        }
        return $all;
    }

    /** @param array<string, bool> $counts Only departures from the default are kept, so the rest go on following it. */
    public static function choose(array $counts): void
    {
        $departs = static fn (bool $choice, string $status): bool => $choice !== self::countsByDefault($status);
        $choices = array_intersect_key($counts, self::all()) + Settings::get('statuses');
        Settings::save(['statuses' => array_filter($choices, $departs, ARRAY_FILTER_USE_BOTH)]);
    }

    /** As in WooCommerce Analytics, a custom status counts unless it is excluded there. */
    private static function countsByDefault(string $status): bool
    {
        $slug = self::slug($status);
        $excluded = (array) get_option('woocommerce_excluded_report_order_statuses', []);
        $excluded = array_merge(apply_filters('woocommerce_analytics_excluded_order_statuses', $excluded), wc_get_is_pending_statuses());
        return in_array($slug, wc_get_is_paid_statuses(), true)
            || !(in_array($status, self::NO_ORDERS, true) || in_array($slug, $excluded, true) || preg_match(self::UNPAID, $slug));
    }

    private static function slug(string $status): string
    {
        return preg_replace('/^wc-/', '', $status);
    }
}
