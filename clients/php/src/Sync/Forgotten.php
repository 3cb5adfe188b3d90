<?php

declare(strict_types=1);

namespace Alsobought\Sync;

require_once __DIR__ . '/Table.php';

/**
 * Ids that must not reach the service again, each with the time since when.
 *
 * The shop keeps an erased person's orders and reviews, so only this table stops them from going
 * to a new store. It therefore outlives an uninstall.
 */
final class Forgotten extends Table
{
    /** An erased user. What they do later counts. */
    public const USER = 'user';
    /** An erased user's order, which may no longer name them in the shop. */
    public const ORDER = 'order';
    public const REVIEW = 'review';
    /** A guest who was merged into a customer. */
    public const GUEST = 'guest';

    protected const NAME = 'forgotten';
    protected const COLUMNS = 'kind VARBINARY(6) NOT NULL, id VARBINARY(760) NOT NULL, since BIGINT NOT NULL, PRIMARY KEY (kind, id)';

    /** @param array<int|string> $ids An id that is there already keeps the later of its two times. */
    public function add(string $kind, array $ids, int $since): void
    {
        foreach ($ids as $id) {
            $this->database->run(
                "INSERT INTO $this->table (kind, id, since) VALUES (?, ?, ?)
                ON DUPLICATE KEY UPDATE since = GREATEST(since, CAST(? AS SIGNED))",
                [$kind, (string) $id, $since, $since]
            );
        }
    }

    public function since(string $kind, string $id): ?int
    {
        return $this->among($kind, [$id])[$id] ?? null;
    }

    /** @return array<int|string, int> The time of each of these ids that is forgotten. */
    public function among(string $kind, array $ids): array
    {
        if (!$ids) {
            return [];
        }
        $rows = $this->database->rows(
            "SELECT id, since FROM $this->table WHERE kind = ? AND id IN (" . self::marks($ids) . ')',
            [$kind, ...self::texts($ids)]
        );
        return array_map('intval', array_column($rows, 'since', 'id'));
    }

    /** @return string[] */
    public function ids(string $kind, ?string $after, int $limit): array
    {
        $sql = "SELECT id FROM $this->table WHERE kind = ? AND id > ? ORDER BY id LIMIT $limit";
        return array_column($this->database->rows($sql, [$kind, $after ?? '']), 'id');
    }

    public function expire(string $kind, int $before): void
    {
        $this->database->run("DELETE FROM $this->table WHERE kind = ? AND since < ?", [$kind, $before]);
    }
}
