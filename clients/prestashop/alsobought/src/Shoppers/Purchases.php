<?php

namespace Alsobought\PrestaShop\Shoppers;

use Alsobought\PrestaShop\Service;
use Alsobought\PrestaShop\Settings;
use Alsobought\ProductList;

defined('_PS_VERSION_') || exit;

/**
 * Carries a list's id from the cart to the order line, so that it earns without our knowing who bought.
 *
 * The script adds the id to the theme's form, a table keeps it beside the cart, and an order names its cart.
 */
final class Purchases
{
    /** As an order's `visitor_id`, this leaves it out of both groups of an experiment. */
    private const ANONYMOUS = 'anonymous';

    public static function addedToCart(int $cartId, int $productId): void
    {
        // A voucher's gift and a repeated order reach the cart by the same hook, unasked.
        if (!$cartId || !Settings::isServed() || (int) \Tools::getValue('id_product') !== $productId) {
            return;
        }
        $listId = ProductList::validId(\Tools::getValue('alsobought_list'));
        if ($listId !== null) {
            Service::query('REPLACE INTO PREFIX_alsobought_cart VALUES (?, ?, ?)', [$cartId, $productId, $listId]);
        }
        $userId = Shopper::current();
        Service::sync()->track('cart', $userId, $productId);
        // The lists that filled the cart decide the order's group in an experiment, whoever logs in to pay.
        Service::query('INSERT IGNORE INTO PREFIX_alsobought_visitor VALUES (?, ?)', [$cartId, $userId ?? self::ANONYMOUS]);
    }
}
