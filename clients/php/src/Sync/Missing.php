<?php

declare(strict_types=1);

namespace Alsobought\Sync;

// A plugin's files can be opened from the web, where a missing parent would print an error.
require_once __DIR__ . '/Table.php';

/** @internal What the service holds and the shop does not, and what has been decided about it. */
final class Missing extends Table
{
    public const PRODUCT = 'product';
    public const ORDER = 'order';
    /** An order from elsewhere that has the id of an unpaid one in the shop. No comparison could bring it back. */
    public const IMPORTED_ORDER = 'imported order';
    public const REVIEW = 'review';
    /** A customer whose account is gone, though the shop still has an order of theirs. */
    public const USER = 'user';
    /** That order. It is not sent meanwhile, since the shop may now show it under a guest's id. */
    public const USERS_ORDER = 'user order';

    public const UNDECIDED = 'undecided';
    public const REMOVE = 'remove';
    public const KEEP = 'keep';

    protected const NAME = 'missing';
    protected const COLUMNS = 'kind VARBINARY(16) NOT NULL, id VARBINARY(760) NOT NULL, decision VARBINARY(16) NOT NULL,
        PRIMARY KEY (kind, id), KEY by_decision (decision)';

    /** An id that is there already keeps its decision, so the owner is not asked twice. */
    public function add(string $kind, array $ids): void
    {
        if ($ids) {
            $rows = array_map(static fn (string $id): array => [$kind, $id, self::UNDECIDED], self::texts($ids));
            $this->database->run(
                "INSERT IGNORE INTO $this->table (kind, id, decision) VALUES " . self::marks($ids, '(?, ?, ?)'),
                array_merge(...$rows)
            );
        }
    }

    public function remove(string $kind, array $ids): void
    {
        if ($ids) {
            $sql = "DELETE FROM $this->table WHERE kind = ? AND id IN (" . self::marks($ids) . ')';
            $this->database->run($sql, [$kind, ...self::texts($ids)]);
        }
    }

    public function clearUndecided(): void
    {
        $this->database->run("DELETE FROM $this->table WHERE decision = ?", [self::UNDECIDED]);
    }

    /** Settles all that is undecided of these kinds. */
    public function decide(array $kinds, string $decision): void
    {
        $sql = "UPDATE $this->table SET decision = ? WHERE decision = ? AND kind IN (" . self::marks($kinds) . ')';
        $this->database->run($sql, [$decision, self::UNDECIDED, ...$kinds]);
    }

    /** Whether anything is still to be decided or removed. */
    public function hasWork(): bool
    {
        return (bool) $this->database->rows("SELECT 1 FROM $this->table WHERE decision IN (?, ?) LIMIT 1", [self::UNDECIDED, self::REMOVE]);
    }

    /** @return array<string, int> How many of each kind are undecided. */
    public function counts(): array
    {
        $sql = "SELECT kind, COUNT(*) AS size FROM $this->table WHERE decision = ? GROUP BY kind";
        return array_map('intval', array_column($this->database->rows($sql, [self::UNDECIDED]), 'size', 'kind'));
    }

    /** @return string[] */
    public function ids(string $kind, string $decision, int $limit): array
    {
        $sql = "SELECT id FROM $this->table WHERE decision = ? AND kind = ? ORDER BY id LIMIT $limit";
        return array_column($this->database->rows($sql, [$decision, $kind]), 'id');
    }

    /** @return string[] */
    public function undecidedAmong(string $kind, array $ids): array
    {
        $sql = "SELECT id FROM $this->table WHERE decision = ? AND kind = ? AND id IN (" . self::marks($ids) . ')';
        return $ids ? array_column($this->database->rows($sql, [self::UNDECIDED, $kind, ...self::texts($ids)]), 'id') : [];
    }
}
