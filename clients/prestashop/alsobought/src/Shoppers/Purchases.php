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
    public static function install(): void
    {
        Service::query('CREATE TABLE IF NOT EXISTS PREFIX_alsobought_cart (
            id_cart INT UNSIGNED NOT NULL,
            id_product INT UNSIGNED NOT NULL,
            recommendation_id VARBINARY(190) NOT NULL,
            PRIMARY KEY (id_cart, id_product)
        )');
    }

    public static function addedToCart(int $cartId, int $productId): void
    {
        // A voucher's gift and a repeated order reach the cart by the same hook, unasked.
        if (!Settings::isServed() || (int) \Tools::getValue('id_product') !== $productId) {
            return;
        }
        $listId = ProductList::validId(\Tools::getValue('alsobought_list'));
        if ($listId !== null && $cartId) {
            Service::query('REPLACE INTO PREFIX_alsobought_cart VALUES (?, ?, ?)', [$cartId, $productId, $listId]);
        }
        Service::sync()->track('cart', Shopper::current(), $productId);
    }
}
