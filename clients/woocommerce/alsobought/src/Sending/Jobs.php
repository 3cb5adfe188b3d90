<?php

namespace Alsobought\WooCommerce\Sending;

use Alsobought\WooCommerce\Service;
use Alsobought\WooCommerce\Settings;
use Alsobought\WooCommerce\Shoppers\Privacy;

defined('ABSPATH') || exit;

/** Runs the sending from Action Scheduler: soon after each change, and every few minutes to notice a new store. */
final class Jobs
{
    private const SEND = 'alsobought_send';
    private const DAILY = 'alsobought_daily';
    private const GROUP = 'alsobought';
    private const JOB_SECONDS = 15;
    private const RETRY_SECONDS = 120;
    private const IDLE_SECONDS = 900;

    public static function register(): void
    {
        add_action(self::SEND, [self::class, 'send']);
        // The daily job also starts the chain of jobs again, should one of them have died.
        add_action(self::DAILY, [Privacy::class, 'recallErasures']);
        add_action(self::DAILY, [self::class, 'wake'], 10, 0);
    }

    public static function unschedule(): void
    {
        if (function_exists('as_unschedule_all_actions')) {
            as_unschedule_all_actions(self::SEND);
            as_unschedule_all_actions(self::DAILY);
        }
    }

    public static function compare(): void
    {
        Privacy::recallErasures();
        Service::sync()->compareSoon();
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

    /** Sees to it that a job runs within this many seconds, or at the next retry if that is near. */
    public static function wake(int $delay = 0): void
    {
        // WooCommerce may be off while the plugin is being deleted, and a network's admin may have no shop.
        if (!function_exists('as_get_scheduled_actions') || defined('WP_UNINSTALL_PLUGIN') || !Settings::isConnected()) {
            return;
        }
        // A running job does not count: it may already have seen the queue empty.
        $soonEnough = ['date' => time() + max($delay, self::RETRY_SECONDS), 'date_compare' => '<=', 'per_page' => 1];
        if (!as_get_scheduled_actions(['hook' => self::SEND, 'status' => 'pending'] + $soonEnough, 'ids')) {
            as_unschedule_all_actions(self::SEND);
            as_schedule_single_action(time() + $delay, self::SEND, [], self::GROUP);
        }
    }

    public static function send(): void
    {
        if (!as_has_scheduled_action(self::DAILY)) {
            as_schedule_recurring_action(time(), DAY_IN_SECONDS, self::DAILY, [], self::GROUP, true);
        }
        $sync = Service::sync();
        if ($sync->work(self::JOB_SECONDS)) {
            self::wake();
        } else {
            self::wake($sync->waiting() && !$sync->isCopy() ? self::RETRY_SECONDS : self::IDLE_SECONDS);
        }
    }
}
