<?php

declare(strict_types=1);

namespace Alsobought\Sync;

require_once __DIR__ . '/Table.php';

/**
 * @internal A table of what the service has yet to hear, oldest first.
 *
 * A row names a thing, which is read when its turn comes. Naming it again moves it to the back
 * under a new id, so a change made during a send is never lost and an outage cannot pile up copies.
 */
final class Queue extends Table
{
    protected const NAME = 'queue';
    protected const COLUMNS = 'id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY, kind VARBINARY(16) NOT NULL,
        subject VARBINARY(' . self::LONGEST_SUBJECT . ') NOT NULL, UNIQUE KEY thing (kind, subject)';

    private const LONGEST_SUBJECT = 600;

    /** @param array<string|array> $subjects Sender says what each kind of row holds. */
    public function add(string $kind, array $subjects): void
    {
        $values = [];
        foreach ($subjects as $subject) {
            $json = json_encode($subject, JSON_THROW_ON_ERROR | JSON_UNESCAPED_UNICODE);
            if (strlen($json) > self::LONGEST_SUBJECT) {
                throw new \LengthException("A queued $kind is over " . self::LONGEST_SUBJECT . ' bytes long');
            }
            array_push($values, $kind, $json);
        }
        if ($values) {
            $rows = self::marks($subjects, '(?, ?)');
            $this->database->run("REPLACE INTO $this->table (kind, subject) VALUES $rows", $values);
        }
    }

    /** @return array<array{id: int, kind: string, subject: mixed}> */
    public function oldest(int $count): array
    {
        return array_map(
            static fn (array $row): array => ['subject' => json_decode($row['subject'], true)] + $row,
            $this->database->rows("SELECT id, kind, subject FROM $this->table ORDER BY id LIMIT $count")
        );
    }

    public function remove(array $rows): void
    {
        $ids = implode(', ', array_map('intval', array_column($rows, 'id')));
        $this->database->run("DELETE FROM $this->table WHERE id IN ($ids)");
    }

    public function size(?string $kind = null): int
    {
        $count = "SELECT COUNT(*) AS size FROM $this->table";
        $rows = $kind === null ? $this->database->rows($count) : $this->database->rows("$count WHERE kind = ?", [$kind]);
        return (int) $rows[0]['size'];
    }

    /** It counts the rows only if their ids lie that far apart, since a page asks this for each view that it keeps. */
    public function isLongerThan(int $rows): bool
    {
        return $this->database->rows("SELECT MAX(id) - MIN(id) AS span FROM $this->table")[0]['span'] >= $rows && $this->size() > $rows;
    }

    public function rename(string $kind, string $newKind): void
    {
        $this->database->run("UPDATE IGNORE $this->table SET kind = ? WHERE kind = ?", [$newKind, $kind]);
    }

    public function clear(array $kinds): void
    {
        $this->database->run("DELETE FROM $this->table WHERE kind IN (" . self::marks($kinds) . ')', $kinds);
    }

    /** Two senders could deliver an order's older copy last. The lock also ends with the connection. */
    public function lock(): bool
    {
        return (bool) $this->database->rows('SELECT GET_LOCK(?, 0) AS locked', [$this->lockName()])[0]['locked'];
    }

    public function unlock(): void
    {
        $this->database->run('DO RELEASE_LOCK(?)', [$this->lockName()]);
    }

    /** A lock's name holds for the whole server, and may be 64 characters long. */
    private function lockName(): string
    {
        return sha1($this->database->rows('SELECT DATABASE() AS name')[0]['name'] . $this->table);
    }
}
