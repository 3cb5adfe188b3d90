<?php

namespace Alsobought\WooCommerce;

defined('ABSPATH') || exit;

/** The shop's address, also on the command line, where a WP_HOME that is built from the request's host has none. */
final class Address
{
    /** The address at which staff last opened the shop, kept only where WP_HOME is set. */
    public const OPTION = 'alsobought_address';

    public static function note(): void
    {
        if (defined('WP_HOME') && !self::lacksHost() && current_user_can('manage_woocommerce')) {
            update_option(self::OPTION, get_option('home'), true);
        }
    }

    /** Unlike home_url(), it does not vary with the visitor's language. */
    public static function home(): string
    {
        return (string) (self::lacksHost() ? get_option(self::OPTION) ?: wp_load_alloptions()['home'] : get_option('home'));
    }

    /** Puts the host into a link that WordPress has made without one. */
    public static function complete(string $link): string
    {
        if (!self::lacksHost() || !preg_match('~^\w+://[^/]+~', self::home(), $origin)) {
            return $link;
        }
        return preg_replace('~^\w+:(//localhost(?=/)|//(?=/)|(?=/[^/]))~', $origin[0], $link);
    }

    private static function lacksHost(): bool
    {
        if (PHP_SAPI !== 'cli' || !defined('WP_HOME')) {
            return false;
        }
        // Many a wp-config.php fills in "localhost" for a missing host.
        $host = (string) parse_url(get_option('home'), PHP_URL_HOST);
        return $host === '' || ($host === 'localhost' && ($_SERVER['HTTP_HOST'] ?? '') === $host);
    }
}
