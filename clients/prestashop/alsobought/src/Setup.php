<?php

namespace Alsobought\PrestaShop;

use Alsobought\PrestaShop\Shoppers\Customers;

defined('_PS_VERSION_') || exit;

/**
 * The tables, hooks and rights without which the module misses what the shop does.
 *
 * The job checks them at every run, because new files can be copied over the module without PrestaShop's knowing.
 */
final class Setup
{
    /** The owner may take the lists out of these. */
    public const LIST_HOOKS = ['displayFooterProduct', 'displayCrossSellingShoppingCart', 'displayHome'];

    private const HOOKS = [
        'actionObjectAddAfter',
        'actionObjectUpdateAfter',
        'actionObjectDeleteAfter',
        'actionObjectProductCommentValidateAfter',
        'actionCartUpdateQuantityBefore',
        'actionValidateOrder',
        'actionAuthentication',
        'actionCustomerAccountAdd',
        'actionDeleteGDPRCustomer',
        'actionExportGDPRData',
        'actionFrontControllerSetMedia',
        'displayBackOfficeHeader',
        'displayAdminAfterHeader',
    ];
    private const TABLES = [
        'cart' => 'id_cart INT UNSIGNED NOT NULL, id_product INT UNSIGNED NOT NULL,
            recommendation_id VARBINARY(190) NOT NULL, PRIMARY KEY (id_cart, id_product)',
        'customer' => 'id_customer INT UNSIGNED NOT NULL PRIMARY KEY, guest_id VARBINARY(40), KEY (guest_id)',
        'review' => 'id VARBINARY(21) NOT NULL PRIMARY KEY',
        'visitor' => 'id_cart INT UNSIGNED NOT NULL PRIMARY KEY, visitor_id VARBINARY(40) NOT NULL',
        'voucher' => 'id_order_cart_rule INT UNSIGNED NOT NULL PRIMARY KEY, id_gift_detail INT UNSIGNED, reduced_details TEXT',
    ];

    /** Adds whatever is missing, and has a comparison find what was missed meanwhile. */
    public static function repair(\Module $module): void
    {
        $added = array_filter([self::addTables(), self::addHooks($module), self::addRights()]);
        if ($added && Settings::isConnected()) {
            Service::sync()->compareSoon();
        }
    }

    /** PrestaShop skips a module's hooks for an employee whose profile may not view it. Viewing lets them change nothing. */
    public static function addRights(): bool
    {
        $missing = Service::query(
            "SELECT p.id_profile, r.id_authorization_role FROM PREFIX_profile p
            JOIN PREFIX_authorization_role r ON r.slug = 'ROLE_MOD_MODULE_ALSOBOUGHT_READ'
            LEFT JOIN PREFIX_module_access a ON a.id_profile = p.id_profile AND a.id_authorization_role = r.id_authorization_role
            WHERE a.id_profile IS NULL"
        );
        foreach ($missing as $right) {
            (new \Access())->addModuleAccess($right['id_profile'], $right['id_authorization_role']);
        }
        return (bool) $missing;
    }

    private static function addHooks(\Module $module): bool
    {
        $missing = array_filter(self::HOOKS, static fn (string $hook): bool => !$module->isRegisteredInHook($hook));
        return $missing && $module->registerHook($missing);
    }

    private static function addTables(): bool
    {
        $present = array_map('current', Service::query("SHOW TABLES LIKE 'PREFIX_alsobought%'"));
        $isMissing = static fn (string $name): bool => !in_array(_DB_PREFIX_ . "alsobought_$name", $present, true);
        $missing = array_filter(self::TABLES, $isMissing, ARRAY_FILTER_USE_KEY);
        foreach ($missing as $name => $columns) {
            Service::query("CREATE TABLE IF NOT EXISTS PREFIX_alsobought_$name ($columns)");
        }
        if (isset($missing['customer'])) {
            Customers::rememberReviewers();
        }
        return (bool) $missing;
    }
}
