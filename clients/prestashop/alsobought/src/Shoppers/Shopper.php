<?php

namespace Alsobought\PrestaShop\Shoppers;

use Alsobought\Guest;
use Alsobought\PrestaShop\Service;
use Alsobought\PrestaShop\Settings;
use Context;

defined('_PS_VERSION_') || exit;

/** Who is browsing. It comes from PrestaShop's login or the guest cookie, and never from a parameter. */
final class Shopper
{
    /** A guest gets a new number with each order, so they go by a hash of their address, which never leaves the shop. */
    public static function idOf(int $customerId, bool $isGuest, string $email): ?string
    {
        return $isGuest ? Guest::fromEmail($email) : (string) $customerId;
    }

    public static function customer(): ?string
    {
        $customer = Context::getContext()->customer;
        return $customer && $customer->isLogged() ? (string) $customer->id : null;
    }

    /** The shopper's id, if they have one already. */
    public static function current(): ?string
    {
        return self::customer() ?? self::guest();
    }

    /** As current(), but gives a cookie to a guest who consents and takes it from one who does not. */
    public static function identify(): ?string
    {
        return self::current() ?? Guest::renew(self::consents());
    }

    /** Gives the guest's history to this customer, and makes the next person at this browser a new guest. */
    public static function become(\Customer $customer): void
    {
        // An employee who enters an order is not its customer.
        if ((int) Context::getContext()->cookie->id_customer !== (int) $customer->id) {
            return;
        }
        $guest = self::guest();
        $userId = self::idOf((int) $customer->id, (bool) $customer->is_guest, $customer->email);
        if ($guest !== null && $userId !== null) {
            Service::sync()->merge($guest, $userId);
        }
        Guest::forget();
    }

    /** Whether the settings let any guest be recognised. */
    public static function mayKnowGuests(): bool
    {
        return Settings::get('all_guests') || Settings::get('consent_cookie') !== '';
    }

    private static function guest(): ?string
    {
        $id = Settings::isServed() && self::consents() ? Guest::current() : null;
        return $id === null || Service::sync()->wasMerged($id) ? null : $id;
    }

    /** PrestaShop has no common way to ask, so the owner names their banner's cookie. A refusal there always counts. */
    private static function consents(): bool
    {
        // PHP changes the dots and spaces in a cookie's name.
        $choice = $_COOKIE[strtr(Settings::get('consent_cookie'), '. ', '__')] ?? null;
        if (!is_string($choice)) {
            return (bool) Settings::get('all_guests');
        }
        $text = Settings::get('consent_text');
        return $text !== '' && strpos($choice, $text) !== false;
    }
}
