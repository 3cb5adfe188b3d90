<?php

// A product page, in a shop that turns every warning into an exception.
require __DIR__ . '/../../autoload.php';

set_error_handler(static function (int $level, string $message): void {
    throw new ErrorException($message);
});
ini_set('error_log', getenv('SCRATCH') . '/errors');

$options = ['temp_dir' => getenv('SCRATCH')] + (isset($_GET['patient']) ? ['timeout' => 10] : []);
$client = new Alsobought\Client(getenv('SERVICE_URL'), getenv('SERVICE_KEY'), $options);
if (isset($_GET['login'])) {
    $client->login($_GET['login']);
}
$user = $_GET['login'] ?? Alsobought\Guest::id();
$client->view($user, 'tea');
$similar = $client->similar('tea', ['placement' => $_GET['placement'] ?? null]);
$popular = $client->popular();
if (isset($_GET['order'])) {
    $client->order($_GET['order'], $user, [['product_id' => 'tea', 'price' => 4]]);
}
echo json_encode(['user' => $user, 'shown' => count($similar) + count($popular), 'link' => $similar->link('/')]);
