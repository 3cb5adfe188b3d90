<?php

namespace Alsobought\PrestaShop\Sending;

use Alsobought\PrestaShop\Service;
use Alsobought\PrestaShop\Settings;
use Alsobought\Sync\Audience;
use Product;

defined('_PS_VERSION_') || exit;

/** PrestaShop's products in the service's terms. Combination 34 of product 12 is the variant "12-34". */
final class Products
{
    private const MOST_LABELS = 200;
    private const MOST_ATTRIBUTES = 50;
    private const LONGEST_LABEL = 190;
    private const LONGEST_DESCRIPTION = 20000;
    /** A product that an employee has begun and never saved has the state 0. */
    private const IS_SHOWN = "p.state = 1 AND s.active AND s.available_for_order AND s.visibility IN ('both', 'catalog')";

    public static function ids(int $after, int $limit): array
    {
        $sql = "SELECT id_product FROM PREFIX_product_shop WHERE id_shop = ? AND id_product > ? ORDER BY id_product LIMIT $limit";
        return self::withCombinations(array_column(Service::query($sql, [Settings::shopId(), $after]), 'id_product'));
    }

    /** @return string[] In the order of the products' ids. */
    public static function withCombinations(array $productIds): array
    {
        $combinations = Service::query(
            "SELECT CONCAT(id_product, '-', id_product_attribute) AS id FROM PREFIX_product_attribute_shop
            WHERE id_shop = ? AND id_product IN (" . Service::numbers($productIds) . ')',
            [Settings::shopId()]
        );
        $ids = array_merge(array_map('strval', $productIds), array_column($combinations, 'id'));
        sort($ids, SORT_NATURAL);
        return $ids;
    }

    /** @return int[] Those of these products that a shopper can find and buy, in the order given. */
    public static function offered(array $ids): array
    {
        $shown = Service::query(
            'SELECT id_product FROM PREFIX_product p JOIN PREFIX_product_shop s USING (id_product)
            WHERE s.id_shop = ? AND ' . self::IS_SHOWN . ' AND id_product IN (' . Service::numbers($ids) . ')',
            [Settings::shopId()]
        );
        $ids = array_map('intval', array_intersect($ids, array_column($shown, 'id_product')));
        return array_values(array_filter($ids, [self::class, 'isInStock']));
    }

    public static function fields(string $id): ?array
    {
        if (!preg_match('/^([1-9]\d{0,9})(?:-([1-9]\d{0,9}))?$/D', $id, $parts)) {
            return null;
        }
        $product = Service::query(
            'SELECT p.id_product, p.reference, s.date_add, l.name, l.link_rewrite, l.description_short, l.description,
                m.name AS brand, i.id_image, ' . self::IS_SHOWN . ' AS is_shown
            FROM PREFIX_product p
            JOIN PREFIX_product_shop s ON s.id_product = p.id_product
            LEFT JOIN PREFIX_product_lang l ON l.id_product = p.id_product AND l.id_shop = s.id_shop AND l.id_lang = ?
            LEFT JOIN PREFIX_manufacturer m ON m.id_manufacturer = p.id_manufacturer
            LEFT JOIN PREFIX_image_shop i ON i.id_product = p.id_product AND i.id_shop = s.id_shop AND i.cover
            WHERE p.id_product = ? AND s.id_shop = ? AND p.state = 1',
            [self::language(), $parts[1], Settings::shopId()]
        )[0] ?? null;
        if ($product === null) {
            return null;
        }
        return isset($parts[2]) ? self::combination($product, (int) $parts[2]) : self::product($product);
    }

    private static function product(array $product): array
    {
        $id = (int) $product['id_product'];
        $link = \Context::getContext()->link;
        $tags = Service::query(
            'SELECT name FROM PREFIX_product_tag p JOIN PREFIX_tag t USING (id_tag)
            WHERE id_product = ? AND t.id_lang = ? LIMIT ' . self::MOST_LABELS,
            [$id, self::language()]
        );
        $features = Service::query(
            'SELECT f.name, v.value FROM PREFIX_feature_product p
            JOIN PREFIX_feature_lang f ON f.id_feature = p.id_feature
            JOIN PREFIX_feature_value_lang v ON v.id_feature_value = p.id_feature_value AND v.id_lang = f.id_lang
            WHERE p.id_product = ? AND f.id_lang = ?',
            [$id, self::language()]
        );
        $createdAt = strtotime($product['date_add']);
        return [
            'title' => $product['name'],
            'description' => mb_substr("$product[description_short]\n$product[description]", 0, self::LONGEST_DESCRIPTION),
            'sku' => $product['reference'],
            'brand' => $product['brand'],
            'categories' => self::categories($id),
            'tags' => array_map([self::class, 'label'], array_column($tags, 'name')),
            'attributes' => Audience::addTo(self::attributes($features), self::attributes(self::choices($id))),
            'price' => self::price($id, null),
            'available' => $product['is_shown'] && self::isInStock($id),
            'url' => $link->getProductLink($id, null, null, null, self::language(), Settings::shopId()),
            'image_url' => $product['id_image']
                ? $link->getImageLink($product['link_rewrite'], $product['id_image'], \ImageType::getFormattedName('home'))
                : null,
            // Imports leave the date at zero.
            'created_at' => $createdAt > 0 ? min(time(), $createdAt) : null,
        ];
    }

    private static function combination(array $product, int $combinationId): ?array
    {
        $id = (int) $product['id_product'];
        $choices = self::choices($id, $combinationId);
        return !$choices ? null : [
            'parent_id' => $id,
            'title' => $product['name'] . ' - ' . implode(', ', array_column($choices, 'value')),
            'sku' => $choices[0]['reference'],
            'attributes' => Audience::addTo(self::attributes($choices)),
            'price' => self::price($id, $combinationId),
            'available' => $product['is_shown'] && self::isInStock($id, $combinationId),
        ];
    }

    /** The values that make up one of a product's combinations, or all of them. */
    private static function choices(int $productId, ?int $combinationId = null): array
    {
        $only = $combinationId === null ? '' : "AND c.id_product_attribute = $combinationId";
        return Service::query(
            "SELECT c.reference, g.public_name AS name, v.name AS value
            FROM PREFIX_product_attribute c
            JOIN PREFIX_product_attribute_shop s ON s.id_product_attribute = c.id_product_attribute
            JOIN PREFIX_product_attribute_combination x ON x.id_product_attribute = c.id_product_attribute
            JOIN PREFIX_attribute a ON a.id_attribute = x.id_attribute
            JOIN PREFIX_attribute_lang v ON v.id_attribute = a.id_attribute
            JOIN PREFIX_attribute_group_lang g ON g.id_attribute_group = a.id_attribute_group AND g.id_lang = v.id_lang
            WHERE c.id_product = ? $only AND s.id_shop = ? AND v.id_lang = ?
            ORDER BY a.id_attribute_group, a.id_attribute",
            [$productId, Settings::shopId(), self::language()]
        );
    }

    /** The paths below the root and the home category, which say nothing about a product. */
    private static function categories(int $productId): array
    {
        $steps = Service::query(
            'SELECT c.id_category, l.name FROM PREFIX_category_product p
            JOIN PREFIX_category c ON c.id_category = p.id_category
            JOIN PREFIX_category up ON up.nleft <= c.nleft AND up.nright >= c.nright AND up.level_depth > 1
            JOIN PREFIX_category_lang l ON l.id_category = up.id_category
            WHERE p.id_product = ? AND l.id_shop = ? AND l.id_lang = ? ORDER BY c.nleft, up.nleft',
            [$productId, Settings::shopId(), self::language()]
        );
        $paths = [];
        foreach ($steps as $step) {
            $paths[$step['id_category']][] = $step['name'];
        }
        return array_map(static fn (array $path): string => implode(' > ', $path), array_slice($paths, 0, self::MOST_LABELS));
    }

    /** @param array<array{name: string, value: ?string}> $rows */
    private static function attributes(array $rows): array
    {
        $attributes = [];
        foreach ($rows as $row) {
            // In a filter, a colon ends the name.
            $name = self::label(str_replace(':', ' ', $row['name'] ?? ''));
            $value = self::label($row['value'] ?? '');
            if ($name !== '' && $value !== '') {
                $attributes[$name][] = $value;
            }
        }
        return array_slice($attributes, 0, self::MOST_ATTRIBUTES, true);
    }

    /** What a visitor pays for one, before tax and in the default currency, whoever started this request. */
    private static function price(int $productId, ?int $combinationId): float
    {
        $specificPrice = null;
        return max(0.0, (float) Product::priceCalculation(
            Settings::shopId(),
            $productId,
            $combinationId,
            Settings::ofShop('PS_COUNTRY_DEFAULT'),
            0, // State
            '', // Postcode
            Settings::ofShop('PS_CURRENCY_DEFAULT'),
            Settings::ofShop('PS_UNIDENTIFIED_GROUP'),
            1, // Quantity
            false, // With tax
            4, // Decimals
            false, // Only the reduction
            true, // With reductions
            true, // With ecotax
            $specificPrice,
            true // With the group's reduction
        ));
    }

    private static function isInStock(int $productId, ?int $combinationId = null): bool
    {
        return Product::getQuantity($productId, $combinationId) > 0
            || Product::isAvailableWhenOutOfStock(\StockAvailable::outOfStock($productId, Settings::shopId()));
    }

    private static function label(string $text): string
    {
        return trim(mb_substr($text, 0, self::LONGEST_LABEL));
    }

    private static function language(): int
    {
        return Settings::ofShop('PS_LANG_DEFAULT');
    }
}
