<?php

// A shop with a home page, product pages, a cart and a page cache. The cookie `customer` is its login,
// and `cart` its cart's number.

if (preg_match('/\.js$/', $_SERVER['REQUEST_URI'] ?? '')) {
    return false;
}
require_once __DIR__ . '/prestashop.php';
require getenv('SHOP_MODULE') . '/alsobought.php';

$customerId = (int) ($_COOKIE['customer'] ?? 0);
$context = Context::getContext();
$context->shop = new ObjectModel(['id' => 1]);
$context->customer = Customer::load($customerId);
$context->cookie = new ObjectModel(['id_customer' => $customerId, 'id_cart' => (int) ($_COOKIE['cart'] ?? 1)]);
$context->controller = new ObjectModel(['php_self' => isset($_GET['id_product']) ? 'product' : 'index']);
$context->language = new ObjectModel(['id' => 1]);
$context->link = new Link();
$context->smarty = new Smarty();
$GLOBALS['module'] = $module = new Alsobought();

if (PHP_SAPI === 'cli') {
    return;
}
if (($_GET['controller'] ?? 'product') !== 'product') {
    require getenv('SHOP_MODULE') . '/controllers/front/' . basename($_GET['controller']) . '.php';
    $class = "Alsobought$_GET[controller]ModuleFrontController";
    $controller = new $class();
    $controller->context = $context;
    $controller->module = $module;
    $controller->init();
    $controller->initContent();
} elseif (isset($_POST['add'])) {
    $product = new Product(['id' => $_POST['id_product']]);
    $cart = new ObjectModel(['id' => $context->cookie->id_cart]);
    hook('actionCartUpdateQuantityBefore', ['cart' => $cart, 'product' => $product, 'operator' => 'up']);
    echo 'Added';
} elseif (isset($_GET['checkout'])) {
    hook('actionValidateOrder', ['customer' => $context->customer]);
} else {
    $cached = _PS_CACHE_DIR_ . '/page-' . md5($_SERVER['REQUEST_URI']);
    if (!is_file($cached)) {
        ob_start();
        Media::addJsDef(['prestashop' => ['customer' => ['is_logged' => $context->customer->isLogged()]]]);
        hook('actionFrontControllerSetMedia');
        $productId = (int) Tools::getValue('id_product');
        echo $productId ? hook('displayFooterProduct', ['product' => ['id_product' => $productId]]) : hook('displayHome');
        echo "<form method='post'><input name='id_product' value='$productId'>
            <button name='add' data-button-action='add-to-cart'>Add to cart</button></form>
            <a href='/?controller=product&id_product=$productId&id_currency=2'>USD</a>
            <a href='/?controller=product&id_product=$productId&id_lang=2' data-iso-code='fr'>French</a>
            <form method='post' action='/?controller=product&id_product=$productId'><button>Customise</button></form>
            <a href='/?delete=1&id_product=$productId'>Remove</a>
            <script src='/alsobought/views/js/shop.js'></script>";
        file_put_contents($cached, ob_get_clean());
    }
    readfile($cached);
}
