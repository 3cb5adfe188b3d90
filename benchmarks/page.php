<?php
// The median time of a product page's three lists, in ms. Each page opens a new connection.
// Arguments: ours|usual, URL, key, and a file of "user product" lines.
require __DIR__ . '/../clients/php/autoload.php';

[, $stack, $url, $key, $file] = $argv;
$times = [];
foreach (file($file, FILE_IGNORE_NEW_LINES) as $line) {
    [$user, $product] = explode("\t", $line);
    $started = hrtime(true);
    if ($stack === 'ours') {
        $lists = (new Alsobought\Client($url, $key))->lists([
            ['list' => 'recommendations', 'user_id' => $user],
            ['list' => 'similar', 'product_id' => $product],
            ['list' => 'bought-together', 'product_id' => $product],
        ]);
        $last = $lists[2]->ids();
    } else {
        $curl = curl_init();
        curl_setopt_array($curl, [CURLOPT_RETURNTRANSFER => true, CURLOPT_HTTPHEADER => ["X-API-Key: $key"]]);
        [$user, $product] = [rawurlencode($user), rawurlencode($product)];
        foreach (["recommendations?user_id=$user", "similar?product_id=$product", "bought-together?product_id=$product"] as $path) {
            curl_setopt($curl, CURLOPT_URL, "$url/v1/$path");
            $last = json_decode(curl_exec($curl), true)['products'];
        }
        unset($curl);
    }
    $times[] = (hrtime(true) - $started) / 1e6;
    if (count($last) !== 10) {
        exit("a list was not full\n");
    }
}
sort($times);
echo $times[intdiv(count($times), 2)];
