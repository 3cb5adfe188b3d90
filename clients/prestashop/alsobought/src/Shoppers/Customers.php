<?php

namespace Alsobought\PrestaShop\Shoppers;

use Alsobought\Guest;
use Alsobought\PrestaShop\Service;

defined('_PS_VERSION_') || exit;

/**
 * Remembers whom the service may know, to find those who are deleted while the hooks are off.
 *
 * A guest's id is made from their address, which is gone by then.
 */
final class Customers
{
    private const PAGE = 500;

    /** Adds the new accounts, and the new guests who have ordered. */
    public static function remember(): void
    {
        $sql = 'SELECT c.id_customer, c.email FROM PREFIX_customer c
            LEFT JOIN PREFIX_alsobought_customer k ON k.id_customer = c.id_customer
            WHERE k.id_customer IS NULL AND NOT c.deleted AND c.id_customer > ?
                AND (NOT c.is_guest OR EXISTS (SELECT 1 FROM PREFIX_orders o WHERE o.id_customer = c.id_customer))
            ORDER BY c.id_customer LIMIT ' . self::PAGE;
        for ($after = 0; $rows = Service::query($sql, [$after]); $after = end($rows)['id_customer']) {
            $values = array_map(static fn (array $row): array => [$row['id_customer'], Guest::fromEmail($row['email'])], $rows);
            $marks = implode(', ', array_fill(0, count($rows), '(?, ?)'));
            Service::query("INSERT IGNORE INTO PREFIX_alsobought_customer VALUES $marks", array_merge(...$values));
        }
    }

    /** For a shop whose reviews were sent before this table was made. */
    public static function rememberReviewers(): void
    {
        Service::query("INSERT IGNORE INTO PREFIX_alsobought_customer
            SELECT CAST(SUBSTRING_INDEX(id, '-', 1) AS UNSIGNED), NULL FROM PREFIX_alsobought_review");
    }

    /**
     * The user ids of the next customers who are gone. An address that another customer still has is not among them.
     *
     * @return string[] The last is a customer's number, where the next page begins.
     */
    public static function deleted(int $after, int $limit): array
    {
        $rows = Service::query(
            "SELECT k.id_customer, k.guest_id, EXISTS (
                    SELECT 1 FROM PREFIX_alsobought_customer same
                    JOIN PREFIX_customer other ON other.id_customer = same.id_customer AND NOT other.deleted
                    WHERE same.guest_id = k.guest_id
                ) AS is_shared
            FROM PREFIX_alsobought_customer k
            LEFT JOIN PREFIX_customer c ON c.id_customer = k.id_customer AND NOT c.deleted
            WHERE c.id_customer IS NULL AND k.id_customer > ? ORDER BY k.id_customer LIMIT $limit",
            [$after]
        );
        $ids = [];
        foreach ($rows as $row) {
            array_push($ids, $row['is_shared'] ? null : $row['guest_id'], (string) $row['id_customer']);
        }
        return array_values(array_unique(array_filter($ids)));
    }
}
