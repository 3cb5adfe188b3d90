<?php
// The median time of a product page's three lists, in ms. Each page opens a new connection.
// Arguments: ours|usual, URL, key, a file of "user product" lines, and 1 to write a view as well.
// A sixth gives our client another timeout, in seconds.
// Our client sends the view after the page has gone out, but here both sides wait for it.
require __DIR__ . '/../clients/php/autoload.php';

[, $stack, $url, $key, $file, $withView] = $argv;
$times = [];
foreach (file($file, FILE_IGNORE_NEW_LINES) as $line) {
    [$user, $product] = explode("\t", $line);
    $started = hrtime(true);
    if ($stack === 'ours') {
        $client = new Alsobought\Client($url, $key, isset($argv[6]) ? ['timeout' => (float) $argv[6]] : []);
        $lists = $client->lists([
            ['list' => 'recommendations', 'user_id' => $user],
            ['list' => 'similar', 'product_id' => $product],
            ['list' => 'bought-together', 'product_id' => $product],
        ]);
        $last = $lists[2]->ids();
        if ($withView) {
            $client->view($user, $product);
            $isStored = $client->flush();
        }
        unset($client);
    } else {
        $curl = curl_init();
        curl_setopt_array($curl, [CURLOPT_RETURNTRANSFER => true, CURLOPT_HTTPHEADER => ["X-API-Key: $key", 'Content-Type: application/json']]);
        $view = json_encode([['user_id' => $user, 'product_id' => $product, 'type' => 'view']]);
        [$user, $product] = [rawurlencode($user), rawurlencode($product)];
        foreach (["recommendations?user_id=$user", "similar?product_id=$product", "bought-together?product_id=$product"] as $path) {
            curl_setopt($curl, CURLOPT_URL, "$url/v1/$path");
            $last = json_decode(curl_exec($curl), true)['products'];
        }
        if ($withView) {
            curl_setopt_array($curl, [CURLOPT_URL => "$url/v1/events", CURLOPT_POSTFIELDS => $view]);
            $isStored = curl_exec($curl) === '{"accepted":1}';
        }
        unset($curl);
    }
    $times[] = (hrtime(true) - $started) / 1e6;
    if (count($last) !== 10 || ($withView && !$isStored)) {
        exit("a list was not full, or a view was not stored\n");
    }
}
sort($times);
echo $times[intdiv(count($times), 2)];
