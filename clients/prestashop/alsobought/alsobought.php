<?php

use Alsobought\PrestaShop\Admin\SettingsPage;
use Alsobought\PrestaShop\Lists\Places;
use Alsobought\PrestaShop\Sending\Changes;
use Alsobought\PrestaShop\Sending\Job;
use Alsobought\PrestaShop\Service;
use Alsobought\PrestaShop\Settings;
use Alsobought\PrestaShop\Setup;
use Alsobought\PrestaShop\Shoppers\Customers;
use Alsobought\PrestaShop\Shoppers\Privacy;
use Alsobought\PrestaShop\Shoppers\Purchases;
use Alsobought\PrestaShop\Shoppers\Shopper;
use Alsobought\PrestaShop\Shoppers\Tracking;
use Alsobought\Sync;

defined('_PS_VERSION_') || exit;

require_once __DIR__ . '/autoload.php';

// phpcs:ignore PSR1.Classes.ClassDeclaration.MissingNamespace -- PrestaShop finds a module by this global name.
class Alsobought extends Module
{
    public function __construct()
    {
        $this->name = 'alsobought';
        $this->version = '0.3.0';
        $this->author = 'alsobought';
        $this->tab = 'front_office_features';
        $this->bootstrap = true;
        $this->ps_versions_compliancy = ['min' => '8.0.0', 'max' => '8.99.99'];
        parent::__construct();
        $this->displayName = 'alsobought';
        $this->description = $this->trans('Product recommendations from a service that you run yourself.', [], 'Modules.Alsobought.Admin');
    }

    public function isUsingNewTranslationSystem(): bool
    {
        return true;
    }

    public function install(): bool
    {
        // PrestaShop 8 also runs on PHP 7.2 and 7.3, which cannot read the client.
        if (PHP_VERSION_ID < 70400) {
            $this->_errors[] = $this->trans('This module needs PHP 7.4 or later.', [], 'Modules.Alsobought.Admin');
            return false;
        }
        if (!parent::install()) {
            return false;
        }
        Setup::repair($this);
        return $this->registerHook(Setup::LIST_HOOKS);
    }

    /** Setup's tables stay, since a reinstall could not fill them again. */
    public function uninstall(): bool
    {
        if (!parent::uninstall()) {
            return false;
        }
        Settings::delete();
        Sync::uninstall(Service::database());
        return true;
    }

    public function enable($force_all = false): bool
    {
        if (Settings::isConnected()) {
            Service::sync()->compareSoon();
            Job::makeDue();
        }
        return parent::enable($force_all);
    }

    public function disable($force_all = false): bool
    {
        if (Settings::isConnected()) {
            Service::safely([Customers::class, 'remember']);
        }
        return parent::disable($force_all);
    }

    public function getContent(): string
    {
        return (new SettingsPage($this))->show();
    }

    public function ajaxProcessStatus(): void
    {
        echo (new SettingsPage($this))->sendAndShowStatus();
    }

    public function hookActionObjectAddAfter(array $params): void
    {
        if ($params['object'] instanceof Profile) {
            Setup::addRights();
        }
        Changes::saved($params['object']);
    }

    public function hookActionObjectUpdateAfter(array $params): void
    {
        Changes::saved($params['object']);
    }

    public function hookActionObjectDeleteAfter(array $params): void
    {
        Changes::deleted($params['object']);
    }

    public function hookActionObjectProductCommentValidateAfter(array $params): void
    {
        Changes::reviewModerated($params['object']);
    }

    public function hookActionCartUpdateQuantityBefore(array $params): void
    {
        if ($params['operator'] === 'up') {
            Service::safely(static fn () => Purchases::addedToCart((int) $params['cart']->id, (int) $params['product']->id));
        }
    }

    public function hookActionValidateOrder(array $params): void
    {
        Shopper::become($params['customer']);
    }

    public function hookActionAuthentication(array $params): void
    {
        Shopper::become($params['customer']);
    }

    public function hookActionCustomerAccountAdd(array $params): void
    {
        // Until a guest orders, they have only typed an address, which may be anybody's.
        if (!$params['newCustomer']->is_guest) {
            Shopper::become($params['newCustomer']);
        }
    }

    public function hookActionDeleteGDPRCustomer(array $person): string
    {
        Privacy::erase((int) ($person['id'] ?? 0), $person['email'] ?? '');
        return json_encode(true);
    }

    public function hookActionExportGDPRData(array $person): string
    {
        return json_encode(Privacy::export((int) ($person['id'] ?? 0), $person['email'] ?? ''));
    }

    public function hookActionFrontControllerSetMedia(): void
    {
        Tracking::addScript();
    }

    public function hookDisplayBackOfficeHeader(): string
    {
        $url = Job::urlIfDue();
        return $url ? '<script>navigator.sendBeacon(' . json_encode($url, JSON_HEX_TAG) . ');</script>' : '';
    }

    public function hookDisplayAdminAfterHeader(): string
    {
        return (new SettingsPage($this))->notice();
    }

    public function hookDisplayFooterProduct(array $params): string
    {
        return (new Places($this))->product((int) $params['product']['id_product']);
    }

    public function hookDisplayCrossSellingShoppingCart(): string
    {
        return (new Places($this))->cart(array_column($this->context->cart->getProducts(), 'id_product'));
    }

    public function hookDisplayHome(): string
    {
        return (new Places($this))->home();
    }
}
