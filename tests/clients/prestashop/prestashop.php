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

/** As in PrestaShop, a hook is skipped for an employee who is not SuperAdmin and whose profile may not view the module. */
function hook(string $name, array $params = [])
{
    global $module;
    $runs = sql('SELECT 1 FROM ps_module_shop')->fetch() && $module->isRegisteredInHook($name) && $module->getPermission('view');
    return $runs ? $module->{"hook$name"}($params) : null;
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

class Shop extends Anything
{
    public const CONTEXT_SHOP = 1;

    public int $id = 1;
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
foreach (['Cache', 'Currency', 'ProductAssembler', 'ProductPresenterFactory'] as $name) {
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

    public static function getIsset(string $name): bool
    {
        return isset($_POST[$name]);
    }
}

class Access
{
    public function addModuleAccess($profileId, $roleId): void
    {
        sql('INSERT IGNORE INTO ps_module_access VALUES (?, ?)', $profileId, $roleId);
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

    public function getAdminLink(): string
    {
        return '/admin';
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

    public function getCurrentLocale(): Anything
    {
        return new Anything();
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

    /** The back office's templates give their variables. */
    public function fetch(): string
    {
        return json_encode($this->variables['alsobought']);
    }
}

#[AllowDynamicProperties]
class Module
{
    public function __construct()
    {
        $this->context = Context::getContext();
    }

    public static function getInstanceByName(): self
    {
        return $GLOBALS['module'];
    }

    public function install()
    {
        sql("INSERT INTO ps_authorization_role VALUES (1, 'ROLE_MOD_MODULE_ALSOBOUGHT_READ'), (2, 'ROLE_MOD_MODULE_ALSOBOUGHT_UPDATE')");
        return $this->enable();
    }

    public function uninstall()
    {
        sql("DELETE FROM ps_configuration WHERE name LIKE 'hook %'");
        sql('DELETE FROM ps_authorization_role');
        sql('DELETE FROM ps_module_access');
        return $this->disable(true);
    }

    public function enable($forceAll = false)
    {
        return (bool) sql('INSERT INTO ps_module_shop VALUES (1, 1)');
    }

    public function disable($forceAll = false)
    {
        return (bool) sql('DELETE FROM ps_module_shop');
    }

    public function getPermission(string $right): bool
    {
        $profileId = $this->context->employee->id_profile ?? 1;
        $sql = 'SELECT 1 FROM ps_module_access WHERE id_profile = ? AND id_authorization_role = ?';
        return $profileId === 1 || sql($sql, $profileId, $right === 'view' ? 1 : 2)->fetch();
    }

    public function getPathUri(): string
    {
        return '/alsobought/';
    }

    public function getLocalPath(): string
    {
        return getenv('SHOP_MODULE') . '/';
    }

    public function isRegisteredInHook(string $name): bool
    {
        return (bool) Configuration::get("hook $name");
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
    /** PrestaShop puts the cookie's cart into the cookie's currency. */
    public function init()
    {
        if (isset($this->context->cookie->id_cart)) {
            sql('UPDATE ps_cart SET id_currency = 1 WHERE id_cart = ?', $this->context->cookie->id_cart);
        }
    }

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

class Profile extends ObjectModel
{
}

class Cart extends Anything
{
}

class CartRule extends Anything
{
    /** Every selection holds products 1 and 3. */
    public function checkProductRestrictionsFromCart(): array
    {
        return ['1-0', '3-0'];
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
        $sql = 'SELECT reduction FROM ps_specific_price WHERE id_product IN (0, ?) AND ? BETWEEN `from` AND `to`';
        return (10 * $id + ($combination ? 1 : 0) - sql($sql, $id, date('Y-m-d H:i:00'))->fetchColumn()) * $currency;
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
