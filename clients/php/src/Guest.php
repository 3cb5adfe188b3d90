<?php

declare(strict_types=1);

namespace Alsobought;

/** User ids for shoppers who are not logged in. */
final class Guest
{
    public const COOKIE = 'alsobought_visitor';
    public const LIFETIME = 30 * 86400;

    /**
     * This browser's id, setting a cookie if it has none: call it before any output, and only with
     * the consent that your law asks for. Null for a crawler, or when it is too late for a cookie.
     */
    public static function id(): ?string
    {
        if (self::current() === null && !self::isBot() && !headers_sent()) {
            $_COOKIE[self::COOKIE] = time() . '.' . bin2hex(random_bytes(16));
            self::sendCookie($_COOKIE[self::COOKIE], time() + self::LIFETIME);
        }
        return self::current();
    }

    /** The id that this browser already has. Whatever the cookie holds, it cannot name a customer. */
    public static function current(): ?string
    {
        $cookie = $_COOKIE[self::COOKIE] ?? null;
        if (!is_string($cookie) || !preg_match('/^(\d{10})\.[0-9a-f]{32}$/D', $cookie, $match)) {
            return null;
        }
        // The time of issue is part of the id, so a copied cookie expires too. Clocks may differ a little.
        $age = time() - (int) $match[1];
        return $age > -300 && $age < self::LIFETIME ? 'visitor-' . self::digest($cookie) : null;
    }

    /** Makes the next person at this browser a new guest. */
    public static function forget(): void
    {
        if (isset($_COOKIE[self::COOKIE]) && !headers_sent()) {
            self::sendCookie('', 1);
        }
        unset($_COOKIE[self::COOKIE]);
    }

    /** Drops this browser's id, and gives it a new one if the shopper consents. */
    public static function renew(bool $consents): ?string
    {
        self::forget();
        return $consents ? self::id() : null;
    }

    /** The id that the service gives to an order or event with this `email`, or null if it is no address. */
    public static function fromEmail(string $email): ?string
    {
        if (strpos($email, '@') === false) {
            return null;
        }
        $email = trim($email);
        return 'guest-' . self::digest(function_exists('mb_strtolower') ? mb_strtolower($email, 'UTF-8') : strtolower($email));
    }

    public static function isBot(): bool
    {
        // Cubot makes phones.
        $crawlers = '/^$|(?<!cu)bot|crawl|spider|slurp|headless|lighthouse|preview|externalhit|google-|googleother|https?:/i';
        return (bool) preg_match($crawlers, $_SERVER['HTTP_USER_AGENT'] ?? '');
    }

    private static function digest(string $text): string
    {
        return substr(hash('sha256', $text), 0, 32);
    }

    private static function sendCookie(string $value, int $expires): void
    {
        setcookie(self::COOKIE, $value, [
            'expires' => $expires,
            'path' => '/',
            'secure' => !in_array($_SERVER['HTTPS'] ?? '', ['', 'off'], true),
            'httponly' => true,
            'samesite' => 'Lax',
        ]);
    }
}
