<?php

namespace Alsobought\WooCommerce;

use Alsobought\Guest;

/** WooCommerce's values in the service's terms. These rules need no WordPress. */
final class Records
{
    /** A customer's number, a guest's hashed address, or null. Addresses never leave the shop. */
    public static function userId(int $customerId, string $email): ?string
    {
        if ($customerId > 0) {
            return (string) $customerId;
        }
        // WordPress gives this one address to everybody whom it anonymises.
        return $email === 'deleted@site.invalid' ? null : Guest::fromEmail($email);
    }

    /** What the buyer kept of an order line and what they paid for each, or null if nothing. */
    public static function line(int $productId, float $quantity, float $total, float $returned, float $refunded): ?array
    {
        $kept = $quantity - abs($returned);
        // A line whose product has been deleted names product 0.
        if ($productId === 0 || $kept <= 0) {
            return null;
        }
        $price = min($total / $quantity, ($total - abs($refunded)) / $kept);
        return ['product_id' => $productId, 'quantity' => $kept, 'price' => round(max(0.0, $price), 4)];
    }

    /** @param string[] $names From the top category down. */
    public static function categoryPath(array $names): string
    {
        // In a name such as "Age > 3" the sign would start a subcategory.
        return implode(' > ', array_map(static fn (string $name): string => str_replace('>', '›', self::text($name)), $names));
    }

    /** WordPress stores names as HTML. */
    public static function text(string $html): string
    {
        return html_entity_decode($html, ENT_QUOTES | ENT_HTML5, 'UTF-8');
    }
}
