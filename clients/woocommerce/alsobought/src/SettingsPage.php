<?php

namespace Alsobought\WooCommerce;

use Alsobought\Client;
use Alsobought\Failure;

/** WooCommerce > alsobought: the connection, and the progress of sending. */
final class SettingsPage
{
    /** Whoever sets the address decides where the shop's orders go. */
    private const CAPABILITY = 'manage_options';
    private const NONCE = 'alsobought';

    public static function register(): void
    {
        add_action('admin_menu', static fn () => add_submenu_page('woocommerce', 'alsobought', 'alsobought', self::CAPABILITY, 'alsobought', [self::class, 'show']), 60);
        add_action('wp_ajax_alsobought_progress', [self::class, 'progress']);
        add_filter('plugin_action_links_' . plugin_basename(PLUGIN_FILE), static fn ($links) => array_merge(
            [sprintf('<a href="%s">%s</a>', esc_url(admin_url('admin.php?page=alsobought')), esc_html__('Settings', 'alsobought'))],
            $links
        ));
    }

    /** WordPress has checked the capability of the menu entry by now. */
    public static function show(): void
    {
        $action = $_POST['alsobought_action'] ?? null;
        if ($action !== null) {
            check_admin_referer(self::NONCE);
        }
        $refusal = $action === 'save' ? self::save() : null;
        if ($action === 'backfill' && Service::isConfigured()) {
            Changes::backfill();
        }
        $settings = Service::settings();
        $typedUrl = $refusal === null ? $settings['url'] : self::posted('url');
        $nonce = wp_create_nonce(self::NONCE);
        wp_enqueue_script('alsobought-settings', plugins_url('assets/settings.js', PLUGIN_FILE), [], VERSION, true);
        require __DIR__ . '/settings-form.php';
    }

    /** The open page does the sending too, so a backfill does not wait for WP-Cron. */
    public static function progress(): void
    {
        check_ajax_referer(self::NONCE);
        if (!current_user_can(self::CAPABILITY) || !Service::isConfigured()) {
            wp_send_json_error(null, 403);
        }
        Sync::send(2);
        $waiting = Queue::size();
        $text = $waiting
            /* translators: %s: a number */
            ? sprintf(__('Still to send: %s. Sending goes on if you leave this page.', 'alsobought'), number_format_i18n($waiting))
            : __('Everything has been sent.', 'alsobought');
        wp_send_json(['waiting' => $waiting, 'text' => $text, 'problem' => $waiting ? get_option(Sync::PROBLEM, '') : '']);
    }

    /** Why nothing was saved, or null. */
    private static function save(): ?string
    {
        $old = Service::settings();
        $url = untrailingslashit(self::posted('url'));
        $moved = $url !== $old['url'];
        // The saved key is never sent to another address.
        $key = self::posted('key') ?: ($moved ? '' : $old['key']);
        if (!preg_match('~^https?://[^\s?#]+$~iD', $url)) {
            return __('The address must look like http://127.0.0.1:8080.', 'alsobought');
        }
        if (!preg_match('/^[\x20-\x7e]+$/D', $key)) {
            return __('Enter the API key for this address.', 'alsobought');
        }
        try {
            if ((new Client($url, $key, ['write_timeout' => 5.0]))->keyScope() === 'read') {
                return __('This key can only read. The plugin needs one with the scope "write".', 'alsobought');
            }
        } catch (Failure $failure) {
            return $failure->getMessage();
        }
        Queue::install();
        update_option(Service::OPTION, ['url' => $url, 'key' => $key, 'all_guests' => self::posted('all_guests') !== ''], true);
        if ($moved) {
            Changes::backfill();
        }
        return null;
    }

    private static function posted(string $name): string
    {
        return is_string($_POST[$name] ?? null) ? trim(wp_unslash($_POST[$name])) : '';
    }
}
