<?php

namespace Alsobought\PrestaShop\Admin;

use Alsobought\PrestaShop\Sending\Statuses;
use Alsobought\PrestaShop\Service;
use Alsobought\PrestaShop\Settings;
use Tools;

defined('_PS_VERSION_') || exit;

/** The module's page in the back office. PrestaShop has checked the token. */
final class SettingsPage
{
    private const FIELDS = ['url', 'all_guests', 'consent_cookie', 'consent_text'];

    private \Module $module;
    private \Context $context;

    public function __construct(\Module $module)
    {
        $this->module = $module;
        $this->context = \Context::getContext();
    }

    public function show(): string
    {
        $form = $_SERVER['REQUEST_METHOD'] === 'POST' ? Forms::typed('form') : '';
        $problem = Forms::save($form);
        $values = [];
        foreach ([...self::FIELDS, ...array_keys(Settings::LENGTHS)] as $name) {
            // A refused form keeps what was typed.
            $values[$name] = $problem !== null && Tools::getIsset("alsobought_$name") ? Forms::typed($name) : Settings::get($name);
        }
        $otherShops = Service::query('SELECT name FROM PREFIX_shop WHERE active AND NOT deleted AND id_shop <> ?', [Settings::shopId()]);
        $this->context->controller->addJS($this->module->getPathUri() . 'views/js/settings.js?' . filemtime(__FILE__));
        return $this->render('settings', [
            'isSaved' => $form !== '' && $form !== 'answer' && $problem === null,
            'problem' => $problem,
            'values' => $values,
            'isConnected' => Settings::isConnected(),
            'otherShops' => implode(', ', array_column($otherShops, 'name')),
            'countedOrders' => Service::messages()->countedOrders(...Statuses::tally()),
            'statuses' => Statuses::all(),
            'keyHelp' => Service::messages()->keyHelp(),
            'longestList' => Forms::LONGEST_LIST,
        ]);
    }

    /** The page's script asks for this until all is sent, so the page itself never waits for the service. */
    public function sendAndShowStatus(): string
    {
        // Unlike the page, a background request is open to every employee who may see the list of modules.
        if (!Settings::isConnected() || !$this->module->getPermission('configure')) {
            return '';
        }
        // The employee's next page must neither wait for this request's session nor be undone by its cookie.
        session_write_close();
        $this->context->cookie->disallowWriting();
        // In a multistore the employee may have another shop selected, whose stock would be read.
        \Shop::setContext(\Shop::CONTEXT_SHOP, Settings::shopId());
        $this->context->shop = new \Shop(Settings::shopId());
        return $this->render('status', StatusBox::afterSending());
    }

    /** For the back office's other pages, since nobody opens this one while they think that all is well. */
    public function notice(): string
    {
        $mayAct = Settings::isConnected() && Tools::getValue('configure') !== $this->module->name && $this->module->getPermission('configure');
        $reason = $mayAct ? Service::sync()->attention() : null;
        return $reason === null ? '' : $this->render('notice', ['sentence' => Service::messages()->attention($reason)]);
    }

    private function render(string $template, array $variables): string
    {
        $action = $this->context->link->getAdminLink('AdminModules', true, [], ['configure' => $this->module->name]);
        $this->context->smarty->assign('alsobought', ['action' => $action] + $variables);
        return $this->context->smarty->fetch($this->module->getLocalPath() . "views/templates/admin/$template.tpl");
    }
}
