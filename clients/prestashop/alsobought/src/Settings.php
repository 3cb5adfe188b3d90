<?php

namespace Alsobought\PrestaShop;

use Configuration;
use Context;

defined('_PS_VERSION_') || exit;

/** What the owner chose, kept in PrestaShop's configuration. */
final class Settings
{
    /** Each list's placement, and how many products it shows by default. With 0 it is off. */
    public const LENGTHS = ['together' => 4, 'similar' => 4, 'cart' => 4, 'home' => 4];

    private const DEFAULTS = self::LENGTHS + [
        'url' => '',
        'key' => '',
        'all_guests' => '',
        'consent_cookie' => '',
        'consent_text' => '',
        'statuses' => '{}',
        'last_run' => 0,
        'last_history_id' => '',
        'sales_seen_until' => '',
    ];

    public static function get(string $name): string
    {
        $value = Configuration::getGlobalValue(self::key($name));
        return (string) ($value === false ? self::DEFAULTS[$name] : $value);
    }

    /** @param array<string, int|string> $values */
    public static function save(array $values): void
    {
        foreach ($values as $name => $value) {
            Configuration::updateGlobalValue(self::key($name), (string) $value);
        }
    }

    public static function delete(): void
    {
        foreach (array_keys(self::DEFAULTS) as $name) {
            Configuration::deleteByName(self::key($name));
        }
    }

    public static function isConnected(): bool
    {
        return self::get('url') !== '';
    }

    /** A service holds one catalogue, so in a multistore it is the default shop's. */
    public static function shopId(): int
    {
        return (int) Configuration::getGlobalValue('PS_SHOP_DEFAULT');
    }

    /** One of PrestaShop's own settings for that shop, whichever shop the request is for. */
    public static function ofShop(string $key): int
    {
        return (int) Configuration::get($key, null, \Shop::getGroupFromShop(self::shopId()), self::shopId());
    }

    /** Whether this request is for a shop that shows our lists and reports its shoppers. */
    public static function isServed(): bool
    {
        return self::isConnected() && (int) Context::getContext()->shop->id === self::shopId();
    }

    private static function key(string $name): string
    {
        return 'ALSOBOUGHT_' . strtoupper($name);
    }
}
