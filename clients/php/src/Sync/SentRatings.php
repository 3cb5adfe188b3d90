<?php

declare(strict_types=1);

namespace Alsobought\Sync;

require_once __DIR__ . '/Table.php';

/** @internal Which review each rating in the service came from. A deleted review no longer says whose it was. */
final class SentRatings extends Table
{
    protected const NAME = 'ratings';
    protected const COLUMNS = 'review VARBINARY(190) NOT NULL PRIMARY KEY, rating VARBINARY(760) NOT NULL, UNIQUE KEY rating (rating)';

    public function add(string $reviewId, string $userId, string $productId): void
    {
        $sql = "REPLACE INTO $this->table (review, rating) VALUES (?, ?)";
        $this->database->run($sql, [$reviewId, self::rating($userId, $productId)]);
    }

    public function remove(string $userId, string $productId): void
    {
        $this->database->run("DELETE FROM $this->table WHERE rating = ?", [self::rating($userId, $productId)]);
    }

    /** @return array{string, string}|null The user and the product. */
    public function of(string $reviewId): ?array
    {
        $rows = $this->database->rows("SELECT rating FROM $this->table WHERE review = ?", [$reviewId]);
        return $rows ? json_decode($rows[0]['rating']) : null;
    }

    /** @return string[] */
    public function reviewIds(?string $after, int $limit): array
    {
        $sql = "SELECT review FROM $this->table WHERE review > ? ORDER BY review LIMIT $limit";
        return array_column($this->database->rows($sql, [$after ?? '']), 'review');
    }

    private static function rating(string $userId, string $productId): string
    {
        return json_encode([$userId, $productId], JSON_THROW_ON_ERROR | JSON_UNESCAPED_UNICODE);
    }
}
