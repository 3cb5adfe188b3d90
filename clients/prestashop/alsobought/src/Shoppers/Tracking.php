<?php

namespace Alsobought\PrestaShop\Shoppers;

use Alsobought\PrestaShop\Sending\Job;
use Alsobought\PrestaShop\Service;
use Alsobought\PrestaShop\Settings;
use Alsobought\ProductList;
use Context;

defined('_PS_VERSION_') || exit;

/** Counts views and clicks. The browser reports them, because a cached page runs no PHP. */
final class Tracking
{
    public static function addScript(): void
    {
        if (!Settings::isServed()) {
            return;
        }
        $context = Context::getContext();
        $controller = $context->controller;
        // This names no shopper, so the page can be cached.
        \Media::addJsDef(['alsobought' => [
            'endpoint' => $context->link->getModuleLink('alsobought', 'shopper', ['ajax' => 1]),
            'job' => Job::urlIfDue(),
            'product' => $controller->php_self === 'product' ? (int) \Tools::getValue('id_product') : null,
            'mayKnowGuests' => Shopper::mayKnowGuests(),
        ]]);
        // The version makes a browser drop the script that it has kept.
        $controller->registerJavascript('alsobought', 'modules/alsobought/views/js/shop.js', ['version' => (string) filemtime(__FILE__)]);
    }

    /** @param mixed $listId What the browser says that the list's id was. */
    public static function receiveView(int $productId, $listId): void
    {
        $sql = 'SELECT 1 FROM PREFIX_product_shop WHERE id_product = ? AND id_shop = ? AND active';
        if (Service::client() && Service::query($sql, [$productId, Settings::shopId()])) {
            Service::sync()->track('view', Shopper::identify(), $productId, ProductList::validId($listId));
        }
    }
}
