<?php

namespace Alsobought\WooCommerce;

use Alsobought\ProductList;

/**
 * Puts the service's ranking into WooCommerce's related products and cross-sells.
 *
 * These lists name no shopper, so a page cache may keep them. When one is empty, WooCommerce's own stays.
 */
final class Placements
{
    /** Asked for beyond what is shown, since the service hears of a hidden product a little late. */
    private const SPARE = 4;
    private const MOST = 48;
    private const CROSS_SELLS = 4;
    private const RELATED_SELECTOR = '.related, [data-collection$="product-collection/related"]';
    private const CART_SELECTOR = '.cross-sells, [data-collection$="product-collection/cross-sells"], .wp-block-woocommerce-cart-cross-sells-block';

    /** @var array<string, ProductList> Blocks and templates ask several times a page. */
    private static array $fetched = [];
    private static bool $relatedRanked = false;
    private static bool $cartRanked = false;

    public static function register(): void
    {
        add_filter('woocommerce_related_products', [self::class, 'related'], 20, 3);
        add_filter('woocommerce_product_related_posts_shuffle', static fn ($shuffle) => self::$relatedRanked ? false : $shuffle, 20);
        // WooCommerce's own list has been shuffled once by then, so it loses nothing.
        add_filter('woocommerce_output_related_products_args', static fn ($args) => ['orderby' => 'none', 'order' => 'asc'] + (array) $args, 20);

        add_filter('woocommerce_cart_crosssell_ids', [self::class, 'crossSells'], 20, 2);
        add_filter('woocommerce_cross_sells_orderby', static fn ($by) => self::$cartRanked ? 'none' : $by, 20);
        add_filter('woocommerce_cross_sells_order', static fn ($order) => self::$cartRanked ? 'asc' : $order, 20);

        // After WooCommerce's filter at 10, which replaces the whole query.
        add_filter('query_loop_block_query_vars', [self::class, 'collection'], 20, 2);
    }

    public static function related($ids, $productId, $args = [])
    {
        $limit = (int) ($args['limit'] ?? 0);
        $ranked = [];
        // REST, webhooks and cache cleaning ask too, and so does the block, for 100.
        if (self::isPageOf((int) $productId) && $limit > 0 && $limit <= self::MOST) {
            $ranked = self::similar((int) $productId, $limit, $args['excluded_ids'] ?? []);
        }
        self::$relatedRanked = (bool) $ranked;
        return $ranked ?: $ids;
    }

    public static function crossSells($ids, $cart)
    {
        $ranked = self::showsCrossSells() ? self::forCart($cart, (array) $ids, self::CROSS_SELLS) : [];
        self::$cartRanked = (bool) $ranked;
        return $ranked ?: $ids;
    }

    /** The Related Products and Cross-Sells collections of the Product Collection block. */
    public static function collection($query, $block)
    {
        $name = $block->context['collection'] ?? '';
        $settings = $block->context['query'] ?? [];
        $limit = min(self::MOST, max(1, (int) ($query['posts_per_page'] ?? 0)));
        $ranked = [];
        if ($name === 'woocommerce/product-collection/related') {
            $productId = (int) (($settings['productReference'] ?? 0) ?: (is_product() ? get_queried_object_id() : 0));
            $ranked = $productId ? self::similar($productId, $limit, []) : [];
        } elseif ($name === 'woocommerce/product-collection/cross-sells' && empty($settings['productReference']) && is_cart() && WC()->cart) {
            $ranked = self::forCart(WC()->cart, array_diff($query['post__in'] ?? [], [-1]), $limit);
        }
        return $ranked ? ['post__in' => $ranked, 'orderby' => 'post__in'] + $query : $query;
    }

    /** A list from the service, with room for products that turn out to be hidden. */
    public static function fetch(array $request, int $limit): ProductList
    {
        $request = apply_filters('alsobought_list', $request + ['k' => $limit + self::SPARE]);
        return self::$fetched[serialize($request)] ??= Service::forPages()->lists([$request])[0];
    }

    /** @return int[] The first of these products that a shopper can see and buy. */
    public static function showable(array $ids, int $limit): array
    {
        $ids = array_unique(array_map('intval', $ids));
        _prime_post_caches($ids);
        $shown = [];
        foreach ($ids as $id) {
            $product = count($shown) < $limit && self::isPublic($id) ? wc_get_product($id) : null;
            if ($product && $product->is_visible() && $product->is_in_stock()) {
                $shown[] = $id;
            }
        }
        return $shown;
    }

    public static function isPublic(int $id): bool
    {
        return $id > 0 && get_post_type($id) === 'product' && get_post_status($id) === 'publish';
    }

    private static function similar(int $productId, int $limit, array $excluded): array
    {
        $exclude = array_values(array_diff($excluded, [0, $productId]));
        $list = self::fetch(['list' => 'similar', 'product_id' => $productId, 'exclude' => $exclude, 'placement' => 'related'], $limit);
        Tracking::watch(self::RELATED_SELECTOR, $list);
        return self::showable($list->ids(), $limit);
    }

    /** The shop's hand-picked cross-sells stay, and stay first. */
    private static function forCart(\WC_Cart $cart, array $picked, int $limit): array
    {
        $inCart = array_values(array_unique(array_column($cart->get_cart(), 'product_id')));
        $picked = array_values($picked);
        if (!$inCart || count($picked) >= $limit) {
            return [];
        }
        $list = self::fetch(['list' => 'bought-together', 'product_id' => $inCart, 'exclude' => $picked, 'placement' => 'cart'], $limit);
        Tracking::watch(self::CART_SELECTOR, $list);
        $ranked = self::showable($list->ids(), $limit - count($picked));
        return $ranked ? array_merge($picked, $ranked) : [];
    }

    private static function isPageOf(int $productId): bool
    {
        return did_action('wp') && is_product() && get_queried_object_id() === $productId;
    }

    /** WooCommerce works out cross-sells for every answer about the cart, shown or not. */
    private static function showsCrossSells(): bool
    {
        if (!did_action('wp') && !WC()->is_rest_api_request()) {
            return false;
        }
        $page = wc_get_page_id('cart');
        if (!has_block('woocommerce/cart', $page)) {
            return did_action('wp') && is_cart();
        }
        // The older cross-sells block draws from the Store API, at first and after each change to the cart.
        return has_block('woocommerce/cart-cross-sells-block', $page)
            && (did_action('wp') ? is_cart() : strtok((string) wp_get_raw_referer(), '#') === wc_get_cart_url());
    }
}
