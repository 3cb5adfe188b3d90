<?php

/**
 * Plugin Name: alsobought for WooCommerce
 * Description: Related products, cart suggestions and a "for you" list from your own alsobought service.
 * Version: 0.1.0
 * License: MIT
 * Requires at least: 6.5
 * Requires PHP: 7.4
 * Requires Plugins: woocommerce
 * WC tested up to: 10.9
 * Text Domain: alsobought
 * Update URI: false
 */

namespace Alsobought\WooCommerce;

use Automattic\WooCommerce\Utilities\FeaturesUtil;

defined('ABSPATH') || exit;

const PLUGIN_FILE = __FILE__;
const VERSION = '0.1.0';

require_once __DIR__ . '/client/autoload.php';

spl_autoload_register(static function (string $class): void {
    if (preg_match('/^Alsobought\\\\WooCommerce\\\\(\w+)$/', $class, $name) && is_file($file = __DIR__ . "/src/$name[1].php")) {
        require $file;
    }
});

add_action('before_woocommerce_init', static function (): void {
    FeaturesUtil::declare_compatibility('custom_order_tables', __FILE__);
    FeaturesUtil::declare_compatibility('cart_checkout_blocks', __FILE__);
});

add_action('woocommerce_init', static function (): void {
    if (is_admin()) {
        SettingsPage::register();
    }
    add_shortcode('alsobought_for_you', [ForYou::class, 'placeholder']);
    if (Service::isConfigured()) {
        Changes::register();
        Sync::register();
        Shopper::register();
        Tracking::register();
        Placements::register();
        ForYou::register();
        Privacy::register();
    }
});

// The first job also starts the daily one, which finds what changed while the plugin was off.
register_activation_hook(__FILE__, static function (): void {
    if (Service::isConfigured()) {
        Sync::wake();
    }
});
register_deactivation_hook(__FILE__, [Sync::class, 'unschedule']);
