<?php

namespace Alsobought\WooCommerce;

use Alsobought\Guest;

/** Who is browsing. It comes from WordPress's login or the guest cookie, and never from a parameter. */
final class Shopper
{
    private const RETIRED = 'alsobought_retired_';

    public static function register(): void
    {
        // Unlike wp_login, this also fires when a new account is logged in at checkout.
        add_action('set_logged_in_cookie', static fn ($cookie, $expire, $expiration, $userId) => self::become((string) $userId), 10, 4);
        add_action('woocommerce_checkout_order_created', [self::class, 'ordered']);
        add_action('woocommerce_store_api_checkout_order_processed', [self::class, 'ordered']);
    }

    /** The shopper's id, if they have one already. */
    public static function current(): ?string
    {
        return is_user_logged_in() ? (string) get_current_user_id() : self::guest();
    }

    /** As current(), but gives a cookie to a guest who consents and takes it from one who does not. */
    public static function identify(): ?string
    {
        $id = self::current();
        if ($id === null) {
            Guest::forget();
            return self::consents() ? Guest::id() : null;
        }
        return $id;
    }

    /** Joins a guest's clicks to their order, which is what lets a list earn its revenue. */
    public static function ordered(\WC_Order $order): void
    {
        self::become(Records::userId($order->get_customer_id(), $order->get_billing_email()));
    }

    public static function purgeRetired(): void
    {
        global $wpdb;
        $wpdb->query($wpdb->prepare(
            "DELETE FROM $wpdb->options WHERE option_name LIKE %s AND option_value < %s",
            $wpdb->esc_like(self::RETIRED) . '%',
            time() - Guest::LIFETIME - DAY_IN_SECONDS
        ));
    }

    private static function become(?string $userId): void
    {
        $guest = self::guest();
        if ($guest !== null && $userId !== null) {
            // Once merged, the guest id means the customer. A kept copy of the cookie must not: its
            // holder may have shared the computer, or typed somebody else's address at checkout.
            add_option(self::RETIRED . $guest, time(), '', false);
            Queue::add('merge', [[$guest, $userId]]);
        }
        Guest::forget();
    }

    private static function guest(): ?string
    {
        $id = self::consents() ? Guest::current() : null;
        return $id === null || get_option(self::RETIRED . $id) ? null : $id;
    }

    private static function consents(): bool
    {
        // The WP Consent API's cookie. Its wp_has_consent() says yes on a site with no banner.
        $choice = $_COOKIE['wp_consent_marketing'] ?? null;
        $consents = $choice === 'allow' || ($choice === null && Service::settings()['all_guests']);
        return (bool) apply_filters('alsobought_guest_consents', $consents);
    }
}
