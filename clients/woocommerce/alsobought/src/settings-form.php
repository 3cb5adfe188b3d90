<?php

// Shown by SettingsPage::show(), which sets $action, $refusal, $settings, $typedUrl and $nonce.
defined('ABSPATH') || exit;

$connected = $settings['url'] !== '';
?>
<div class="wrap">
    <h1>alsobought</h1>
    <?php if ($refusal !== null) : ?>
        <div class="notice notice-error"><p><strong><?php esc_html_e('Not saved.', 'alsobought'); ?></strong> <?php echo esc_html($refusal); ?></p></div>
    <?php elseif ($action === 'save') : ?>
        <div class="notice notice-success"><p><?php esc_html_e('Connected and saved.', 'alsobought'); ?></p></div>
    <?php endif; ?>
    <form method="post">
        <input type="hidden" name="_wpnonce" value="<?php echo esc_attr($nonce); ?>">
        <table class="form-table" role="presentation">
            <tr>
                <th><label for="alsobought-url"><?php esc_html_e('Service address', 'alsobought'); ?></label></th>
                <td>
                    <input id="alsobought-url" name="url" type="url" class="regular-text" required placeholder="http://127.0.0.1:8080" value="<?php echo esc_attr($typedUrl); ?>">
                    <p class="description"><?php esc_html_e('As this web server reaches it. Browsers never do.', 'alsobought'); ?></p>
                </td>
            </tr>
            <tr>
                <th><label for="alsobought-key"><?php esc_html_e('API key', 'alsobought'); ?></label></th>
                <td>
                    <input id="alsobought-key" name="key" type="password" class="regular-text" autocomplete="new-password">
                    <p class="description"><?php $connected ? esc_html_e('Leave empty to keep the saved key.', 'alsobought') : esc_html_e('A key with the scope "write".', 'alsobought'); ?></p>
                </td>
            </tr>
            <tr>
                <th><?php esc_html_e('Guests', 'alsobought'); ?></th>
                <td>
                    <label><input name="all_guests" type="checkbox" <?php checked($settings['all_guests']); ?>> <?php esc_html_e('Set the guest cookie without waiting for consent', 'alsobought'); ?></label>
                    <p class="description"><?php esc_html_e('Otherwise a guest is remembered only after accepting marketing cookies in a banner that uses the WP Consent API. Without the cookie, a guest\'s list is not personal and their clicks earn no revenue in the reports.', 'alsobought'); ?></p>
                </td>
            </tr>
        </table>
        <p><button class="button button-primary" name="alsobought_action" value="save"><?php esc_html_e('Test and save', 'alsobought'); ?></button></p>
        <?php if ($connected) : ?>
            <h2><?php esc_html_e('Products, orders and reviews', 'alsobought'); ?></h2>
            <div id="alsobought-progress" data-nonce="<?php echo esc_attr($nonce); ?>" data-waiting="<?php echo (int) Alsobought\WooCommerce\Queue::size(); ?>">
                <progress class="regular-text"></progress>
                <p role="status"></p>
                <div class="notice notice-warning inline" hidden><p></p></div>
            </div>
            <p><button class="button" name="alsobought_action" value="backfill"><?php esc_html_e('Send everything again', 'alsobought'); ?></button></p>
        <?php endif; ?>
    </form>
</div>
