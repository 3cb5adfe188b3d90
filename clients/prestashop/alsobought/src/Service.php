<?php

namespace Alsobought\PrestaShop;

use Alsobought\Client;
use Alsobought\PrestaShop\Sending\Adapter;
use Alsobought\Sync;
use Alsobought\Sync\Messages;
use Alsobought\Sync\PdoDatabase;

defined('_PS_VERSION_') || exit;

/** The PHP client, set up for this shop. */
final class Service
{
    private const LOG_WARNING = 2;

    private static ?Sync $sync = null;
    private static ?PdoDatabase $database = null;

    public static function sync(): Sync
    {
        return self::$sync ??= new Sync(Settings::get('url'), Settings::get('key'), new Adapter(), self::database(), [
            'log' => [self::class, 'log'],
            'temp_dir' => _PS_CACHE_DIR_,
        ]);
    }

    public static function connect(string $url, string $key): void
    {
        Settings::save(['url' => $url, 'key' => $key]);
        self::$sync = null;
        self::sync()->connect();
    }

    /** PrestaShop's own logger no longer works after the page, which is when views are sent. */
    public static function log(string $message): void
    {
        $now = date('Y-m-d H:i:s');
        self::database()->run(
            'INSERT INTO ' . _DB_PREFIX_ . 'log (severity, message, in_all_shops, date_add, date_upd) VALUES (?, ?, 1, ?, ?)',
            [self::LOG_WARNING, "alsobought: $message", $now, $now]
        );
    }

    /** A cart or an order must not fail for our sake. This goes to PHP's log, since the database may be what failed. */
    public static function safely(callable $work): void
    {
        try {
            $work();
        } catch (\Exception $error) {
            error_log('alsobought: ' . $error->getMessage());
        }
    }

    /** For a shopper's request. It is null wherever nothing may be sent. */
    public static function client(): ?Client
    {
        return Settings::isServed() ? self::sync()->client() : null;
    }

    /** PrestaShop's own connection, without its cache of queries, which could be stale. */
    public static function database(): PdoDatabase
    {
        return self::$database ??= new PdoDatabase(\Db::getInstance()->getLink(), _DB_PREFIX_);
    }

    /** The rows of a query in which `PREFIX_` stands for the prefix of the shop's tables. */
    public static function query(string $sql, array $values = []): array
    {
        return self::database()->rows(str_replace('PREFIX_', _DB_PREFIX_, $sql), $values);
    }

    /** For `IN (…)`: those ids that PrestaShop could have given. MySQL would read "12-B" or "012" as 12. */
    public static function numbers(array $ids): string
    {
        return implode(', ', [0, ...array_values(preg_grep('/^[1-9]\d{0,9}$/D', $ids))]);
    }

    public static function messages(): Messages
    {
        $translator = \Context::getContext()->getTranslator();
        return new Messages(static fn (string $text): string => $translator->trans($text, [], 'Modules.Alsobought.Admin'));
    }
}
