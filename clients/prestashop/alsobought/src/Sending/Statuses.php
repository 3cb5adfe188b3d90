<?php

namespace Alsobought\PrestaShop\Sending;

use Alsobought\PrestaShop\Service;
use Alsobought\PrestaShop\Settings;

defined('_PS_VERSION_') || exit;

/** Which orders count. Only the owner's changes are stored, so a status that is made later follows its own marks. */
final class Statuses
{
    /** SQL for whether the order `o`, with its row `t` of order_state, counts. A paid back order is not `valid`. */
    public static function condition(): string
    {
        $counted = Service::numbers(array_keys(self::chosen(), true, true));
        $leftOut = Service::numbers(array_keys(self::chosen(), false, true));
        return "(CASE WHEN o.current_state > 0 AND o.current_state IN ($counted) THEN 1
            WHEN o.current_state > 0 AND o.current_state IN ($leftOut) THEN 0
            ELSE o.valid OR COALESCE(t.logable OR t.paid, 0) END)";
    }

    /** @return array<int, array{name: string, counts: bool, orders: int}> By id, each status that is in use or can be. */
    public static function all(): array
    {
        $rows = Service::query(
            'SELECT t.id_order_state, l.name, t.deleted, t.logable OR t.paid AS is_marked, u.orders, u.any_valid
            FROM PREFIX_order_state t
            LEFT JOIN PREFIX_order_state_lang l ON l.id_order_state = t.id_order_state AND l.id_lang = ?
            LEFT JOIN (SELECT current_state, COUNT(*) AS orders, MAX(valid) AS any_valid FROM PREFIX_orders
                WHERE id_shop = ? GROUP BY current_state) u ON u.current_state = t.id_order_state
            ORDER BY t.id_order_state',
            [\Context::getContext()->language->id, Settings::shopId()]
        );
        $statuses = [];
        foreach ($rows as $row) {
            if ($row['orders'] || !$row['deleted']) {
                $statuses[$row['id_order_state']] = [
                    'name' => (string) $row['name'],
                    'counts' => self::chosen()[$row['id_order_state']] ?? ($row['is_marked'] || $row['any_valid']),
                    'orders' => (int) $row['orders'],
                ];
            }
        }
        return $statuses;
    }

    /** @param array<int|string> $ids The statuses that are to count. */
    public static function choose(array $ids): void
    {
        $changes = [];
        foreach (self::all() as $id => $status) {
            if ($status['counts'] !== in_array($id, $ids)) {
                $changes[$id] = !$status['counts'];
            }
        }
        if ($changes) {
            Settings::save(['statuses' => json_encode($changes + self::chosen(), JSON_FORCE_OBJECT)]);
            if (Settings::isConnected()) {
                Service::sync()->compareSoon();
            }
        }
    }

    /** @return array{0: int, 1: array<string, int>} How many orders count, and how many are left out, by status or other cause. */
    public static function tally(): array
    {
        $rows = Service::query(
            'SELECT l.name, ' . self::condition() . ' AS counts, c.id_customer IS NULL AS is_erased, COUNT(*) AS orders
            FROM PREFIX_orders o
            LEFT JOIN PREFIX_order_state t ON t.id_order_state = o.current_state
            LEFT JOIN PREFIX_order_state_lang l ON l.id_order_state = o.current_state AND l.id_lang = ?
            LEFT JOIN PREFIX_customer c ON c.id_customer = o.id_customer AND NOT c.deleted
            WHERE o.id_shop = ? GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1',
            [\Context::getContext()->language->id, Settings::shopId()]
        );
        $translator = \Context::getContext()->getTranslator();
        $counted = 0;
        $leftOut = [];
        foreach ($rows as $row) {
            if ($row['counts'] && !$row['is_erased']) {
                $counted += $row['orders'];
                continue;
            }
            $cause = $row['counts']
                ? $translator->trans('Customer deleted', [], 'Modules.Alsobought.Admin')
                : $row['name'] ?? $translator->trans('No status', [], 'Modules.Alsobought.Admin');
            $leftOut[$cause] = ($leftOut[$cause] ?? 0) + $row['orders'];
        }
        return [$counted, $leftOut];
    }

    /** @return array<int, bool> */
    private static function chosen(): array
    {
        return json_decode(Settings::get('statuses'), true);
    }
}
