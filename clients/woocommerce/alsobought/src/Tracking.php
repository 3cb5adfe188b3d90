<?php

namespace Alsobought\WooCommerce;

use Alsobought\Guest;
use Alsobought\ProductList;

/** Counts views and clicks. The browser reports them, because a cached page runs no PHP. */
final class Tracking
{
    /** @var array<array> The lists on this page. */
    private static array $lists = [];
    private static bool $scriptNeeded = false;

    public static function register(): void
    {
        add_action('wc_ajax_alsobought_view', [self::class, 'receiveView']);
        add_action('wp_footer', [self::class, 'addScript']);
        add_action('woocommerce_add_to_cart', static fn ($key, $productId) => self::record('cart', Shopper::current(), (int) $productId), 10, 2);
    }

    /** What the script needs to tell a click on this list from any other link. */
    public static function describe(ProductList $list): array
    {
        $ids = array_map('intval', $list->ids());
        _prime_post_caches($ids);
        $products = array_map(static fn (int $id): array => ['id' => $id, 'url' => get_permalink($id)], array_filter($ids, [Placements::class, 'isPublic']));
        return ['id' => $list->recommendationId, 'products' => array_values($products)];
    }

    public static function watch(string $selector, ProductList $list): void
    {
        self::$lists[$selector] = ['selector' => $selector] + self::describe($list);
        self::needScript();
    }

    public static function needScript(): void
    {
        self::$scriptNeeded = true;
    }

    public static function addScript(): void
    {
        if (!self::$scriptNeeded && !is_product()) {
            return;
        }
        // The same for every shopper, so the page can be cached.
        $page = [
            'endpoint' => \WC_AJAX::get_endpoint('%%endpoint%%'),
            'product' => is_product() ? get_queried_object_id() : null,
            'lists' => array_values(self::$lists),
        ];
        wp_enqueue_script('alsobought', plugins_url('assets/shop.js', PLUGIN_FILE), [], VERSION, ['in_footer' => true, 'strategy' => 'defer']);
        wp_add_inline_script('alsobought', 'window.alsobought = ' . wp_json_encode($page, JSON_HEX_TAG) . ';', 'before');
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
        if (!Placements::isPublic($productId)) {
            wp_send_json_error(null, 404);
        }
        $listId = ProductList::validId($_POST['list'] ?? null);
        // Without consent a click still counts, under an id that is used once and kept by no browser.
        $userId = Shopper::identify() ?? ($listId === null ? null : 'click-' . bin2hex(random_bytes(16)));
        self::record('view', $userId, $productId, $listId);
        wp_send_json_success();
    }

    private static function record(string $type, ?string $userId, int $productId, ?string $listId = null): void
    {
        if ($userId !== null && !Guest::isBot()) {
            Service::forPages()->event([
                'type' => $type,
                'user_id' => $userId,
                'product_id' => $productId,
                'recommendation_id' => $listId,
                // It may wait in the queue.
                'timestamp' => time(),
            ]);
        }
    }
}
