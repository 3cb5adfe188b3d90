<?php

namespace Alsobought\PrestaShop\Sending;

use Alsobought\AfterPage;
use Alsobought\PrestaShop\Service;
use Alsobought\PrestaShop\Settings;
use Alsobought\PrestaShop\Shoppers\Privacy;

defined('_PS_VERSION_') || exit;

/**
 * Queues what the shop changes, once the request has ended.
 *
 * PrestaShop saves an order or a product in many steps, and announces it before the last of them.
 */
final class Changes
{
    /** @var array<string, array<int|string, true>> Ids by kind: `order`, `product`, or `family` with its combinations. */
    private static array $changed = [];

    public static function saved(object $object): void
    {
        if (!Settings::isConnected()) {
            return;
        }
        if ($object instanceof \Product) {
            self::note('family', $object->id);
        } elseif ($object instanceof \SpecificPrice) {
            self::note('family', $object->id_product);
        } elseif ($object instanceof \Image) {
            self::note('product', $object->id_product);
        } elseif ($object instanceof \Combination) {
            self::noteCombination((int) $object->id_product, (int) $object->id);
        } elseif ($object instanceof \StockAvailable) {
            self::noteCombination((int) $object->id_product, (int) $object->id_product_attribute);
        } elseif ($object instanceof \Order) {
            self::note('order', $object->id);
        } elseif ($object instanceof \OrderDetail || $object instanceof \OrderSlip) {
            self::note('order', $object->id_order);
        } elseif ($object instanceof \Customer && $object->deleted) {
            // This is how the back office deletes a customer who may not register again.
            Privacy::erase((int) $object->id, $object->email);
        }
    }

    public static function deleted(object $object): void
    {
        if ($object instanceof \Customer) {
            Privacy::erase((int) $object->id, (string) $object->email);
        } else {
            self::saved($object);
        }
    }

    /** @param object $review An entity of Product Comments, or an ObjectModel before its version 6. */
    public static function reviewModerated(object $review): void
    {
        $isModel = $review instanceof \ObjectModel;
        $customerId = $isModel ? $review->id_customer : $review->getCustomerId();
        $productId = $isModel ? $review->id_product : $review->getProductId();
        if ($customerId && Settings::isConnected()) {
            Reviews::remember();
            Service::sync()->ratingChanged($customerId, $productId, "$customerId-$productId");
        }
    }

    /** PrestaShop runs no hook for a buyer whose group or device the module is turned off for, but it does log each new status. */
    public static function queueNewStatuses(): void
    {
        $seen = Settings::get('last_history_id');
        $last = (int) Service::query('SELECT MAX(id_order_history) AS id FROM PREFIX_order_history')[0]['id'];
        if ($seen !== '') {
            $sql = 'SELECT DISTINCT id_order FROM PREFIX_order_history WHERE id_order_history > ?';
            self::queueOrders(array_column(Service::query($sql, [$seen]), 'id_order'));
        }
        Settings::save(['last_history_id' => $last]);
    }

    /** No hook runs when a specific price or a catalogue price rule reaches one of its dates. */
    public static function queueStartedAndEndedSales(): void
    {
        // PrestaShop reads its clock to the minute, so a price changes up to a minute after its date.
        $span = [Settings::get('sales_seen_until'), date('Y-m-d H:i:s', time() - 60)];
        if ($span[0] !== '') {
            $sql = 'SELECT DISTINCT id_product FROM PREFIX_specific_price WHERE `from` BETWEEN ? AND ? OR `to` BETWEEN ? AND ?';
            $ids = array_column(Service::query($sql, [...$span, ...$span]), 'id_product');
            if (in_array(0, $ids)) {
                // That price is for every product.
                Service::sync()->compareSoon();
            }
            self::queueProducts(Products::withCombinations(array_filter($ids)));
        }
        Settings::save(['sales_seen_until' => $span[1]]);
    }

    /** With the other parts of their checkouts, since the first holds the lines of all. */
    private static function queueOrders(array $ids): void
    {
        foreach (array_keys($ids ? Orders::basketIds($ids) : []) as $id) {
            Service::sync()->orderChanged($id);
        }
    }

    private static function noteCombination(int $productId, int $combinationId): void
    {
        self::note('product', $productId);
        self::note('product', $combinationId ? "$productId-$combinationId" : null);
    }

    /** @param int|string|null $id */
    private static function note(string $kind, $id): void
    {
        if (!$id) {
            return;
        }
        if (!self::$changed) {
            AfterPage::run(static fn () => Service::safely(static fn () => self::queue()));
        }
        self::$changed[$kind][$id] = true;
    }

    private static function queue(): void
    {
        $ids = array_map('array_keys', self::$changed) + ['order' => [], 'product' => [], 'family' => []];
        self::$changed = [];
        self::queueOrders($ids['order']);
        self::queueProducts([...$ids['product'], ...Products::withCombinations($ids['family'])]);
    }

    private static function queueProducts(array $ids): void
    {
        // An import changes more products than one statement can hold.
        foreach (array_chunk($ids, 500) as $productIds) {
            Service::sync()->productChanged(...$productIds);
        }
    }
}
