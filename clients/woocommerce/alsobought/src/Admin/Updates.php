<?php

namespace Alsobought\WooCommerce\Admin;

use Alsobought\Failure;
use Alsobought\WooCommerce\Service;
use Alsobought\WooCommerce\Settings;

defined('ABSPATH') || exit;

/** The parts of the settings page that need the service, which the page's script fetches. */
final class Updates
{
    private const SEND_SECONDS = 2;

    public static function register(): void
    {
        add_action('wp_ajax_alsobought_status', [self::class, 'status']);
        add_action('wp_ajax_alsobought_earnings', [self::class, 'earnings']);
    }

    public static function status(): void
    {
        self::requireStaff();
        $status = Service::sync()->status(self::SEND_SECONDS);
        $question = Service::messages()->question($status);
        wp_send_json([
            'state' => $status->state,
            'text' => Service::messages()->status($status),
            'question' => $question ? self::html('question', $question + SettingsPage::formArguments()) : '',
        ]);
    }

    public static function earnings(): void
    {
        self::requireStaff();
        try {
            $html = Service::sync()->isCopy() ? '' : self::html('earnings', ['earnings' => Service::sync()->earnings()]);
        } catch (Failure $failure) {
            // The status above the figures names the cause.
            $html = '';
        }
        wp_send_json(['html' => $html]);
    }

    private static function requireStaff(): void
    {
        check_ajax_referer(SettingsPage::NONCE);
        if (!current_user_can(SettingsPage::TO_SEE) || !Settings::isConnected()) {
            wp_send_json_error(null, 403);
        }
    }

    private static function html(string $view, array $arguments): string
    {
        ob_start();
        load_template(__DIR__ . "/views/$view.php", false, $arguments);
        return ob_get_clean();
    }
}
