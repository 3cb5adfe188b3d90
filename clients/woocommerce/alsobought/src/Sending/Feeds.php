<?php

namespace Alsobought\WooCommerce\Sending;

defined('ABSPATH') || exit;

/** What a shop has told its plugins for product feeds. */
final class Feeds
{
    /** Each plugin's meta keys for the gender and the age group. */
    private const KEYS = [
        // Google for WooCommerce
        ['_wc_gla_gender', '_wc_gla_ageGroup'],
        // Facebook for WooCommerce
        ['fb_gender', 'fb_age_group'],
        ['_wc_facebook_enhanced_catalog_attributes_gender', '_wc_facebook_enhanced_catalog_attributes_age_group'],
        // CTX Feed
        ['woo_feed_gender', 'woo_feed_age_group'],
        // Product Feed Elite
        ['_woosea_gender', '_woosea_age_group'],
        // Google Product Feed keeps all its fields in one array.
        ['_woocommerce_gpf_data', '_woocommerce_gpf_data'],
    ];

    /** @return array<string, string[]> Those of `gender` and `age_group` that a plugin knows, from the first that does. */
    public static function audience(\WC_Product $product): array
    {
        // Google for WooCommerce has these fields only on a variable product's variations.
        $ids = [$product->get_id(), ...($product->is_type('variable') ? $product->get_children() : [])];
        update_meta_cache('post', $ids);
        $audience = [];
        foreach (self::KEYS as [$gender, $ageGroup]) {
            $audience += array_filter([
                'gender' => self::values($ids, $gender, 'gender'),
                'age_group' => self::values($ids, $ageGroup, 'age_group'),
            ]);
        }
        return $audience;
    }

    private static function values(array $ids, string $key, string $field): array
    {
        $values = [];
        foreach ($ids as $id) {
            // CTX Feed gives a variation's keys a suffix.
            $meta = get_post_meta($id, $key, true) ?: get_post_meta($id, "{$key}_var", true);
            $text = is_array($meta) ? $meta[$field] ?? null : $meta;
            if (is_string($text)) {
                // Facebook for WooCommerce joins the values that it copies from an attribute with bars.
                array_push($values, ...explode('|', $text));
            }
        }
        return array_filter(array_map('trim', $values));
    }
}
