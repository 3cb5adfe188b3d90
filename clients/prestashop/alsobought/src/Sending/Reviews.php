<?php

namespace Alsobought\PrestaShop\Sending;

use Alsobought\PrestaShop\Service;
use Alsobought\PrestaShop\Settings;

defined('_PS_VERSION_') || exit;

/**
 * Ratings from the Product Comments module. Customer 7's rating of product 12 has the id "7-12".
 *
 * That module deletes a review without a hook or a trace, so a table of ours remembers who has
 * rated what, and the daily comparison withdraws a rating whose review is gone.
 */
final class Reviews
{
    public static function ids(?string $after, int $limit): array
    {
        if ($after === null) {
            self::remember();
        }
        $sql = "SELECT id FROM PREFIX_alsobought_review WHERE id > ? ORDER BY id LIMIT $limit";
        return array_column(Service::query($sql, [$after ?? '']), 'id');
    }

    /** Adds the published ratings to our table, and drops those of deleted customers. */
    public static function remember(): void
    {
        $accounts = 'SELECT id_customer FROM PREFIX_customer WHERE NOT deleted AND NOT is_guest';
        if (self::areKept()) {
            Service::query("INSERT IGNORE INTO PREFIX_alsobought_review
                SELECT CONCAT(id_customer, '-', id_product) FROM PREFIX_product_comment
                WHERE id_customer IN ($accounts) AND " . self::isPublished());
        }
        Service::query("DELETE FROM PREFIX_alsobought_review WHERE CAST(SUBSTRING_INDEX(id, '-', 1) AS UNSIGNED) NOT IN ($accounts)");
    }

    /** The customer's latest published rating of the product, which is null if there is none. */
    public static function standing(string $id): ?array
    {
        if (!Service::query('SELECT 1 FROM PREFIX_alsobought_review WHERE id = ?', [$id])) {
            return null;
        }
        [$customerId, $productId] = explode('-', $id);
        $sql = 'SELECT grade, date_add FROM PREFIX_product_comment WHERE id_customer = ? AND id_product = ? AND '
            . self::isPublished() . ' ORDER BY date_add DESC, id_product_comment DESC LIMIT 1';
        $review = self::areKept() ? Service::query($sql, [$customerId, $productId])[0] ?? null : null;
        return [
            'user_id' => $customerId,
            'product_id' => $productId,
            'rating' => $review ? (float) $review['grade'] : null,
            // Unlike the rest of the shop, that module writes its dates in UTC.
            'timestamp' => $review ? min(time(), strtotime("$review[date_add] UTC")) : time(),
        ];
    }

    /** With moderation off, a review is published and yet never marked as approved. */
    private static function isPublished(): string
    {
        return 'grade > 0 AND NOT deleted' . (Settings::ofShop('PRODUCT_COMMENTS_MODERATE') ? ' AND validate' : '');
    }

    private static function areKept(): bool
    {
        return (bool) Service::query("SHOW TABLES LIKE 'PREFIX_product\\_comment'");
    }
}
