<?php

namespace Alsobought\WooCommerce\Sending;

defined('ABSPATH') || exit;

/**
 * The ids of the accounts that the shop has had, to find those that were deleted without our hearing of it.
 *
 * That happens while the plugin is off, and in the admin of a network on whose main site it is not active.
 */
final class Accounts
{
    /** @return string[] The next of those that are gone. */
    public static function deleted(int $after, int $limit): array
    {
        global $wpdb;
        $database = new WordPressDatabase();
        $table = self::table();
        if ($after === 0) {
            $database->run("CREATE TABLE IF NOT EXISTS $table (id BIGINT UNSIGNED NOT NULL PRIMARY KEY)");
            $last = (int) $database->rows("SELECT MAX(id) AS id FROM $table")[0]['id'];
            $database->run("INSERT IGNORE INTO $table SELECT ID FROM $wpdb->users WHERE ID > $last");
        }
        return array_column($database->rows(
            "SELECT known.id FROM $table known LEFT JOIN $wpdb->users present ON present.ID = known.id
            WHERE present.ID IS NULL AND known.id > $after ORDER BY known.id LIMIT $limit"
        ), 'id');
    }

    public static function uninstall(): void
    {
        (new WordPressDatabase())->run('DROP TABLE IF EXISTS ' . self::table());
    }

    private static function table(): string
    {
        return (new WordPressDatabase())->prefix() . 'alsobought_accounts';
    }
}
