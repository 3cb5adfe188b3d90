<?php

// SettingsPage::show() passes $args.

use Alsobought\WooCommerce\Settings;

defined('ABSPATH') || exit;
?>
<div class="wrap">
    <h1>alsobought</h1>
    <?php
    if ($args['refusal'] !== null) {
        $text = '<strong>' . esc_html__('Not saved.', 'alsobought') . '</strong> ' . esc_html($args['refusal']);
        wp_admin_notice($text, ['type' => 'error']);
    } elseif ($args['wasSaved']) {
        wp_admin_notice(esc_html__('Saved.', 'alsobought'), ['type' => 'success']);
    }
    if (Settings::isConnected()) {
        require __DIR__ . '/status.php';
        require __DIR__ . '/places.php';
        require __DIR__ . '/orders.php';
    }
    require __DIR__ . '/connection.php';
    ?>
</div>
