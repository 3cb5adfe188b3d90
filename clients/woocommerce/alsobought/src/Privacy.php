<?php

namespace Alsobought\WooCommerce;

use Alsobought\Failure;
use Alsobought\Guest;

/** WordPress's tools for exporting and erasing a person's data, which know people by e-mail address. */
final class Privacy
{
    /** Marks a review that is never to be sent again. The service itself remembers erased orders. */
    public const ERASED = '_alsobought_erased';

    public static function register(): void
    {
        add_filter('wp_privacy_personal_data_exporters', static fn ($all) => $all + [
            'alsobought' => ['exporter_friendly_name' => 'alsobought', 'callback' => [self::class, 'export']],
        ]);
        add_filter('wp_privacy_personal_data_erasers', static fn ($all) => $all + [
            'alsobought' => ['eraser_friendly_name' => 'alsobought', 'callback' => [self::class, 'erase']],
        ]);
        add_action('deleted_user', static fn ($userId) => Queue::add('erase', [(string) $userId]));
        add_action('admin_init', static fn () => wp_add_privacy_policy_content('alsobought', '<p>' . esc_html__(
            'To recommend products we keep what you viewed, added to your cart, bought and rated, on a server that we run. Views and cart additions are kept for 180 days. If you are not logged in, the cookie alsobought_visitor recognises your browser for 30 days.',
            'alsobought'
        ) . '</p>'));
    }

    /** @return array|\WP_Error */
    public static function export(string $email)
    {
        try {
            $users = array_filter(array_map([Service::forJobs(), 'getUser'], self::userIds($email)));
        } catch (Failure $failure) {
            // An export with a part missing must not pass for complete.
            return new \WP_Error('alsobought', esc_html('alsobought: ' . $failure->getMessage()));
        }
        $items = [];
        foreach ($users as $user) {
            $interests = $user['interests'] ? [['interests' => implode(', ', $user['interests'])]] : [];
            foreach (array_merge($interests, $user['events']) as $fields) {
                $fields = array_filter($fields, 'is_scalar');
                $items[] = [
                    'group_id' => 'alsobought',
                    'group_label' => __('Product recommendations', 'alsobought'),
                    'item_id' => 'alsobought-' . count($items),
                    'data' => array_map(static fn ($name, $value) => compact('name', 'value'), array_keys($fields), $fields),
                ];
            }
        }
        return ['data' => $items, 'done' => true];
    }

    public static function erase(string $email): array
    {
        // WooCommerce hides reviews from WordPress's own eraser, so they keep their author.
        $account = get_user_by('email', $email);
        foreach (array_filter(['author_email' => $email, 'user_id' => $account ? $account->ID : 0]) as $field => $author) {
            foreach (get_comments([$field => $author, 'post_type' => 'product', 'status' => 'any', 'fields' => 'ids']) as $id) {
                update_comment_meta($id, self::ERASED, 1);
            }
        }
        // Through the queue, so that it comes after any of this person's orders and views that wait there.
        Queue::add('erase', self::userIds($email));
        $erased = Sync::send(10) && Queue::size('erase') === 0;
        $pending = __('alsobought has not confirmed the erasure yet. It is queued, and will be sent until it arrives.', 'alsobought');
        return ['items_removed' => $erased, 'items_retained' => !$erased, 'messages' => $erased ? [] : [$pending], 'done' => true];
    }

    /** The same address may have bought both as a guest and with an account. */
    private static function userIds(string $email): array
    {
        $account = get_user_by('email', $email);
        return array_values(array_filter([Guest::fromEmail($email), $account ? (string) $account->ID : null]));
    }
}
