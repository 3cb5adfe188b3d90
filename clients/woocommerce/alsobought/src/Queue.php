<?php

namespace Alsobought\WooCommerce;

/**
 * A table of what the service has yet to hear, oldest first.
 *
 * A row names a thing, which is read when its turn comes. Naming it again moves it to the back
 * under a new id, so a change made during a send is never lost and an outage cannot pile up copies.
 */
final class Queue
{
    private const MOST_EVENTS = 10000;

    public static function install(): void
    {
        global $wpdb;
        $wpdb->query("CREATE TABLE IF NOT EXISTS {$wpdb->prefix}alsobought_queue (
            id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
            kind VARBINARY(16) NOT NULL,
            subject VARBINARY(600) NOT NULL,
            UNIQUE KEY thing (kind, subject)
        )");
    }

    /** @param array<int|string|array> $subjects Each is handed to the method of Sender named `$kind`. */
    public static function add(string $kind, array $subjects): void
    {
        global $wpdb;
        if (!$subjects) {
            return;
        }
        $rows = array_map(static fn ($subject) => $wpdb->prepare('(%s, %s)', $kind, wp_json_encode($subject)), $subjects);
        $wpdb->query("REPLACE INTO {$wpdb->prefix}alsobought_queue (kind, subject) VALUES " . implode(',', $rows));
        Sync::wakeAfterRequest();
    }

    /** Views are the only rows that an outage could add without end. */
    public static function addEvents(array $events): void
    {
        if (self::size('event') < self::MOST_EVENTS) {
            self::add('event', $events);
        } else {
            Service::log('A view was dropped, because too many are waiting for the service.');
        }
    }

    /** @return object[] Rows of id, kind and subject (JSON). */
    public static function oldest(int $count): array
    {
        global $wpdb;
        return $wpdb->get_results("SELECT id, kind, subject FROM {$wpdb->prefix}alsobought_queue ORDER BY id LIMIT $count");
    }

    public static function remove(array $rows): void
    {
        global $wpdb;
        $ids = implode(',', array_map('intval', array_column($rows, 'id')));
        $wpdb->query("DELETE FROM {$wpdb->prefix}alsobought_queue WHERE id IN ($ids)");
    }

    public static function size(?string $kind = null): int
    {
        global $wpdb;
        $where = $kind === null ? '' : $wpdb->prepare('WHERE kind = %s', $kind);
        return (int) $wpdb->get_var("SELECT COUNT(*) FROM {$wpdb->prefix}alsobought_queue $where");
    }
}
