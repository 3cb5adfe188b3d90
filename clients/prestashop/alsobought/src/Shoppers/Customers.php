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

    /** @return string[] The next user ids of those who are gone. An address that another customer still has is not among them. */
    public static function deleted(string $after, int $limit): array
    {
        $gone = 'FROM PREFIX_alsobought_customer k
            WHERE NOT EXISTS (SELECT 1 FROM PREFIX_customer c WHERE c.id_customer = k.id_customer AND NOT c.deleted)';
        $sql = "SELECT id FROM (
                SELECT CAST(k.id_customer AS BINARY) AS id $gone
                UNION SELECT k.guest_id $gone AND NOT EXISTS (
                    SELECT 1 FROM PREFIX_alsobought_customer same
                    JOIN PREFIX_customer c ON c.id_customer = same.id_customer AND NOT c.deleted
                    WHERE same.guest_id = k.guest_id)
            ) ids WHERE id > ? ORDER BY id LIMIT $limit";
        return array_column(Service::query($sql, [$after]), 'id');
    }
}
