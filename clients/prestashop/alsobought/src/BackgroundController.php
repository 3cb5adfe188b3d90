<?php

namespace Alsobought\PrestaShop;

defined('_PS_VERSION_') || exit;

/** A request that the script makes while the shopper goes on. It may end after their next one, so it must change nothing of theirs. */
abstract class BackgroundController extends \ModuleFrontController
{
    public function init(): void
    {
        $this->ajax = true;
        $this->context->cookie->disallowWriting();
        // The shopper's next page would wait for the session's lock.
        session_write_close();
        if (!$this->showsPrices()) {
            // PrestaShop would put the cart back to this request's currency and customer, and add its automatic gifts again.
            unset($this->context->cookie->id_cart);
        }
        parent::init();
    }

    /** A price's tax depends on the cart's address. */
    protected function showsPrices(): bool
    {
        return false;
    }
}
