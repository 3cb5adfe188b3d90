<?php

namespace Alsobought\WooCommerce\Lists;

use Alsobought\WooCommerce\Settings;
use Alsobought\WooCommerce\Shoppers\Tracking;

defined('ABSPATH') || exit;

/** Fills the cart's cross-sells with what goes with the cart. The ones picked by hand stay first. */
final class CrossSells
{
    /** How many WooCommerce shows in the classic cart, and in the older block. */
    private const CLASSIC_LENGTH = 2;
    private const BLOCK_LENGTH = 3;
    /** For a theme that shows however many there are. */
    private const OPEN_LENGTH = 4;
    private const SELECTOR = '.cross-sells, [data-collection$="product-collection/cross-sells"], '
        . '.wp-block-woocommerce-cart-cross-sells-block';

    private static ?Shown $list = null;

    public static function register(): void
    {
        if (!Settings::get('cart')) {
            return;
        }
        add_filter('woocommerce_cart_crosssell_ids', [self::class, 'classic'], 20, 2);
        add_filter('woocommerce_cross_sells_orderby', static fn ($by) => empty(self::$list->ids) ? $by : 'none', 20);
        add_filter('woocommerce_cross_sells_order', static fn ($order) => empty(self::$list->ids) ? $order : 'asc', 20);
        add_filter('woocommerce_cross_sells_total', static fn ($total) => Settings::get('cart_length') ?: $total, 20);
        Collection::filter('cross-sells', [self::class, 'collection']);
        // The older block redraws from the Store API after each change to the cart, so the script finds the list there.
        woocommerce_store_api_register_endpoint_data([
            'endpoint' => 'cart',
            'namespace' => 'alsobought',
            'data_callback' => static fn () => self::$list ? ['selector' => self::SELECTOR] + self::$list->forScript() : [],
        ]);
    }

    public static function classic($ids, $cart)
    {
        return (self::areShown() ? self::ranked($cart, (array) $ids, self::length(count((array) $ids))) : []) ?: $ids;
    }

    public static function collection(array $query, array $settings): array
    {
        if (!empty($settings['productReference']) || !is_cart() || !WC()->cart) {
            return $query;
        }
        $length = Collection::length($query, 'cart');
        return Collection::showing($query, self::ranked(WC()->cart, $query['post__in'] ?? [], $length), $length);
    }

    /** @return int[] */
    public static function productsIn(\WC_Cart $cart): array
    {
        return array_values(array_unique(array_column($cart->get_cart(), 'product_id')));
    }

    /** A product that is asked for and not shown would count as served, and spoil a comparison. */
    private static function length(int $picked): int
    {
        $page = wc_get_page_id('cart');
        if (has_block('woocommerce/cart', $page)) {
            $hasColumns = preg_match('/cross-sells-products-block \{[^}]*"columns":(\d+)/', get_post_field('post_content', $page), $columns);
            return min($hasColumns ? (int) $columns[1] : self::BLOCK_LENGTH, Settings::get('cart_length') ?: PHP_INT_MAX);
        }
        $length = (int) apply_filters('woocommerce_cross_sells_total', self::CLASSIC_LENGTH);
        return $length > 0 ? $length : max($picked, self::OPEN_LENGTH);
    }

    /** @return int[] None if WooCommerce's own are to stay. */
    private static function ranked(\WC_Cart $cart, array $picked, int $length): array
    {
        $picked = Shown::showable($picked, $length);
        // In a comparison, the ones picked by hand are WooCommerce's side of it.
        $first = Settings::get('interleave') ? [] : $picked;
        if (count($first) === $length) {
            return [];
        }
        self::$list = Shown::fetch(
            ['list' => 'bought-together', 'product_id' => self::productsIn($cart), 'exclude' => $first, 'placement' => 'cart'],
            $length - count($first),
            static fn (): array => $picked
        );
        Tracking::watch(self::SELECTOR, self::$list);
        return self::$list->ids ? [...$first, ...self::$list->ids] : [];
    }

    /** WooCommerce works out cross-sells for every answer about the cart, shown or not. */
    private static function areShown(): bool
    {
        if (!did_action('wp') && !WC()->is_rest_api_request()) {
            return false;
        }
        $page = wc_get_page_id('cart');
        if (!has_block('woocommerce/cart', $page)) {
            return did_action('wp') && is_cart();
        }
        return has_block('woocommerce/cart-cross-sells-block', $page)
            && (did_action('wp') ? is_cart() : strtok((string) wp_get_raw_referer(), '#') === wc_get_cart_url());
    }
}
