<?php

namespace Alsobought\WooCommerce\Shoppers;

use Alsobought\Guest;
use Alsobought\WooCommerce\Service;
use Alsobought\WooCommerce\Settings;

defined('ABSPATH') || exit;

/** Who is browsing. It comes from WordPress's login or the guest cookie, and never from a parameter. */
final class Shopper
{
    /** As an order's visitor, this puts it in neither group of an experiment. */
    public const ANONYMOUS = 'anonymous';

    /** The guest who logged in or ordered during this request. */
    private static ?string $formerGuest = null;

    public static function register(): void
    {
        // Unlike wp_login, this also fires when a new account is logged in at checkout.
        add_action('set_logged_in_cookie', static function ($cookie, $expire, $expiration, $userId): void {
            self::become((string) $userId);
            self::$formerGuest ??= self::ANONYMOUS;
        }, 10, 4);
        add_filter('wp_consent_api_registered_' . plugin_basename(\Alsobought\WooCommerce\PLUGIN_FILE), '__return_true');
    }

    /** A customer's number, a guest's hashed address, or null. Addresses never leave the shop. */
    public static function idOf(int $customerId, string $email): ?string
    {
        if ($customerId > 0) {
            return (string) $customerId;
        }
        // WordPress gives this one address to everybody whom it anonymises.
        return $email === 'deleted@site.invalid' ? null : Guest::fromEmail($email);
    }

    /** The shopper's id, if they have one already. */
    public static function current(): ?string
    {
        return is_user_logged_in() ? (string) get_current_user_id() : self::guest();
    }

    /** The id under which the shopper saw lists, which decides their group in an experiment. */
    public static function visitor(): ?string
    {
        return self::$formerGuest ?? self::current();
    }

    /** As current(), but gives a cookie to a guest who consents and takes it from one who does not. */
    public static function identify(): ?string
    {
        return self::current() ?? Guest::renew(self::consents());
    }

    /** Gives the guest's history to this user, and makes the next person at this browser a new guest. */
    public static function become(?string $userId): void
    {
        $guest = self::guest();
        if ($guest !== null && $userId !== null) {
            self::$formerGuest = $guest;
            Service::sync()->merge($guest, $userId);
        }
        Guest::forget();
    }

    private static function guest(): ?string
    {
        $id = Settings::isConnected() && self::consents() ? Guest::current() : null;
        return $id === null || Service::sync()->wasMerged($id) ? null : $id;
    }

    private static function consents(): bool
    {
        // This is the WP Consent API's cookie. Its wp_has_consent() says yes on a site with no banner.
        $choice = $_COOKIE[apply_filters('wp_consent_cookie_prefix', 'wp_consent') . '_marketing'] ?? null;
        $consents = $choice === 'allow' || ($choice === null && Settings::get('all_guests'));
        return (bool) apply_filters('alsobought_guest_consents', $consents);
    }
}
