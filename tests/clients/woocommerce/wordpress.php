<?php

// A stand-in for as much of WordPress as the plugin uses, on real tables and with a persistent object cache.

const ABSPATH = __DIR__;
const ARRAY_A = 'ARRAY_A';
const DAY_IN_SECONDS = 86400;

set_error_handler(static function (int $level, string $message, string $file, int $line): void {
    throw new ErrorException($message, 0, $level, $file, $line);
});

$wpdb = new class {
    public string $prefix = 'wp_';
    public string $options = 'wp_options';
    public string $posts = 'wp_posts';
    public string $postmeta = 'wp_postmeta';
    public string $users = 'wp_users';
    public string $commentmeta = 'wp_commentmeta';
    public string $last_error = '';
    private PDO $pdo;

    public function __construct()
    {
        $this->pdo = new PDO(getenv('SHOP_DSN'), 'root', '', [PDO::ATTR_STRINGIFY_FETCHES => true]);
    }

    public function prepare(string $sql, array $values): string
    {
        return vsprintf($sql, array_map([$this->pdo, 'quote'], $values));
    }

    public function get_results(string $sql): array
    {
        return $this->pdo->query($sql)->fetchAll(PDO::FETCH_ASSOC);
    }

    public function esc_like(string $text): string
    {
        return addcslashes($text, '_%');
    }
};

function sql(string $sql, ...$values): array
{
    global $wpdb;
    return $wpdb->get_results($wpdb->prepare($sql, $values));
}

/** What lasts between requests outside the database: the object cache, the page cache, the log and sessions. */
function recall(string $name, $default = null)
{
    $file = getenv('SHOP_FOLDER') . '/' . rawurlencode($name);
    return is_file($file) ? json_decode(file_get_contents($file), true) : $default;
}

function remember(string $name, $value): void
{
    file_put_contents(getenv('SHOP_FOLDER') . '/' . rawurlencode($name), json_encode($value));
}

/** Like WordPress's, it caches the name of every option that it does not find. Only site 1 of the network has any. */
function get_option(string $name, $default = false)
{
    if (get_current_blog_id() !== 1) {
        return $default;
    }
    if ($name === 'home' && defined('WP_HOME')) {
        return untrailingslashit(WP_HOME);
    }
    $cached = recall("option $name");
    if ($cached === null) {
        $cached = sql('SELECT option_value FROM wp_options WHERE option_name = %s', $name)[0]['option_value'] ?? null;
        if ($cached === null) {
            remember('notoptions', [$name => true] + (recall('notoptions') ?? []));
            return $default;
        }
        remember("option $name", $cached);
    }
    return strpos($cached, 'a:') === 0 ? unserialize($cached) : $cached;
}

function update_option(string $name, $value): void
{
    sql('REPLACE INTO wp_options VALUES (%s, %s)', $name, is_array($value) ? serialize($value) : $value);
    remember("option $name", null);
}

function delete_option(string $name): void
{
    sql('DELETE FROM wp_options WHERE option_name = %s', $name);
    remember("option $name", null);
}

function add_filter(string $hook, callable $callback, int $priority = 10, int $count = 1): void
{
    $GLOBALS['hooks'][$hook][$priority][] = static fn (array $given) => $callback(...array_slice($given, 0, $count));
    ksort($GLOBALS['hooks'][$hook]);
}

function apply_filters(string $hook, $value, ...$more)
{
    foreach (array_merge(...$GLOBALS['hooks'][$hook] ?? []) as $callback) {
        $value = $callback([$value, ...$more]);
    }
    return $value;
}

function do_action(string $hook, ...$given): void
{
    $GLOBALS['done'][$hook] = true;
    foreach (array_merge(...$GLOBALS['hooks'][$hook] ?? []) as $callback) {
        $callback($given);
    }
}

function add_query_arg(array $arguments, string $url): string
{
    parse_str((string) parse_url($url, PHP_URL_QUERY), $query);
    $kept = array_filter(array_replace($query, $arguments), static fn ($value) => $value !== false);
    return strtok($url, '?') . ($kept ? '?' . http_build_query($kept) : '');
}

function wp_send_json($answer, int $status = 200): void
{
    http_response_code($status);
    exit(json_encode($answer));
}

function get_posts(array $query): array
{
    return array_column(sql('SELECT ID FROM wp_posts WHERE post_type = %s', $query['post_type']), 'ID');
}

function post_field($id, string $field): ?string
{
    return sql('SELECT * FROM wp_posts WHERE ID = %s', $id)[0][$field] ?? null;
}

function get_user_by(string $field, string $email)
{
    $users = sql('SELECT ID FROM wp_users WHERE user_email = %s', $email);
    return $users ? (object) $users[0] : false;
}

/** Every review is by customer 7 about product 1, and gives five stars. */
class WP_Comment
{
    public $comment_ID = '1';
    public $comment_post_ID = '1';
    public $user_id = '7';
    public $comment_author_email = 'ann@example.com';
    public $comment_date_gmt = '2024-01-01 10:00:00';
}

