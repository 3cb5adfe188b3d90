<?php

declare(strict_types=1);

namespace Alsobought\Sync;

require_once __DIR__ . '/Table.php';

/** @internal Named values that last between runs. They bypass the platform's caches, which could be stale. */
final class State extends Table
{
    protected const NAME = 'state';
    protected const COLUMNS = 'name VARBINARY(32) NOT NULL PRIMARY KEY, value BLOB NOT NULL';

    /** @return mixed */
    public function get(string $name)
    {
        $rows = $this->database->rows("SELECT value FROM $this->table WHERE name = ?", [$name]);
        return $rows ? json_decode($rows[0]['value'], true) : null;
    }

    /** @param mixed $value */
    public function set(string $name, $value): void
    {
        $json = json_encode($value, JSON_THROW_ON_ERROR);
        $this->database->run("REPLACE INTO $this->table (name, value) VALUES (?, ?)", [$name, $json]);
    }
}
