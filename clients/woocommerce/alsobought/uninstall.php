<?php

// Removes what the plugin stored in WordPress. The service keeps its own data.
defined('WP_UNINSTALL_PLUGIN') || exit;

global $wpdb;

foreach (is_multisite() ? get_sites(['fields' => 'ids', 'number' => 0]) : [null] as $site) {
    $prefix = $wpdb->get_blog_prefix($site);
    $wpdb->query("DROP TABLE IF EXISTS {$prefix}alsobought_queue");
    $wpdb->query("DELETE FROM {$prefix}options WHERE option_name LIKE 'alsobought\\_%'");
    $wpdb->query("DELETE FROM {$prefix}commentmeta WHERE meta_key = '_alsobought_erased'");
}
wp_cache_flush();
