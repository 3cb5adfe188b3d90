<?php

// Stand-ins for the little of PrestaShop 8 that the module calls. They are classes with its global names.
// phpcs:disable PSR1.Classes.ClassDeclaration

const _PS_VERSION_ = '8.2.1';
const _DB_PREFIX_ = 'ps_';
define('_PS_CACHE_DIR_', getenv('SHOP_FOLDER'));
date_default_timezone_set('Europe/Paris');
set_error_handler(static function (int $level, string $message, string $file, int $line): bool {
    throw new ErrorException($message, 0, $level, $file, $line);
});

function sql(string $query, ...$values): PDOStatement
{
    $statement = Db::getInstance()->getLink()->prepare($query);
    $statement->execute($values);
    return $statement;
}

function hook(string $name, array $params = [])
{
    global $module;
    return sql('SELECT 1 FROM ps_configuration WHERE name = ?', "hook $name")->fetch() ? $module->{"hook$name"}($params) : null;
}

/** Takes any arguments and any call, for the parts whose answers do not matter here. */
class Anything
{
    public function __call(string $name, array $arguments)
    {
        return $arguments[0] ?? null;
    }

    public static function __callStatic(string $name, array $arguments)
    {
        return null;
    }
}

class Presenter
{
    public function present($settings, array $product): array
    {
        return $product;
    }
}

class_alias(Presenter::class, 'PrestaShop\PrestaShop\Adapter\Presenter\Product\ProductListingPresenter');
foreach (['Image\ImageRetriever', 'Product\PriceFormatter', 'Product\ProductColorsRetriever'] as $name) {
    class_alias(Anything::class, "PrestaShop\\PrestaShop\\Adapter\\$name");
}
foreach (['Cache', 'Shop', 'ProductAssembler', 'ProductPresenterFactory'] as $name) {
    class_alias(Anything::class, $name);
}

/** It has no way to query but the connection, because PrestaShop's own ways answer from its object cache. */
class Db
{
    public static function getInstance(): self
    {
        return new self();
    }

    public function getLink(): PDO
    {
        static $link;
        return $link ??= new PDO(getenv('SHOP_DSN'), 'root', '', [PDO::ATTR_STRINGIFY_FETCHES => true]);
    }
}

class Configuration
{
    public static function get(string $name)
    {
        return sql('SELECT value FROM ps_configuration WHERE name = ?', $name)->fetchColumn();
    }

    public static function getGlobalValue(string $name)
    {
        return self::get($name);
    }

    public static function updateGlobalValue(string $name, string $value): void
    {
        sql('REPLACE INTO ps_configuration VALUES (?, ?)', $name, $value);
    }

    public static function deleteByName(string $name): void
    {
        sql('DELETE FROM ps_configuration WHERE name = ?', $name);
    }
}

class Tools
{
    public static function getValue(string $name)
    {
        return $_POST[$name] ?? $_GET[$name] ?? false;
    }
}

class Media
{
    public static function addJsDef(array $variables): void
    {
        echo '<script>Object.assign(window, ', json_encode($variables), ')</script>';
    }
}

class Link
{
    public function getModuleLink(string $module, string $controller): string
    {
        return "/?controller=$controller";
    }

    public function getProductLink(int $id): string
    {
        return "http://shop.example/?id_product=$id";
    }
}

#[AllowDynamicProperties]
class Context
{
    public static function getContext(): self
    {
        static $context;
        return $context ??= new self();
    }

    public function getTranslator(): Anything
    {
        return new Anything();
    }
}

class Smarty
{
    public array $variables = [];

    public function assign(string $name, $value): void
    {
        $this->variables[$name] = $value;
    }
}

#[AllowDynamicProperties]
class Module
{
    public function __construct()
    {
        $this->context = Context::getContext();
    }

    public function install()
    {
        return $this->enable();
    }

    public function uninstall()
    {
        return (bool) sql("DELETE FROM ps_configuration WHERE name LIKE 'hook %'");
    }

    public function enable($forceAll = false)
    {
        return true;
    }

    public function registerHook(array $names): bool
    {
        foreach ($names as $name) {
            Configuration::updateGlobalValue("hook $name", '1');
        }
        return true;
    }

    /** A list in the outline of the Classic theme. */
    public function fetch(): string
    {
        ['place' => $place, 'id' => $listId, 'products' => $products] = $this->context->smarty->variables['alsobought'];
        $cards = array_map(
            static fn (int $id): string => "<article data-id-product='$id'><a href='/?id_product=$id#/1-size-l'>Mug</a>
                <a href='#' data-link-action='quickview'>Quick view</a></article>",
            array_column($products, 'id_product')
        );
        return "<section data-alsobought-place='$place' data-alsobought-list='$listId'>" . implode($cards) . '</section>';
    }

    protected function trans(string $text): string
    {
        return $text;
    }
}

#[AllowDynamicProperties]
class ModuleFrontController extends Anything
{
    protected function ajaxRender(string $text): void
    {
        echo $text;
    }
}

#[AllowDynamicProperties]
class ObjectModel extends Anything
{
    public function __construct(array $fields = [])
    {
        foreach ($fields as $name => $value) {
            $this->$name = $value;
        }
    }
}

class Order extends ObjectModel
{
}

class OrderDetail extends ObjectModel
{
}

class OrderSlip extends ObjectModel
{
}

class Combination extends ObjectModel
{
}

class SpecificPrice extends ObjectModel
{
}

class StockAvailable extends ObjectModel
{
}

class Customer extends ObjectModel
{
    public static function load(int $id): self
    {
        return new self(['id' => $id] + (sql('SELECT * FROM ps_customer WHERE id_customer = ?', $id)->fetch(PDO::FETCH_ASSOC) ?: []));
    }

    public function isLogged(): bool
    {
        return $this->id && !$this->is_guest;
    }
}

class Product extends ObjectModel
{
    public static function priceCalculation(int $shop, int $id, ?int $combination, $country, $state, $postcode, int $currency): float
    {
        return (10 * $id + ($combination ? 1 : 0)) * $currency;
    }

    /** As in PrestaShop, the first answer is kept until the cache is reset. */
    public static function getQuantity(int $id): int
    {
        return $GLOBALS['quantities'][$id] ??= (int) sql('SELECT quantity FROM ps_product WHERE id_product = ?', $id)->fetchColumn();
    }

    public static function resetStaticCache(): void
    {
        $GLOBALS['quantities'] = [];
    }

    /** Product 6 is for customers only. */
    public static function checkAccessStatic(int $id, int $customerId): bool
    {
        return $id !== 6 || $customerId > 0;
    }

    public static function getProductName(int $id): string
    {
        return "Mug $id";
    }
}
