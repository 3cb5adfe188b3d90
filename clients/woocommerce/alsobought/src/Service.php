<?php

namespace Alsobought\WooCommerce;

use Alsobought\Client;
use Alsobought\Failure;

/** The saved settings, and clients made from them. */
final class Service
{
    public const OPTION = 'alsobought_settings';

    private static ?Client $forPages = null;

    /** @return array{url: string, key: string, all_guests: bool} */
    public static function settings(): array
    {
        return get_option(self::OPTION, []) + ['url' => '', 'key' => '', 'all_guests' => false];
    }

    public static function isConfigured(): bool
    {
        return self::settings()['url'] !== '';
    }

    /** For a shopper's request. Events that do not arrive go to the queue. */
    public static function forPages(): Client
    {
        return self::$forPages ??= self::client([
            'on_error' => static function (Failure $failure): void {
                if ($failure->write && !$failure->isRefusal()) {
                    Queue::addEvents($failure->write['body']);
                } else {
                    self::log($failure->getMessage());
                }
            },
        ]);
    }

    /** For work that no shopper waits for. */
    public static function forJobs(array $options = []): Client
    {
        return self::client($options + [
            'write_timeout' => 10.0,
            'on_error' => static fn (Failure $failure) => self::log($failure->getMessage()),
        ]);
    }

    public static function log(string $message): void
    {
        wc_get_logger()->warning($message, ['source' => 'alsobought']);
    }

    private static function client(array $options): Client
    {
        $settings = self::settings();
        $options = apply_filters('alsobought_client_options', $options + ['temp_dir' => get_temp_dir()]);
        return new Client($settings['url'], $settings['key'], $options);
    }
}
