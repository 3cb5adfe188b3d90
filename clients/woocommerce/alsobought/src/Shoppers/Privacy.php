<?php

namespace Alsobought\WooCommerce\Shoppers;

use Alsobought\Failure;
use Alsobought\Guest;
use Alsobought\Sync\Forgotten;
use Alsobought\WooCommerce\Sending\Orders;
use Alsobought\WooCommerce\Sending\WordPressDatabase;
use Alsobought\WooCommerce\Service;
use Alsobought\WooCommerce\Settings;

defined('ABSPATH') || exit;

/** WordPress's tools for exporting and erasing a person's data, which know people by e-mail address. */
final class Privacy
{
    private const ERASE_SECONDS = 10;

    public static function register(): void
    {
        add_filter('wp_privacy_personal_data_exporters', static fn ($all) => $all + [
            'alsobought' => ['exporter_friendly_name' => 'alsobought', 'callback' => [self::class, 'export']],
        ]);
        add_filter('wp_privacy_personal_data_erasers', static fn ($all) => $all + [
            'alsobought' => ['eraser_friendly_name' => 'alsobought', 'callback' => [self::class, 'erase']],
        ]);
        // Once the account is gone, WooCommerce makes its orders a guest's.
        add_action('delete_user', [self::class, 'eraseAccount'], 1);
        add_action('admin_init', static function (): void {
            $text = __('To recommend products we keep what you viewed, added to your cart, bought and rated, on a server that we run. Views and cart additions are kept for 180 days. If you are not logged in and have agreed to it, the cookie alsobought_visitor recognises your browser for 30 days. When you follow a recommendation, your browser tab notes which list it came from until you close it. When you buy the product, a cookie that lasts a minute at most passes that on to us.', 'alsobought');
            wp_add_privacy_policy_content('alsobought', '<p>' . esc_html($text) . '</p>');
        });
    }

    /** @return array|\WP_Error */
    public static function export(string $email)
    {
        try {
            $users = array_filter(array_map([Service::sync()->jobClient(), 'getUser'], self::userIds($email)));
        } catch (Failure $failure) {
            // An export with a part missing must not pass for complete.
            $message = esc_html('alsobought: ' . Service::messages()->problem($failure->cause()));
            // WordPress's export screen prints a WP_Error as "[object Object]".
            return wp_doing_ajax() ? wp_send_json_error($message) : new \WP_Error('alsobought', $message);
        }
        $items = [];
        foreach ($users as $user) {
            $interests = $user['interests'] ? [['interests' => implode(', ', $user['interests'])]] : [];
            foreach (array_merge($interests, $user['events']) as $fields) {
                $items[] = [
                    'group_id' => 'alsobought',
                    'group_label' => __('Product recommendations', 'alsobought'),
                    'item_id' => 'alsobought-' . count($items),
                    'data' => self::exportRows($fields),
                ];
            }
        }
        return ['data' => $items, 'done' => true];
    }

    public static function erase(string $email): array
    {
        $sync = Service::sync();
        $account = get_user_by('email', $email);
        $sync->erase(self::userIds($email), $account ? Orders::ofCustomer($account->ID) : []);
        $sync->work(self::ERASE_SECONDS);
        $waits = $sync->waiting('erase') > 0;
        $message = __('alsobought has not confirmed the erasure yet. It is queued, and will be sent until it arrives.', 'alsobought');
        return [
            'items_removed' => !$waits,
            'items_retained' => $waits,
            'messages' => $waits ? [$message] : [],
            'done' => true,
        ];
    }

    public static function eraseAccount($userId): void
    {
        Service::sync()->erase([(string) $userId], Orders::ofCustomer((int) $userId));
    }

    /** An account can shop on every site of a network, also on those of which it is no member. */
    public static function eraseFromNetwork($userId): void
    {
        foreach (get_sites(['fields' => 'ids', 'number' => 0]) as $site) {
            switch_to_blog($site);
            if (Settings::isConnected()) {
                self::eraseAccount($userId);
            }
            restore_current_blog();
        }
    }

    /** Notes the erasures that WordPress has on file, some of which were made while the plugin was off. */
    public static function recallErasures(): void
    {
        $forgotten = new Forgotten(new WordPressDatabase());
        $requests = get_posts([
            'post_type' => 'user_request',
            'post_name__in' => ['remove_personal_data'],
            'post_status' => 'request-completed',
            'numberposts' => -1,
        ]);
        foreach ($requests as $post) {
            $request = new \WP_User_Request($post);
            $time = $request->completed_timestamp ?: $request->modified_timestamp;
            $userIds = array_filter([Guest::fromEmail($request->email), (string) $request->user_id]);
            $forgotten->add(Forgotten::USER, $userIds, (int) $time);
        }
    }

    private static function exportRows(array $fields): array
    {
        $labels = [
            'product' => __('Product', 'alsobought'),
            'product_id' => __('Product number', 'alsobought'),
            'type' => __('Action', 'alsobought'),
            'timestamp' => __('Time', 'alsobought'),
            'rating' => __('Rating', 'alsobought'),
            'quantity' => __('Quantity', 'alsobought'),
            'price' => __('Price', 'alsobought'),
            'currency' => __('Currency', 'alsobought'),
            'order_id' => __('Order', 'alsobought'),
            'interests' => __('Interests', 'alsobought'),
        ];
        $product = isset($fields['product_id']) ? wc_get_product((int) $fields['product_id']) : null;
        $rows = [];
        foreach (array_filter(['product' => $product ? $product->get_name() : null] + $fields, 'is_scalar') as $name => $value) {
            $rows[] = ['name' => $labels[$name] ?? $name, 'value' => $value];
        }
        return $rows;
    }

    /** The same address may have bought both as a guest and with an account. */
    private static function userIds(string $email): array
    {
        $account = get_user_by('email', $email);
        return array_values(array_filter([Guest::fromEmail($email), $account ? (string) $account->ID : null]));
    }
}
