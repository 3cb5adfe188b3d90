<?php

namespace Alsobought\WooCommerce;

use Alsobought\Client;

/** One method for each kind of queued row: it reads the thing as it is now and writes that to the client. */
final class Sender
{
    private const MOST_LABELS = 200;

    private Client $client;

    public function __construct(Client $client)
    {
        $this->client = $client;
    }

    /** Variations are not sent: order lines name the parent, whose stock and price follow theirs. */
    public function product(int $id): void
    {
        $product = wc_get_product($id);
        if (!$product) {
            $this->client->deleteProduct($id);
            return;
        }
        if ($product->is_type('variation')) {
            return;
        }
        $this->client->product($id, [
            'title' => Records::text($product->get_name()),
            'categories' => array_map([self::class, 'categoryPath'], self::terms($id, 'product_cat')),
            'tags' => self::names($id, 'product_tag'),
            'brand' => self::names($id, 'product_brand')[0] ?? null,
            'price' => is_numeric($product->get_price()) ? max(0, (float) $product->get_price()) : null,
            'url' => $product->get_permalink(),
            'image_url' => wp_get_attachment_image_url((int) $product->get_image_id(), 'woocommerce_thumbnail') ?: null,
            'sku' => $product->get_sku(),
            'available' => $product->get_status() === 'publish'
                && !$product->get_post_password()
                && in_array($product->get_catalog_visibility(), ['visible', 'catalog'], true)
                && $product->is_in_stock(),
        ]);
    }

    public function order(int $id): void
    {
        $order = wc_get_order($id);
        if (!$order instanceof \WC_Order || $order->get_type() !== 'shop_order' || !$order->is_paid()) {
            $this->client->cancelOrder($id);
            return;
        }
        $lines = [];
        foreach ($order->get_items() as $itemId => $item) {
            $lines[] = Records::line(
                $item->get_product_id(),
                (float) $item->get_quantity(),
                (float) $item->get_total(),
                (float) $order->get_qty_refunded_for_item($itemId),
                (float) $order->get_total_refunded_for_item($itemId)
            );
        }
        // An order sent with no user would keep the one that it had.
        $userId = $order->get_meta('_anonymized') === 'yes'
            ? "anonymised-$id"
            : Records::userId($order->get_customer_id(), $order->get_billing_email());
        $created = $order->get_date_created();
        $this->client->order($id, $userId, array_filter($lines), ['timestamp' => $created ? min(time(), $created->getTimestamp()) : null]);
    }

    public function review(int $id): void
    {
        $review = get_comment($id);
        if (!$review || $review->comment_approved !== '1' || get_post_type($review->comment_post_ID) !== 'product') {
            return;
        }
        $rating = (int) get_comment_meta($id, 'rating', true);
        $userId = Records::userId((int) $review->user_id, $review->comment_author_email);
        // Reviews outlive an erasure and a deleted account, and must not bring their author back.
        $erased = get_comment_meta($id, Privacy::ERASED, true) || ($review->user_id && !get_userdata($review->user_id));
        if ($rating > 0 && $userId !== null && !$erased) {
            $this->client->event([
                'type' => 'rating',
                'user_id' => $userId,
                'product_id' => $review->comment_post_ID,
                'rating' => $rating,
                'timestamp' => $review->comment_date_gmt . 'Z',
            ]);
        }
    }

    public function unrate(array $userAndProduct): void
    {
        $this->client->removeRating(...$userAndProduct);
    }

    public function merge(array $fromAndInto): void
    {
        $this->client->merge(...$fromAndInto);
    }

    public function event(array $event): void
    {
        $this->client->event($event);
    }

    public function erase(string $userId): void
    {
        $this->client->eraseUser($userId);
    }

    private static function categoryPath(\WP_Term $category): string
    {
        $ids = array_reverse(get_ancestors($category->term_id, 'product_cat', 'taxonomy'));
        $parents = array_map(static fn ($id) => get_term($id)->name ?? '', $ids);
        return Records::categoryPath([...$parents, $category->name]);
    }

    private static function names(int $productId, string $taxonomy): array
    {
        return array_map([Records::class, 'text'], array_column(self::terms($productId, $taxonomy), 'name'));
    }

    /** @return \WP_Term[] */
    private static function terms(int $productId, string $taxonomy): array
    {
        $terms = get_the_terms($productId, $taxonomy);
        return is_array($terms) ? array_slice($terms, 0, self::MOST_LABELS) : [];
    }
}
