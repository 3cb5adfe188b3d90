<?php

namespace Alsobought\WooCommerce\Lists;

defined('ABSPATH') || exit;

/** The "add to cart" link in a list that the browser has fetched. */
final class CartLink
{
    private const MARK = 'alsobought-return';

    /** WooCommerce builds the link on the current address, which is that of our endpoint. */
    public static function onShoppersPage($url, $product)
    {
        if (!strpos($url, 'wc-ajax=')) {
            return $url;
        }
        // The page's address may hold the quantity of an earlier addition.
        $arguments = ['add-to-cart' => $product->get_id(), 'quantity' => false, self::MARK => 1];
        return add_query_arg($arguments, wp_get_referer() ?: $product->get_permalink());
    }

    /** Takes the link out of the browser's history, where Back or a reload would add the product again. */
    public static function redirect($url)
    {
        $goesElsewhere = $url || get_option('woocommerce_cart_redirect_after_add') === 'yes';
        return $goesElsewhere || !isset($_GET[self::MARK]) ? $url : remove_query_arg(['add-to-cart', self::MARK]);
    }
}
