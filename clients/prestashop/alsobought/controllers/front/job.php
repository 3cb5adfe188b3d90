<?php

use Alsobought\PrestaShop\BackgroundController;
use Alsobought\PrestaShop\Sending\Job;

defined('_PS_VERSION_') || exit;

/** Sends the queue if that is due. It takes no input and answers nothing, so it needs no token. */
// phpcs:ignore PSR1.Classes.ClassDeclaration.MissingNamespace -- PrestaShop finds a controller by this global name.
class AlsoboughtJobModuleFrontController extends BackgroundController
{
    public function initContent(): void
    {
        Job::runAfterPage();
        $this->ajaxRender('');
    }

    /** Orders are still handled while the shop is closed. */
    protected function displayMaintenancePage(): void
    {
    }
}
