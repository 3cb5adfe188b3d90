<?php

namespace Alsobought\WooCommerce;

use Alsobought\Failure;

/** Empties the queue from Action Scheduler, and tries again for as long as the service is away. */
final class Sync
{
    public const PROBLEM = 'alsobought_problem';

    private const SEND = 'alsobought_send';
    private const DAILY = 'alsobought_daily';
    private const GROUP = 'alsobought';
    private const BATCH = 100;
    private const JOB_SECONDS = 15;
    private const RETRY_SECONDS = 120;

    public static function register(): void
    {
        add_action(self::SEND, [self::class, 'job']);
        add_action(self::DAILY, [Changes::class, 'catchUp']);
        add_action(self::DAILY, [Shopper::class, 'purgeRetired']);
    }

    public static function unschedule(): void
    {
        if (function_exists('as_unschedule_all_actions')) {
            as_unschedule_all_actions(self::SEND);
            as_unschedule_all_actions(self::DAILY);
        }
    }

    /** Looks for a pending job once a request, however many things the request changes. */
    public static function wakeAfterRequest(): void
    {
        if (did_action('shutdown')) {
            self::wake();
        } else {
            add_action('shutdown', [self::class, 'wake'], 100, 0);
        }
    }

    public static function wake(int $delay = 0): void
    {
        // A running job does not count: it may already have seen the queue empty.
        if (!as_get_scheduled_actions(['hook' => self::SEND, 'status' => 'pending', 'per_page' => 1], 'ids')) {
            as_schedule_single_action(time() + $delay, self::SEND, [], self::GROUP);
        }
    }

    public static function job(): void
    {
        if (!as_has_scheduled_action(self::DAILY)) {
            as_schedule_recurring_action(time(), DAY_IN_SECONDS, self::DAILY, [], self::GROUP, true);
        }
        $succeeded = self::send(self::JOB_SECONDS);
        if (Queue::oldest(1)) {
            self::wake($succeeded ? 0 : self::RETRY_SECONDS);
        }
    }

    /** Sends for about this long. False if the service is away or another process is sending. */
    public static function send(int $seconds): bool
    {
        global $wpdb;
        // Two senders could deliver an order's older copy last. The lock ends with the connection.
        $lock = 'alsobought-' . md5(DB_NAME . $wpdb->prefix);
        if ($wpdb->get_var("SELECT GET_LOCK('$lock', 0)") === '0') {
            return false;
        }
        try {
            $deadline = time() + $seconds;
            while (time() < $deadline && ($rows = Queue::oldest(self::BATCH))) {
                $problem = self::sendRows($rows);
                update_option(self::PROBLEM, $problem ?? '', false);
                if ($problem !== null) {
                    Service::log($problem);
                    return false;
                }
                Queue::remove($rows);
            }
            return true;
        } finally {
            $wpdb->query("DO RELEASE_LOCK('$lock')");
        }
    }

    /** Why the rows must be sent again, or null. A row that can never succeed is logged and let go. */
    private static function sendRows(array $rows): ?string
    {
        // What this process read earlier may be stale, and would fill the memory in a backfill.
        if (wp_cache_supports('flush_runtime')) {
            wp_cache_flush_runtime();
        }
        $problem = null;
        $client = Service::forJobs(['on_error' => static function (Failure $failure) use (&$problem): void {
            if ($failure->isRefusal()) {
                Service::log($failure->getMessage());
            } else {
                $problem ??= $failure->getMessage();
            }
        }]);
        $sender = new Sender($client);
        foreach ($rows as $row) {
            try {
                $sender->{$row->kind}(json_decode($row->subject, true));
            } catch (\Throwable $error) {
                Service::log("A queued $row->kind could not be read: " . $error->getMessage());
            }
        }
        $client->flush();
        return $problem;
    }
}
