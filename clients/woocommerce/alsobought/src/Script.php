<?php

namespace Alsobought\WooCommerce;

defined('ABSPATH') || exit;

/** The plugin's scripts. Each is versioned by its file's date, so that no browser keeps an old one after an upload. */
final class Script
{
    public static function enqueue(string $name, string $path): void
    {
        $version = VERSION . '-' . filemtime(dirname(PLUGIN_FILE) . "/$path");
        wp_enqueue_script($name, plugins_url($path, PLUGIN_FILE), [], $version, ['in_footer' => true, 'strategy' => 'defer']);
    }
}