function get_comment() { return new WP_Comment(); }
function get_comments() { return [new WP_Comment()]; }
function get_comment_meta() { return '5'; }
function add_action(...$given) { add_filter(...$given); }
function did_action($hook) { return isset($GLOBALS['done'][$hook]); }
function register_activation_hook($file, $callback) { add_action('activate', $callback); }
function register_block_type($folder, $settings) { $GLOBALS['render_block'] = $settings['render_callback']; }
function wp_enqueue_script($name, $url) { $GLOBALS['scripts'][] = "<script defer src='$url'></script>"; }
function wp_add_inline_script($name, $code) { $GLOBALS['scripts'][] = "<script>$code</script>"; }
function wp_cache_delete($name) { remember($name, null); }
function wp_send_json_success() { wp_send_json(['success' => true]); }
function wp_send_json_error($data, $status = 200) { wp_send_json(['success' => false, 'data' => $data], $status); }
function wp_json_encode(...$given) { return json_encode(...$given); }
function get_current_user_id() { return (int) ($_COOKIE['logged_in'] ?? 0); }
function is_user_logged_in() { return get_current_user_id() > 0; }
function get_queried_object_id() { return (int) ($_GET['product'] ?? 0); }
function get_permalink($id) { return get_option('home') . "/?product=$id"; }
function get_post_type($id) { return post_field($id, 'post_type'); }
function get_post_meta($id, $key) { return json_decode(post_field($id, 'post_content'), true)[$key] ?? ''; }
function update_meta_cache() {}
function get_post_status($id) { return post_field($id, 'post_status'); }
function get_the_terms($id, $taxonomy) { return $taxonomy === 'product_cat' ? [new WP_Term()] : false; }
function get_temp_dir() { return getenv('SHOP_FOLDER'); }
function plugins_url($path) { return "/alsobought/$path"; }
function plugin_basename() { return 'alsobought/alsobought.php'; }
function wp_unique_id() { return $GLOBALS['last_id'] = ($GLOBALS['last_id'] ?? 0) + 1; }
function esc_html($text) { return htmlspecialchars($text); }
function absint($value) { return abs((int) $value); }
function esc_attr($text) { return htmlspecialchars((string) $text); }
function esc_url($text) { return esc_html($text); }
function esc_html__($text) { return esc_html($text); }
function esc_html_e($text) { echo esc_html($text); }
function esc_attr_e($text) { echo esc_html($text); }
function checked($isOn) { echo $isOn ? 'checked' : ''; }
function number_format_i18n($number) { return number_format($number); }
function wp_kses_post($html) { return $html; }
function wp_unslash($text) { return $text; }
function wp_admin_notice($html) { echo "<div class='notice'>$html</div>"; }
function load_template($file, $once, $args) { require $file; }
function admin_url($path) { return "/$path"; }
function get_current_screen() { return (object) ['id' => "woocommerce_page_$_GET[page]"]; }
function add_submenu_page($parent, $title, $label, $right, $page, $show) { $_GET['page'] === $page && current_user_can($right) && $show(); }
function wp_create_nonce() { return 'nonce'; }
function check_admin_referer() {}
function check_ajax_referer() {}
function __($text) { return $text; }
function translate($text) { return $text; }
function strip_shortcodes($text) { return $text; }
function get_ancestors() { return []; }
function get_current_blog_id() { return $GLOBALS['switched_to'] ?? $GLOBALS['blog_id'] ?? 1; }
function get_sites() { return [1, 2]; }
function switch_to_blog($id) { $GLOBALS['switched_to'] = $id; }
function restore_current_blog() { unset($GLOBALS['switched_to']); }
function wp_load_alloptions() { return array_column(sql('SELECT * FROM wp_options'), 'option_value', 'option_name'); }
function untrailingslashit($text) { return rtrim($text, '/'); }
function remove_query_arg($names) { return add_query_arg(array_fill_keys($names, false), $_SERVER['REQUEST_URI']); }
function wp_get_referer() { return $_SERVER['HTTP_REFERER'] ?? false; }
function nocache_headers() { header('Cache-Control: no-cache, must-revalidate, max-age=0, no-store, private'); }
function current_user_can($right) { return in_array($right, recall('rights', ['manage_woocommerce', 'manage_options']), true); }
function wp_doing_ajax() { return true; }
function __return_true() { return true; }
function is_admin() { return isset($_GET['page']) || isset($_POST['action']); }
function is_multisite() { return false; }
function taxonomy_exists() { return false; }
function wp_is_block_theme() { return false; }
function wp_is_serving_rest_request() { return false; }
function wp_cache_supports() { return false; }
function wp_get_attachment_image_url() { return false; }
function register_deactivation_hook() {}
function load_plugin_textdomain() {}
function wp_register_script() {}
function add_shortcode() {}
function _prime_post_caches() {}

class WP_Term
{
    public $term_id = 1;
    public $name = 'Toys &amp; Games, age &gt; 3';
}

class WP_Block_Supports
{
    public static function get_instance() { return new self(); }
    public function apply_block_supports() { return []; }
}
