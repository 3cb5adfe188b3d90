<?php

namespace Alsobought\WooCommerce\Lists;

use Alsobought\Guest;
use Alsobought\WooCommerce\Settings;
use Alsobought\WooCommerce\Shoppers\Shopper;
use Alsobought\WooCommerce\Shoppers\Tracking;

use const Alsobought\WooCommerce\PLUGIN_FILE;
use const Alsobought\WooCommerce\VERSION;

defined('ABSPATH') || exit;

/**
 * The editor's block, and the shortcode.
 *
 * The page holds only what everybody may see, so that a cache can keep it. The browser then asks
 * for the shopper's own list.
 */
final class Block
{
    private const MOST_COLUMNS = 6;
    /** What each choice asks of the service. The choice's name is its placement in reports. */
    private const REQUESTS = [
        'for-you' => ['list' => 'recommendations'],
        'buy-again' => ['list' => 'buy-again'],
        'recently-viewed' => ['list' => 'recently-viewed'],
        'popular' => ['list' => 'popular'],
        'new' => ['list' => 'popular', 'by' => 'newest'],
    ];
    private const PERSONAL = ['for-you', 'buy-again', 'recently-viewed'];
    /** How WooCommerce sorts a list that can stand in during an outage. */
    private const STAND_INS = ['for-you' => 'popularity', 'popular' => 'popularity', 'new' => 'date'];

    public static function register(): void
    {
        $needs = ['wp-blocks', 'wp-block-editor', 'wp-components', 'wp-element', 'wp-server-side-render'];
        wp_register_script('alsobought-editor', plugins_url('block/editor.js', PLUGIN_FILE), $needs, VERSION, true);
        register_block_type(dirname(PLUGIN_FILE) . '/block', ['render_callback' => [self::class, 'render']]);
        add_action('enqueue_block_editor_assets', [self::class, 'addEditorTexts']);
        add_shortcode('alsobought_for_you', static fn ($given): string => self::html(
            shortcode_atts(['limit' => 4, 'columns' => 4, 'title' => self::titles()['for-you']], $given)
                + ['list' => 'for-you'],
            ['class' => 'alsobought-for-you']
        ));
        add_action('wc_ajax_alsobought_personal', [self::class, 'answer']);
        add_filter('woocommerce_add_to_cart_redirect', [CartLink::class, 'redirect'], 100);
    }

    /** @return array<string, string> */
    public static function titles(): array
    {
        return [
            'for-you' => __('For you', 'alsobought'),
            'bought-together' => __('Goes well with this', 'alsobought'),
            'buy-again' => __('Buy again', 'alsobought'),
            'recently-viewed' => __('Recently viewed', 'alsobought'),
            'popular' => __('Popular', 'alsobought'),
            'new' => __('New', 'alsobought'),
        ];
    }

    /** Translated here, so that the plugin has one catalogue of texts. */
    public static function addEditorTexts(): void
    {
        wp_localize_script('alsobought-editor', 'alsoboughtEditor', [
            'titles' => self::titles(),
            'choices' => array_replace(self::titles(), ['bought-together' => __('Bought together', 'alsobought')]),
            'list' => __('List', 'alsobought'),
            'title' => __('Heading', 'alsobought'),
            'limit' => __('Products', 'alsobought'),
            'columns' => __('Columns', 'alsobought'),
            'notes' => array_fill_keys(self::PERSONAL, __('These are samples. Each shopper sees their own products.', 'alsobought'))
                + ['bought-together' => __('These are samples. The list shows on a product\'s page or in the cart.', 'alsobought')],
        ]);
    }

    public static function render(array $attributes): string
    {
        $attributes += ['title' => self::titles()[$attributes['list']]];
        $wrapper = \WP_Block_Supports::get_instance()->apply_block_supports();
        if (wp_is_serving_rest_request() && current_user_can('edit_posts')) {
            // The editor has no shopper and no product, so those lists get samples.
            $choice = isset(self::STAND_INS[$attributes['list']]) ? $attributes['list'] : 'popular';
            $sample = self::forEverybody($choice, self::limit($attributes));
            return Section::html($sample, $attributes['title'], self::columns($attributes), []);
        }
        return self::html($attributes, $wrapper);
    }

    /** The shopper's own list, for the script. With no products, what is in the page stays. */
    public static function answer(): void
    {
        Tracking::requireOwnScript();
        $choice = $_POST['list'] ?? null;
        $userId = Settings::isConnected() && !Guest::isBot() ? Shopper::current() : null;
        if ($userId === null || !in_array($choice, self::PERSONAL, true)) {
            wp_send_json(['html' => '']);
        }
        $onPage = array_filter([absint($_POST['product_id'] ?? 0)]);
        $list = self::fetch($choice, self::limit($_POST), ['user_id' => $userId, 'exclude' => $onPage]);
        if (wp_is_block_theme()) {
            // WordPress brings a block's button to life only as the page loads, so these must be plain links.
            add_filter('woocommerce_product_supports', static fn ($has, $feature) => $has && $feature !== 'ajax_add_to_cart', 10, 2);
        }
        add_filter('woocommerce_product_add_to_cart_url', [CartLink::class, 'onShoppersPage'], 10, 2);
        wp_send_json(['html' => Grid::html($list->ids, self::columns($_POST))] + $list->forScript());
    }

    private static function html(array $attributes, array $wrapper): string
    {
        if (!Settings::isConnected()) {
            return '';
        }
        $choice = $attributes['list'];
        $limit = self::limit($attributes);
        $columns = self::columns($attributes);
        $list = $choice === 'bought-together' ? BoughtTogether::fetch($limit, $choice) : self::forEverybody($choice, $limit);
        if (in_array($choice, self::PERSONAL, true)) {
            $wrapper += ['data-personal' => $choice, 'data-limit' => $limit, 'data-columns' => $columns];
            if (!$list->ids) {
                // WordPress loads a block's styles only on pages where it has drawn one.
                Grid::html(self::standIn('date', 1)->ids, $columns);
            }
        }
        return Section::html($list, (string) $attributes['title'], $columns, $wrapper);
    }

    private static function forEverybody(string $choice, int $limit): Shown
    {
        if (!isset(self::STAND_INS[$choice])) {
            return new Shown();
        }
        $list = self::fetch($choice, $limit, ['exclude' => is_product() ? [get_queried_object_id()] : []]);
        return $list->ids ? $list : self::standIn(self::STAND_INS[$choice], $limit);
    }

    private static function fetch(string $choice, int $limit, array $parameters): Shown
    {
        return Shown::fetch(self::REQUESTS[$choice] + ['placement' => $choice] + $parameters, $limit);
    }

    /** WooCommerce's own best sellers or latest products. */
    private static function standIn(string $order, int $limit): Shown
    {
        $sorting = $order === 'popularity' ? ['meta_key' => 'total_sales', 'orderby' => 'meta_value_num'] : [];
        $ids = get_posts($sorting + ['post_type' => 'product', 'numberposts' => 2 * $limit + 8, 'fields' => 'ids']);
        return new Shown(Shown::showable($ids, $limit));
    }

    private static function limit(array $given): int
    {
        return min(Settings::LONGEST_LIST, max(1, (int) ($given['limit'] ?? 4)));
    }

    private static function columns(array $given): int
    {
        return min(self::MOST_COLUMNS, max(1, (int) ($given['columns'] ?? 4)));
    }
}
