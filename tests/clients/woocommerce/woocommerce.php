<?php

// A stand-in for as much of WooCommerce as the plugin uses, with orders in posts storage.

/** A product, an order or an item. `get_x()` gives its field x, which a post keeps as JSON. */
class Record
{
    public array $fields;

    public function __construct(array $fields) { $this->fields = $fields; }
    public function __call(string $getter, array $given) { return $this->fields[substr($getter, 4)] ?? null; }
    public function get_meta(string $key) { return $this->fields[$key] ?? ''; }
    public function update_meta_data(string $key, $value) { $this->fields[$key] = $value; }
    public function save_meta_data() {}
    public function get_date_created() { return new DateTime('@' . ($this->fields['time'] ?? 1700000000)); }

    public static function load($id, string ...$types)
    {
        return in_array(get_post_type($id), $types, true) ? new static(json_decode(post_field($id, 'post_content'), true)) : false;
    }

    public function store(string $type, string $status, int $parent = 0): void
    {
        $values = [$this->fields['id'], $type, $status, $parent, json_encode($this->fields)];
        sql('REPLACE INTO wp_posts VALUES (%s, %s, %s, %s, %s, NOW(6))', ...$values);
    }
}

class WC_Product extends Record
{
    /** A currency switcher doubles the price that is shown to whoever made this request. */
    public function get_price(string $context = 'view') { return $context === 'edit' ? $this->fields['price'] : 2 * (float) $this->fields['price']; }
    public function get_status() { return 'publish'; }
    public function get_catalog_visibility() { return $this->fields['visibility'] ?? 'visible'; }
    public function get_attributes() { return $this->is_type('variation') ? $this->fields['choices'] : array_map(static fn ($each) => new WC_Product_Attribute($each), $this->fields['attributes'] ?? []); }
    public function get_children() { return $this->fields['children'] ?? []; }
    public function get_permalink() { return get_permalink($this->fields['id']); }
    public function get_upsell_ids() { return $this->fields['upsell_ids'] ?? []; }
    public function is_type(string $type) { return $type === (isset($this->fields['parent_id']) ? 'variation' : $this->fields['type'] ?? 'simple'); }
    public function get_date_on_sale_from() { return isset($this->fields['sale_from']) ? new DateTime('@' . $this->fields['sale_from']) : null; }
    public function get_date_on_sale_to() { return isset($this->fields['sale_to']) ? new DateTime('@' . $this->fields['sale_to']) : null; }
    public function is_visible() { return $this->get_catalog_visibility() !== 'hidden'; }
    public function is_in_stock() { return true; }
}

class WC_Product_Attribute extends Record
{
    public function is_taxonomy() { return false; }
}

class WC_Order extends Record
{
    /** @var Record[] */
    private array $items;

    public function get_items($type = 'line_item')
    {
        $this->items ??= array_map(static fn ($item) => new Record($item), $this->fields['items']);
        return array_filter($this->items, static fn ($item) => in_array($item->get_type() ?? 'line_item', (array) $type, true));
    }

    public function get_refunds() { return array_map(static fn ($refund) => new self($refund), $this->fields['refunds'] ?? []); }
    public function get_total() { return array_sum(array_column($this->fields['items'], 'total')) + ($this->fields['shipping'] ?? 0); }
    public function get_total_refunded() { return array_sum(array_column($this->fields['refunds'] ?? [], 'amount')); }
    public function get_qty_refunded_for_item($key) { return $this->refunded($key, 'quantity'); }
    public function get_total_refunded_for_item($key) { return -$this->refunded($key, 'total'); }
    public function save_meta_data() { $this->save(); }

    public function save(): void
    {
        $this->fields += ['customer_id' => 0, 'billing_email' => '', 'currency' => 'EUR'];
        $this->fields['items'] = array_column($this->items ?? [], 'fields') ?: $this->fields['items'];
        $this->store('shop_order', $this->fields['status'] ?? 'wc-processing');
        sql("REPLACE INTO wp_postmeta VALUES (%s, '_customer_user', %s)", $this->fields['id'], $this->fields['customer_id']);
        do_action('woocommerce_update_order', $this->fields['id']);
    }

    private function refunded($key, string $field)
    {
        return array_sum(array_column(array_column(array_column($this->fields['refunds'] ?? [], 'items'), $key), $field));
    }
}

class WC_Cart
{
    public array $cart_contents = [];

    public function get_cart() { return $this->cart_contents; }
}

class WC_Shortcode_Products
{
    private array $ids;

    public function __construct(array $attributes) { $this->ids = array_filter(explode(',', $attributes['ids'])); }

    public function get_content(): string
    {
        $card = static fn ($id) => sprintf(
            '<li><a href="%s">%s</a> <a class="add_to_cart_button" href="%s">Add</a></li>',
            get_permalink($id),
            wc_get_product($id)->get_name(),
            apply_filters('woocommerce_product_add_to_cart_url', add_query_arg(['add-to-cart' => $id], $_SERVER['REQUEST_URI']), wc_get_product($id))
        );
        return '<ul>' . implode('', array_map($card, $this->ids)) . '</ul>';
    }
}

class WC_AJAX
{
    public static function get_endpoint($name) { return "/?wc-ajax=$name"; }
}

class WC_Cache_Helper
{
    public static function set_nocache_constants() { $GLOBALS['do_not_cache'] = true; }
}

function WC() { return $GLOBALS['woocommerce'] ??= (object) ['cart' => new WC_Cart()]; }
function wc_get_product($id) { return WC_Product::load($id, 'product', 'product_variation'); }
function wc_get_order($id) { return WC_Order::load($id, 'shop_order'); }
function wc_get_is_paid_statuses() { return ['processing', 'completed']; }
function wc_get_is_pending_statuses() { return ['pending']; }
function wc_get_order_statuses() { return ['wc-processing' => 'Processing', 'wc-cancelled' => 'Cancelled', 'wc-delivered' => 'Delivered']; }
function is_checkout() { return isset($_GET['pay']); }
function wc_price($amount) { return number_format($amount, 2); }
function wc_get_page_id() { return 0; }
function wc_attribute_label($name) { return ucfirst($name); }
function is_product() { return isset($_GET['product']); }
function is_cart() { return isset($_GET['cart']); }
function has_block() { return false; }
function woocommerce_store_api_register_endpoint_data() {}

function wc_implode_html_attributes(array $attributes): string
{
    return implode(' ', array_map(static fn ($name) => "$name=\"$attributes[$name]\"", array_keys($attributes)));
}

function wc_get_logger()
{
    return new class {
        public function warning(string $message) { remember('log', [...recall('log', []), $message]); }
    };
}
