<?php

declare(strict_types=1);

namespace Alsobought\Sync;

/** @internal A subclass gives its NAME and its COLUMNS, in SQL that MySQL and MariaDB take in every sql_mode. */
abstract class Table
{
    protected Database $database;
    protected string $table;

    public function __construct(Database $database)
    {
        $this->database = $database;
        $this->table = $database->prefix() . 'alsobought_' . static::NAME;
    }

    public function install(): void
    {
        $this->database->run("CREATE TABLE IF NOT EXISTS $this->table (" . static::COLUMNS . ')');
    }

    public function uninstall(): void
    {
        $this->database->run("DROP TABLE IF EXISTS $this->table");
    }

    /** `?, ?, ?` for three values, or `$each` in place of each `?`. */
    protected static function marks(array $values, string $each = '?'): string
    {
        return implode(', ', array_fill(0, count($values), $each));
    }

    /** MySQL would compare a number with a text as numbers, and so take "12-B" for 12. */
    protected static function texts(array $ids): array
    {
        return array_map('strval', array_values($ids));
    }
}
