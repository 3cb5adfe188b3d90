<?php

namespace Alsobought\WooCommerce\Shoppers;

use Alsobought\ProductList;
use Alsobought\WooCommerce\Lists\CrossSells;
use Alsobought\WooCommerce\Lists\Shown;
use Alsobought\WooCommerce\Script;
use Alsobought\WooCommerce\Service;

defined('ABSPATH') || exit;

/** Counts views and clicks. The browser reports them, because a cached page runs no PHP. */
final class Tracking
{
    /** @var array<string, array> The lists on this page. */
    private static array $lists = [];

    public static function register(): void
    {
        add_action('wc_ajax_alsobought_view', [self::class, 'receiveView']);
        add_action('wp_footer', [self::class, 'addScript']);
        add_action('woocommerce_add_to_cart', static function ($cartKey, $productId): void {
            Service::sync()->track('cart', Shopper::current(), (int) $productId);
        }, 10, 2);
    }

    /** Has the script count clicks on this list's products, within the elements that match the selector. */
    public static function watch(string $selector, Shown $list): void
    {
        self::$lists[$selector] = ['selector' => $selector] + $list->forScript();
    }

    public static function addScript(): void
    {
        $product = is_product() ? wc_get_product(get_queried_object_id()) : null;
        $buyable = self::buyable($product ?: null);
        if (!self::$lists && !$buyable) {
            return;
        }
        // This names no shopper, so the page can be cached.
        $page = wp_json_encode([
            'endpoint' => \WC_AJAX::get_endpoint('%%endpoint%%'),
            'product' => $product ? $product->get_id() : null,
            'url' => $product ? $product->get_permalink() : null,
            'buyable' => $buyable,
            'lists' => array_values(self::$lists),
        ], JSON_HEX_TAG);
        Script::enqueue('alsobought', 'assets/shop.js');
        wp_add_inline_script('alsobought', "window.alsobought = $page;", 'before');
    }

    /** A cached page cannot hold a nonce. No other site can make a browser send this header. */
    public static function requireOwnScript(): void
    {
        if (($_SERVER['REQUEST_METHOD'] ?? '') !== 'POST' || empty($_SERVER['HTTP_X_ALSOBOUGHT'])) {
            wp_send_json_error(null, 403);
        }
    }

    public static function receiveView(): void
    {
        self::requireOwnScript();
        $productId = (int) filter_var($_POST['product_id'] ?? 0, FILTER_VALIDATE_INT);
        if ($productId < 1 || get_post_type($productId) !== 'product' || get_post_status($productId) !== 'publish') {
            wp_send_json_error(null, 404);
        }
        Service::sync()->track('view', Shopper::identify(), $productId, ProductList::validId($_POST['list'] ?? null));
        wp_send_json_success();
    }

    /** @return int[] What a button on this page can buy. WooCommerce keeps the cart and the checkout out of page caches. */
    private static function buyable(?\WC_Product $product): array
    {
        if ($product) {
            return [$product->get_id(), ...array_values($product->is_type('grouped') ? $product->get_children() : [])];
        }
        return (is_cart() || is_checkout()) && WC()->cart ? CrossSells::productsIn(WC()->cart) : [];
    }
}
