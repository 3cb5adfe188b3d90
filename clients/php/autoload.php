<?php

// For shops without Composer: require this one file.
spl_autoload_register(static function (string $class): void {
    if (preg_match('/^Alsobought\\\\(\w+)$/', $class, $name) && is_file($file = __DIR__ . "/src/$name[1].php")) {
        require $file;
    }
});
