<?php

namespace Alsobought\WooCommerce\Admin;

use Alsobought\WooCommerce\Script;
use Alsobought\WooCommerce\Sending\Jobs;
use Alsobought\WooCommerce\Sending\Statuses;
use Alsobought\WooCommerce\Service;
use Alsobought\WooCommerce\Settings;
use Alsobought\WooCommerce\Shoppers\Privacy;

use const Alsobought\WooCommerce\PLUGIN_FILE;

defined('ABSPATH') || exit;

/** WooCommerce > alsobought: the status, what the lists earned, the places, the orders and the connection. */
final class SettingsPage
{
    public const TO_SEE = 'manage_woocommerce';
    public const NONCE = 'alsobought';

    /** Whoever sets the address decides where the shop's orders go. */
    private const TO_CONNECT = 'manage_options';

    public static function register(): void
    {
        add_action('admin_menu', static function (): void {
            add_submenu_page('woocommerce', 'alsobought', 'alsobought', self::TO_SEE, 'alsobought', [self::class, 'show']);
        }, 60);
        add_action('admin_notices', [self::class, 'callAttention']);
        add_filter(
            'plugin_action_links_' . plugin_basename(PLUGIN_FILE),
            static fn ($links) => ['settings' => self::link(__('Settings', 'alsobought'))] + (array) $links
        );
    }

    /** WordPress has checked the capability of the menu entry by now. */
    public static function show(): void
    {
        $action = self::posted('alsobought_action');
        if ($action !== '') {
            check_admin_referer(self::NONCE);
        }
        $refusal = self::act($action);
        $typed = $action === 'connect' && $refusal !== null ? self::postedConnection() : ['key' => ''];
        Script::enqueue('alsobought-settings', 'assets/settings.js');
        load_template(__DIR__ . '/views/page.php', false, [
            'wasSaved' => in_array($action, ['connect', 'places', 'statuses'], true),
            'refusal' => $refusal,
            'settings' => $typed + Settings::all(),
        ] + self::formArguments());
    }

    /** What every form on the page needs. */
    public static function formArguments(): array
    {
        return ['mayConnect' => current_user_can(self::TO_CONNECT), 'nonce' => wp_create_nonce(self::NONCE)];
    }

    /** The shop would otherwise stop sending unnoticed. */
    public static function callAttention(): void
    {
        $isOurPage = get_current_screen()->id === 'woocommerce_page_alsobought';
        $reason = !$isOurPage && Settings::isConnected() && current_user_can(self::TO_SEE) ? Service::sync()->attention() : null;
        if ($reason !== null) {
            $text = esc_html(Service::messages()->attention($reason));
            wp_admin_notice("$text " . self::link(__('Settings', 'alsobought')), ['type' => 'warning']);
        }
    }

    /** Why nothing was saved, or null. */
    private static function act(string $action): ?string
    {
        if (in_array($action, ['connect', 'answer'], true) && !current_user_can(self::TO_CONNECT)) {
            return __('Only an administrator can change the connection.', 'alsobought');
        }
        if ($action === 'connect') {
            return self::connect();
        }
        if (!Settings::isConnected()) {
            return null;
        }
        if ($action === 'answer' && !Service::sync()->answer(self::posted('question'), self::posted('answer'))) {
            return __('That question is no longer open.', 'alsobought');
        }
        if ($action === 'places') {
            self::savePlaces();
        } elseif ($action === 'statuses') {
            Statuses::choose(array_map('boolval', (array) ($_POST['statuses'] ?? [])));
            Jobs::compare();
        } elseif ($action === 'compare') {
            Jobs::compare();
        }
        return null;
    }

    private static function connect(): ?string
    {
        [$typed, $saved] = [self::postedConnection(), Settings::all()];
        // The saved key is never sent to another address.
        if ($typed['key'] === '' && $typed['url'] === $saved['url']) {
            $typed['key'] = $saved['key'];
        }
        // The status on the page tests the saved connection, so the form's switch is saved even in an outage.
        if (Settings::isConnected() && [$typed['url'], $typed['key']] === [$saved['url'], $saved['key']]) {
            Settings::save($typed);
            return null;
        }
        $refusal = Service::messages()->testConnection($typed['url'], $typed['key']);
        if ($refusal !== null) {
            return $refusal;
        }
        Settings::save($typed);
        try {
            Service::sync()->connect();
        } catch (\RuntimeException $error) {
            Settings::save($saved);
            return __('The plugin could not make its tables.', 'alsobought') . ' ' . $error->getMessage();
        }
        Privacy::recallErasures();
        return null;
    }

    private static function savePlaces(): void
    {
        $changes = ['interleave' => self::posted('interleave') !== ''];
        foreach (['related', 'product', 'cart'] as $place) {
            $changes[$place] = self::posted($place) !== '';
            $changes["{$place}_length"] = min(Settings::LONGEST_LIST, max(0, (int) self::posted("{$place}_length")));
        }
        Settings::save($changes);
    }

    private static function postedConnection(): array
    {
        return [
            'url' => untrailingslashit(self::posted('url')),
            'key' => self::posted('key'),
            'all_guests' => self::posted('all_guests') !== '',
        ];
    }

    private static function posted(string $name): string
    {
        return is_string($_POST[$name] ?? null) ? trim(wp_unslash($_POST[$name])) : '';
    }

    private static function link(string $text): string
    {
        return sprintf('<a href="%s">%s</a>', esc_url(admin_url('admin.php?page=alsobought')), esc_html($text));
    }
}
