<?php

namespace Alsobought\WooCommerce;

defined('ABSPATH') || exit;

/** The saved settings. */
final class Settings
{
    public const OPTION = 'alsobought_settings';
    public const LONGEST_LIST = 24;

    /** Each place has a switch, and a length where 0 leaves it to the theme. */
    private const DEFAULTS = [
        'url' => '',
        'key' => '',
        'all_guests' => false,
        'interleave' => false,
        'related' => true,
        'related_length' => 0,
        'product' => true,
        'product_length' => 0,
        'cart' => true,
        'cart_length' => 0,
        'statuses' => [],
    ];

    public static function all(): array
    {
        return get_option(self::OPTION, []) + self::DEFAULTS;
    }

    /** @return string|int|bool */
    public static function get(string $name)
    {
        return self::all()[$name];
    }

    public static function save(array $changes): void
    {
        update_option(self::OPTION, $changes + self::all(), true);
    }

    public static function isConnected(): bool
    {
        return self::get('url') !== '';
    }
}
