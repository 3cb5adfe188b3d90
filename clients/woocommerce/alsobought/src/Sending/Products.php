<?php

namespace Alsobought\WooCommerce\Sending;

use Alsobought\Sync\Audience;
use Alsobought\WooCommerce\Address;

defined('ABSPATH') || exit;

/**
 * WooCommerce's products in the service's terms.
 *
 * Prices are read in the "edit" context, where no currency switcher converts them for whoever
 * happens to have started the request.
 */
final class Products
{
    private const MOST_LABELS = 200;
    private const MOST_ATTRIBUTES = 50;
    private const LONGEST_LABEL = 190;
    private const LONGEST_DESCRIPTION = 20000;

    public static function fields(\WC_Product $product): array
    {
        $fields = self::prices($product) + [
            'title' => self::text($product->get_name()),
            'sku' => $product->get_sku('edit'),
            'available' => self::isOffered($product),
        ];
        if ($product->is_type('variation')) {
            return $fields + ['parent_id' => $product->get_parent_id(), 'attributes' => self::choices($product)];
        }
        $id = $product->get_id();
        $created = $product->get_date_created();
        $description = strip_shortcodes($product->get_short_description() . "\n" . $product->get_description());
        $image = wp_get_attachment_image_url((int) $product->get_image_id(), 'woocommerce_thumbnail');
        return $fields + [
            'description' => mb_substr($description, 0, self::LONGEST_DESCRIPTION),
            'categories' => array_map([self::class, 'categoryPath'], self::terms($id, 'product_cat')),
            'tags' => self::names($id, 'product_tag'),
            'brand' => self::names($id, 'product_brand')[0] ?? null,
            'attributes' => self::attributes($product),
            'url' => Address::complete($product->get_permalink()),
            'image_url' => $image ? Address::complete($image) : null,
            // A scheduled product's date lies ahead.
            'created_at' => $created ? min(time(), $created->getTimestamp()) : null,
        ];
    }

    /** Whether a shopper can find it in the catalogue and buy it. */
    public static function isOffered(\WC_Product $product): bool
    {
        return $product->get_status() === 'publish'
            && !$product->get_post_password()
            && in_array($product->get_catalog_visibility(), ['visible', 'catalog'], true)
            && $product->is_in_stock()
            && is_numeric($product->get_price('edit'));
    }

    /** With its dates, a sale starts and ends in the service on time, however late WooCommerce's scheduler is. */
    private static function prices(\WC_Product $product): array
    {
        $price = $product->get_price('edit');
        // A product with no price of its own has that of its cheapest variation.
        if (!is_numeric($price) || $product->is_type('variable')) {
            return ['price' => null];
        }
        [$regular, $sale] = [(float) $product->get_regular_price('edit'), (float) $product->get_sale_price('edit')];
        // A bundle's plugin works out a price that is neither of the two.
        if ($sale <= 0 || $sale >= $regular || !in_array((float) $price, [$regular, $sale], true)) {
            return ['price' => max(0, (float) $price)];
        }
        [$start, $end] = [$product->get_date_on_sale_from('edit'), $product->get_date_on_sale_to('edit')];
        return !$start && !$end ? ['price' => (float) $price] : [
            'price' => $regular,
            'sale_price' => $sale,
            'sale_starts_at' => $start ? $start->getTimestamp() : null,
            // WooCommerce stores the sale's last second.
            'sale_ends_at' => $end ? $end->getTimestamp() + 1 : null,
        ];
    }

    /** Every value of each attribute, under the name that shoppers see, and whom the product is for. */
    private static function attributes(\WC_Product $product): array
    {
        $attributes = $bySlug = [];
        foreach (array_slice($product->get_attributes(), 0, self::MOST_ATTRIBUTES) as $attribute) {
            $values = $attribute->is_taxonomy()
                ? self::names($product->get_id(), $attribute->get_name())
                : array_map([self::class, 'label'], array_slice($attribute->get_options(), 0, self::MOST_LABELS));
            $attributes[self::attributeName($attribute->get_name(), $product)] = $values;
            $bySlug[self::slug($attribute->get_name())] = $values;
        }
        return Audience::addTo(array_filter($attributes), self::audienceInFeeds($product), $bySlug);
    }

    /** A variation's own values. Where it says "any", it inherits all of its parent's. */
    private static function choices(\WC_Product $variation): array
    {
        $choices = $bySlug = [];
        foreach (array_filter($variation->get_attributes(), 'strlen') as $name => $value) {
            $taxonomy = urldecode($name);
            $term = taxonomy_exists($taxonomy) ? get_term_by('slug', $value, $taxonomy) : null;
            $label = self::label($term->name ?? $value);
            $choices[self::attributeName($term ? $taxonomy : $name, $variation)] = $label;
            $bySlug[self::slug($taxonomy)] = $label;
        }
        $inFeeds = self::audienceInFeeds($variation);
        $parent = $inFeeds ? wc_get_product($variation->get_parent_id()) : null;
        foreach ($parent ? $parent->get_attributes() : [] as $attribute) {
            // A feed's value would hide the inherited one, which the shop's filters may name.
            unset($inFeeds[strtolower(self::attributeName($attribute->get_name(), $parent))]);
        }
        return Audience::addTo($choices, $inFeeds, $bySlug);
    }

    private static function audienceInFeeds(\WC_Product $product): array
    {
        return array_map(static fn ($values) => array_map([self::class, 'label'], $values), Feeds::audience($product));
    }

    private static function slug(string $attributeName): string
    {
        return preg_replace('/^pa_/', '', $attributeName);
    }

    /** In a filter, a colon ends the name. */
    private static function attributeName(string $name, \WC_Product $product): string
    {
        return trim(str_replace(':', ' ', self::label(wc_attribute_label($name, $product))));
    }

    private static function categoryPath(\WP_Term $category): string
    {
        $ids = array_reverse(get_ancestors($category->term_id, 'product_cat', 'taxonomy'));
        $names = [...array_map(static fn ($id) => get_term($id)->name ?? '', $ids), $category->name];
        // In a name such as "Age > 3" the sign would start a subcategory.
        return implode(' > ', str_replace('>', '›', array_map([self::class, 'text'], $names)));
    }

    private static function names(int $productId, string $taxonomy): array
    {
        return array_map([self::class, 'label'], array_column(self::terms($productId, $taxonomy), 'name'));
    }

    /** @return \WP_Term[] */
    private static function terms(int $productId, string $taxonomy): array
    {
        $terms = get_the_terms($productId, $taxonomy);
        return is_array($terms) ? array_slice($terms, 0, self::MOST_LABELS) : [];
    }

    private static function label(string $html): string
    {
        return mb_substr(self::text($html), 0, self::LONGEST_LABEL);
    }

    /** WordPress stores names as HTML. */
    private static function text(string $html): string
    {
        return html_entity_decode($html, ENT_QUOTES | ENT_HTML5, 'UTF-8');
    }
}
