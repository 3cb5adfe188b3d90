<?php

// A shop that finishes its response in destructors, as PrestaShop does with the cookie that names the cart.
namespace Alsobought\Tests;

require __DIR__ . '/../../autoload.php';

final class Late
{
    public static array $kept = [];
    private string $name;

    public function __construct(string $name)
    {
        $this->name = $name;
    }

    public function __destruct()
    {
        setcookie($this->name, 'set');
        header("X-$this->name: set");
        $_SESSION[$this->name] = 'set';
        echo " $this->name";
    }
}

ini_set('error_log', getenv('SCRATCH') . '/errors');
session_start(['save_path' => getenv('SCRATCH')]);
ob_start();
echo implode(' ', array_keys($_SESSION)) . '|';

$global = new Late('global');
Late::$kept[] = new Late('early');
if (isset($_GET['service'])) {
    $options = ['temp_dir' => getenv('SCRATCH'), 'write_timeout' => 60];
    (new \Alsobought\Client($_GET['service'], getenv('SERVICE_KEY'), $options))->cart($_GET['user'], 'tea');
}
Late::$kept[] = new Late('late');
register_shutdown_function(static fn () => Late::$kept[] = new Late('shutdown'));

if ($_GET['ending'] === 'exit') {
    exit;
} elseif ($_GET['ending'] === 'exception') {
    throw new \RuntimeException('The shop failed');
} elseif ($_GET['ending'] === 'fatal') {
    trigger_error('The shop failed', E_USER_ERROR);
}
