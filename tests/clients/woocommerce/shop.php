<?php

// A shop that runs the plugin behind a page cache. Required from the command line, it only starts up.

require __DIR__ . '/wordpress.php';
require __DIR__ . '/woocommerce.php';
require getenv('SHOP_PLUGIN') . '/alsobought.php';

add_filter('alsobought_client_options', static fn ($options) => $options + ['timeout' => recall('timeout', 10)]);
add_filter('wp_consent_cookie_prefix', static fn () => 'banner');

if (PHP_SAPI !== 'cli' && strpos($_SERVER['REQUEST_URI'], '/alsobought/') === 0) {
    return false;
}
$cacheKey = 'page ' . ($_SERVER['REQUEST_URI'] ?? '');
// The careless kind of cache, which gives even a customer's page to everybody.
if (recall($cacheKey)) {
    exit(recall($cacheKey));
}

do_action('woocommerce_init');
if (PHP_SAPI === 'cli') {
    return;
}
do_action('wp');
WC()->cart->cart_contents = recall('cart', []);

function product_grid(string $class, array $ids): string
{
    return "<div class='$class'>" . (new WC_Shortcode_Products(['ids' => implode(',', $ids)]))->get_content() . '</div>';
}

function check_out(): void
{
    $items = [];
    foreach (WC()->cart->get_cart() as $key => $inCart) {
        $price = wc_get_product($inCart['product_id'])->get_price('edit');
        $item = new Record(['product_id' => $inCart['product_id'], 'quantity' => $inCart['quantity'], 'total' => $inCart['quantity'] * $price]);
        do_action('woocommerce_checkout_create_order_line_item', $item, $key, $inCart);
        $items[] = $item->fields;
    }
    $order = new WC_Order(['id' => (int) $_GET['checkout'], 'billing_email' => $_GET['email'], 'time' => time(), 'items' => $items]);
    $order->save();
    do_action('woocommerce_checkout_order_created', $order);
    $order->save();
    remember('cart', []);
}

// Like WooCommerce, it then shows the page at the very address that added the product, unless a filter redirects.
if (isset($_GET['add-to-cart'])) {
    $id = (int) $_GET['add-to-cart'];
    WC()->cart->cart_contents["item $id"] ??= ['product_id' => $id, 'quantity' => 0];
    WC()->cart->cart_contents["item $id"]['quantity']++;
    do_action('woocommerce_add_to_cart', "item $id", $id);
    remember('cart', WC()->cart->cart_contents);
    if ($url = apply_filters('woocommerce_add_to_cart_redirect', false)) {
        exit(header("Location: $url"));
    }
    WC_Cache_Helper::set_nocache_constants();
    nocache_headers();
}

ob_start();
if (isset($_POST['action'])) {
    do_action("wp_ajax_$_POST[action]");
} elseif (is_admin()) {
    echo '<meta charset="utf-8"><script>ajaxurl = "/";</script>';
    do_action('admin_notices');
    do_action('admin_menu');
} elseif (isset($_GET['wc-ajax'])) {
    do_action('wc_ajax_' . $_GET['wc-ajax']);
} elseif (is_checkout()) {
    echo "<form><input name='email' value='guest@example.com'><button name='checkout' value='$_GET[pay]'>Pay</button></form>";
} elseif (isset($_GET['checkout'])) {
    check_out();
    echo 'Thank you';
} elseif (is_cart()) {
    $ids = apply_filters('woocommerce_cart_crosssell_ids', $_GET['picked'] ?? [], WC()->cart);
    echo product_grid('cross-sells', array_slice($ids, 0, apply_filters('woocommerce_cross_sells_total', 2)));
} elseif (is_product()) {
    $id = get_queried_object_id();
    foreach (wc_get_product($id)->get_children() ?: [$id] as $buyable) {
        echo "<form><button class='single_add_to_cart_button' name='add-to-cart' value='$buyable'>Buy</button></form>";
    }
    if ($original = wc_get_product($id)->get_original()) {
        echo '<link rel="alternate" hreflang="en" href="' . get_permalink($original) . '">';
    }
    do_action('woocommerce_after_single_product_summary');
    $arguments = ['limit' => recall('related length', 4), 'excluded_ids' => [0, $id, ...wc_get_product($id)->get_upsell_ids()]];
    echo product_grid('related', apply_filters('woocommerce_related_products', recall('own related', [4]), $id, $arguments));
} elseif (isset($_GET['list'])) {
    echo $GLOBALS['render_block'](['list' => $_GET['list']]);
}
do_action('wp_footer');
echo implode('', $GLOBALS['scripts'] ?? []);
if ((is_product() || isset($_GET['list'])) && !isset($GLOBALS['do_not_cache'])) {
    remember($cacheKey, ob_get_contents());
}
