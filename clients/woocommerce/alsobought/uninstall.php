<?php

// Removes the settings and the queue. The list of erased people stays, and the service keeps its own data.

namespace Alsobought\WooCommerce;

use Alsobought\Sync;

defined('WP_UNINSTALL_PLUGIN') || exit;

require_once __DIR__ . '/alsobought.php';

$uninstall = static function (): void {
    // A version that was uploaded but never ran has yet to move its erasures into that list.
    Upgrade::run();
    Sync::uninstall(new Sending\WordPressDatabase());
    Sending\Accounts::uninstall();
    delete_option(Settings::OPTION);
    delete_option(Upgrade::OPTION);
    delete_option(Address::OPTION);
};

if (is_multisite()) {
    foreach (get_sites(['fields' => 'ids', 'number' => 0]) as $site) {
        switch_to_blog($site);
        $uninstall();
        restore_current_blog();
    }
} else {
    $uninstall();
}
