<?php

namespace Alsobought\WooCommerce\Shoppers;

use Alsobought\ProductList;

defined('ABSPATH') || exit;

/**
 * Carries a list's id from the cart to the order line, so that it earns without our knowing who bought.
 *
 * WooCommerce adds to the cart by forms, links, AJAX and the Store API, and a cookie is all that
 * they have in common. The script sets one as the button is pressed, and that request removes it.
 * It does so again at checkout, for a product that reached the cart by some other way.
 */
final class Purchases
{
    public const LIST = '_alsobought_list';
    public const VISITOR = '_alsobought_visitor';

    private const COOKIE_PREFIX = 'alsobought_list_';

    public static function register(): void
    {
        // Before WooCommerce saves the cart. As data given with the item, the id would split one product's line in two.
        add_action('woocommerce_add_to_cart', [self::class, 'addedToCart'], 5, 2);
        add_action('woocommerce_checkout_create_order_line_item', [self::class, 'addedToOrder'], 10, 3);
        add_filter('woocommerce_hidden_order_itemmeta', static fn ($keys) => [...$keys, self::LIST]);
        add_action('woocommerce_checkout_order_created', [self::class, 'ordered']);
        add_action('woocommerce_store_api_checkout_order_processed', [self::class, 'ordered']);
    }

    public static function addedToCart($cartKey, $productId): void
    {
        $listId = self::takeList((int) $productId);
        if ($listId !== null && isset(WC()->cart->cart_contents[$cartKey])) {
            WC()->cart->cart_contents[$cartKey][self::LIST] = $listId;
        }
    }

    public static function addedToOrder($item, $cartKey, $cartItem): void
    {
        if (isset($cartItem[self::LIST])) {
            $item->update_meta_data(self::LIST, $cartItem[self::LIST]);
        }
    }

    public static function ordered(\WC_Order $order): void
    {
        foreach ($order->get_items() as $item) {
            if ($listId = self::takeList($item->get_product_id())) {
                $item->update_meta_data(self::LIST, $listId);
                $item->save_meta_data();
            }
        }
        $buyer = Shopper::idOf($order->get_customer_id(), $order->get_billing_email());
        $visitor = Shopper::visitor();
        if ($visitor !== null && $visitor !== $buyer) {
            $order->update_meta_data(self::VISITOR, $visitor);
            $order->save_meta_data();
        }
        Shopper::become($buyer);
    }

    private static function takeList(int $productId): ?string
    {
        $cookie = self::COOKIE_PREFIX . $productId;
        if (isset($_COOKIE[$cookie]) && !headers_sent()) {
            setcookie($cookie, '', 1, '/');
        }
        return ProductList::validId($_COOKIE[$cookie] ?? null);
    }
}
