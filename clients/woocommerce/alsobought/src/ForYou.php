<?php

namespace Alsobought\WooCommerce;

use Alsobought\Guest;

/** `[alsobought_for_you]`: an empty box in the page, which each browser fills with its own list. */
final class ForYou
{
    private const MOST = 24;

    public static function register(): void
    {
        add_action('wc_ajax_alsobought_for_you', [self::class, 'answer']);
    }

    public static function placeholder($attributes): string
    {
        if (!Service::isConfigured()) {
            return '';
        }
        Tracking::needScript();
        $given = shortcode_atts(['limit' => 4, 'columns' => 4, 'title' => __('For you', 'alsobought')], $attributes);
        return sprintf(
            '<section class="alsobought-for-you" data-limit="%d" data-columns="%d" hidden>%s</section>',
            $given['limit'],
            $given['columns'],
            $given['title'] === '' ? '' : '<h2>' . esc_html($given['title']) . '</h2>'
        );
    }

    public static function answer(): void
    {
        Tracking::requireOwnScript();
        if (Guest::isBot()) {
            wp_send_json(['html' => '']);
        }
        $limit = self::number('limit', self::MOST);
        $list = Placements::fetch(['list' => 'recommendations', 'user_id' => Shopper::current(), 'placement' => 'for-you'], $limit);
        $ids = Placements::showable($list->ids(), $limit);
        // An "add to cart" link is built on the current address, which here is this endpoint.
        add_filter('woocommerce_product_add_to_cart_url', static fn ($url) => remove_query_arg('wc-ajax', $url));
        $products = new \WC_Shortcode_Products([
            'ids' => implode(',', $ids),
            'orderby' => 'post__in',
            'columns' => self::number('columns', 6),
            'cache' => false,
        ]);
        wp_send_json(['html' => $ids ? $products->get_content() : ''] + Tracking::describe($list));
    }

    private static function number(string $name, int $most): int
    {
        return min($most, max(1, (int) filter_var($_POST[$name] ?? 4, FILTER_VALIDATE_INT)));
    }
}
