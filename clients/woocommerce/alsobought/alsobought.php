<?php

/**
 * Plugin Name: alsobought for WooCommerce
 * Description: Related products, products bought together and personal lists from your own alsobought service.
 * Version: 0.3.0
 * Author: alsobought
 * License: MIT
 * License URI: https://opensource.org/license/mit
 * Requires at least: 6.5
 * Requires PHP: 7.4
 * Requires Plugins: woocommerce
 * WC tested up to: 10.9
 * Text Domain: alsobought
 * Domain Path: /languages
 * Update URI: false
 */

namespace Alsobought\WooCommerce;

use Automattic\WooCommerce\Utilities\FeaturesUtil;

defined('ABSPATH') || exit;

const PLUGIN_FILE = __FILE__;
const VERSION = '0.3.0';

require_once __DIR__ . '/client/autoload.php';

spl_autoload_register(static function (string $class): void {
    if (preg_match('/^Alsobought\\\\WooCommerce\\\\([\w\\\\]+)$/', $class, $name)) {
        $file = __DIR__ . '/src/' . strtr($name[1], '\\', '/') . '.php';
        if (is_file($file)) {
            require $file;
        }
    }
});

add_action('before_woocommerce_init', static function (): void {
    FeaturesUtil::declare_compatibility('custom_order_tables', __FILE__);
    FeaturesUtil::declare_compatibility('cart_checkout_blocks', __FILE__);
});

add_action('woocommerce_init', static function (): void {
    load_plugin_textdomain('alsobought', false, dirname(plugin_basename(__FILE__)) . '/languages');
    if (is_admin()) {
        add_action('admin_init', [Address::class, 'note']);
        Admin\SettingsPage::register();
        Admin\Updates::register();
    }
    Lists\Block::register();
    Upgrade::run();
    if (Settings::isConnected()) {
        Sending\Changes::register();
        Sending\Jobs::register();
        Shoppers\Shopper::register();
        Shoppers\Tracking::register();
        Shoppers\Purchases::register();
        Shoppers\Privacy::register();
        Lists\Related::register();
        Lists\BoughtTogether::register();
        Lists\CrossSells::register();
    }
});

// The network's admin runs on the main site, which need not have a shop.
add_action('wpmu_delete_user', [Shoppers\Privacy::class, 'eraseFromNetwork'], 1);

// No hook told of what changed while the plugin was off.
register_activation_hook(__FILE__, static function (): void {
    Upgrade::run();
    if (Settings::isConnected()) {
        Sending\Jobs::compare();
    }
});
register_deactivation_hook(__FILE__, [Sending\Jobs::class, 'unschedule']);
