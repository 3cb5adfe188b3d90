<?php

use Alsobought\PrestaShop\BackgroundController;
use Alsobought\PrestaShop\Lists\Places;
use Alsobought\PrestaShop\Sending\Job;
use Alsobought\PrestaShop\Shoppers\Shopper;
use Alsobought\PrestaShop\Shoppers\Tracking;

defined('_PS_VERSION_') || exit;

/** What the script asks for on a shopper's behalf, since it cannot be in a cached page. */
// phpcs:ignore PSR1.Classes.ClassDeclaration.MissingNamespace -- PrestaShop finds a controller by this global name.
class AlsoboughtShopperModuleFrontController extends BackgroundController
{
    public function initContent(): void
    {
        // A cached page cannot hold a token. No other site can make a browser send this header.
        if ($_SERVER['REQUEST_METHOD'] !== 'POST' || empty($_SERVER['HTTP_X_ALSOBOUGHT'])) {
            http_response_code(403);
        } elseif (Tools::getValue('action') === 'view') {
            Tracking::receiveView((int) Tools::getValue('product_id'), Tools::getValue('list'));
            // Behind a page cache, views may be the only requests that reach PHP.
            Job::runAfterPage();
        } elseif (($userId = Shopper::current()) !== null) {
            // The theme's templates need the variables of a whole page.
            $this->assignGeneralPurposeVariables();
            $this->ajaxRender((new Places($this->module))->homeFor($userId));
        }
    }

    protected function showsPrices(): bool
    {
        return Tools::getValue('action') !== 'view';
    }
}
