<?php

namespace Alsobought\WooCommerce\Lists;

use Alsobought\ProductList;
use Alsobought\WooCommerce\Sending\Products;
use Alsobought\WooCommerce\Service;
use Alsobought\WooCommerce\Settings;
use Alsobought\WooCommerce\Shoppers\Shopper;

defined('ABSPATH') || exit;

/** A list from the service, cut down to the products that the shop can show. It is empty on any failure. */
final class Shown
{
    /** Asked for beyond what is shown, since the service hears of a hidden product a little late. */
    private const SPARE = 4;

    /** @var int[] */
    public array $ids;
    public ?string $recommendationId;

    /** @var array<string, self> Blocks and templates ask several times a page. */
    private static array $fetched = [];

    /** @param int[] $ids */
    public function __construct(array $ids = [], ?string $recommendationId = null)
    {
        $this->ids = $ids;
        $this->recommendationId = $recommendationId;
    }

    /** @param (callable(): int[])|null $own WooCommerce's own list for this place, to be interleaved if the owner asks. */
    public static function fetch(array $request, int $length, ?callable $own = null): self
    {
        $request += ['k' => $length + self::SPARE, 'visitor_id' => Shopper::current()];
        $key = serialize($request);
        if (!isset(self::$fetched[$key])) {
            $against = $own && Settings::get('interleave') ? self::showable($own(), $length) : [];
            // A comparison is fair only if every product that was drawn is shown, so it has none to spare.
            $comparison = $against ? ['against' => $against, 'k' => $length] : [];
            $list = self::ask(apply_filters('alsobought_list', $comparison + $request));
            self::$fetched[$key] = new self(self::showable($list->ids(), $length), $list->recommendationId);
        }
        return self::$fetched[$key];
    }

    /** @return int[] The first of these products that a shopper can see and buy. */
    public static function showable(array $ids, int $length): array
    {
        $ids = array_filter(array_unique(array_map('intval', $ids)), static fn (int $id): bool => $id > 0);
        _prime_post_caches($ids);
        $shown = [];
        foreach ($ids as $id) {
            $product = count($shown) < $length ? wc_get_product($id) : null;
            if ($product && $product->is_visible() && Products::isOffered($product)) {
                $shown[] = $id;
            }
        }
        return $shown;
    }

    /** What the script needs to tell a click on this list from any other link. */
    public function forScript(): array
    {
        $describe = static fn (int $id): array => ['id' => $id, 'url' => get_permalink($id)];
        return ['id' => $this->recommendationId, 'products' => array_map($describe, $this->ids)];
    }

    private static function ask(array $request): ProductList
    {
        $client = Settings::isConnected() ? Service::sync()->client() : null;
        $list = $client ? $client->lists([$request])[0] : new ProductList();
        if ($list->inExperiment) {
            // A cache would show one group's page to the other.
            \WC_Cache_Helper::set_nocache_constants();
            nocache_headers();
        }
        return $list;
    }
}
