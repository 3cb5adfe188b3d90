<?php

namespace Alsobought\WooCommerce;

use Alsobought\Sync\Forgotten;

defined('ABSPATH') || exit;

/**
 * Migrates the plugin's tables and options, once. Each request looks at their version, because
 * WordPress runs no hook when a plugin's files are replaced.
 */
final class Upgrade
{
    public const OPTION = 'alsobought_storage';

    private const STORAGE_VERSION = 2;
    private const RETIRED_PREFIX = 'alsobought_retired_';

    public static function run(): void
    {
        if ((int) get_option(self::OPTION) >= self::STORAGE_VERSION) {
            return;
        }
        try {
            // A plugin that was never connected has stored nothing.
            if (Settings::isConnected()) {
                Service::sync()->connect();
                self::fromFirstVersion();
            }
            update_option(self::OPTION, self::STORAGE_VERSION, true);
        } catch (\RuntimeException $error) {
            // The shop's pages must work even where the database lets us make no tables.
            Service::log($error->getMessage());
        }
    }

    /** Every step is safe to repeat, since the next request tries again after a failure. */
    private static function fromFirstVersion(): void
    {
        global $wpdb;
        $database = new Sending\WordPressDatabase();
        $forgotten = new Forgotten($database);
        $queue = "{$wpdb->prefix}alsobought_queue";

        $retired = $database->rows(
            "SELECT option_name, option_value FROM $wpdb->options WHERE option_name LIKE ?",
            [$wpdb->esc_like(self::RETIRED_PREFIX) . '%']
        );
        foreach ($retired as ['option_name' => $name, 'option_value' => $time]) {
            $forgotten->add(Forgotten::GUEST, [substr($name, strlen(self::RETIRED_PREFIX))], (int) $time);
            delete_option($name);
        }
        $reviews = $database->rows("SELECT comment_id FROM $wpdb->commentmeta WHERE meta_key = '_alsobought_erased'");
        $forgotten->add(Forgotten::REVIEW, array_column($reviews, 'comment_id'), time());
        $database->run("DELETE FROM $wpdb->commentmeta WHERE meta_key = '_alsobought_erased'");

        $erasures = array_column($database->rows("SELECT subject FROM $queue WHERE kind = 'erase'"), 'subject');
        $forgotten->add(Forgotten::USER, array_map('json_decode', $erasures), time());
        // A review that waits behind the removal of its rating needs a new date to count.
        $database->run("UPDATE IGNORE $queue review JOIN $queue removal ON review.id = removal.id + 1
            SET review.kind = 'rerate' WHERE review.kind = 'review' AND removal.kind = 'unrate'");

        delete_option('alsobought_caught_up');
        delete_option('alsobought_problem');
        // WordPress's cache of missing options names each guest whom the first version looked up.
        wp_cache_delete('notoptions', 'options');
    }
}
