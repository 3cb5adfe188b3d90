<?php

declare(strict_types=1);

namespace Alsobought;

/** @internal JSON over one curl handle, so that a page's calls share a connection. */
final class Connection
{
    private string $url;
    private string $key;
    /** @var resource|\CurlHandle|null */
    private $curl;

    public function __construct(string $url, string $key)
    {
        $this->url = rtrim(trim($url), '/');
        $this->key = trim($key);
    }

    /** @throws Failure */
    public function call(string $method, string $path, ?array $body, float $seconds): array
    {
        // Messages go to logs, so they leave out the ids in the path.
        $call = "$method /v1/" . strtok($path, '/?');
        $json = $body === null ? '' : json_encode($body, JSON_UNESCAPED_UNICODE | JSON_UNESCAPED_SLASHES);
        if ($json === false) {
            throw new Failure("$call cannot be written as JSON: " . json_last_error_msg(), 422);
        }
        $curl = $this->curl ??= $this->open();
        curl_setopt_array($curl, [
            CURLOPT_URL => "$this->url/v1/$path",
            CURLOPT_TIMEOUT_MS => max(1, (int) ($seconds * 1000)),
            CURLOPT_CUSTOMREQUEST => $method,
        ] + ($body === null ? [CURLOPT_HTTPGET => true] : [CURLOPT_POSTFIELDS => $json]));

        $text = curl_exec($curl);
        if (!is_string($text)) {
            throw new Failure("$call got no answer: " . curl_error($curl));
        }
        $status = curl_getinfo($curl, CURLINFO_RESPONSE_CODE);
        $answer = json_decode($text, true);
        if ($status >= 200 && $status < 300 && is_array($answer)) {
            return $answer;
        }
        $detail = $answer['detail'] ?? null;
        throw new Failure(
            "$call answered $status: " . (is_string($detail) ? $detail : 'this is not an answer from alsobought'),
            $status
        );
    }

    /** Keeps the key out of var_dump() and of debug pages. */
    public function __debugInfo(): array
    {
        return ['url' => $this->url];
    }

    /** @return resource|\CurlHandle */
    private function open()
    {
        if (!function_exists('curl_exec')) {
            throw new Failure("PHP's curl extension is missing or disabled");
        }
        $curl = curl_init();
        curl_setopt_array($curl, [
            CURLOPT_RETURNTRANSFER => true,
            CURLOPT_PROTOCOLS => CURLPROTO_HTTP | CURLPROTO_HTTPS,
            // Some builds of curl cannot time out in under a second while they use signals.
            CURLOPT_NOSIGNAL => true,
            // ".." is an id like any other.
            CURLOPT_PATH_AS_IS => true,
            CURLOPT_HTTPHEADER => ["X-API-Key: $this->key", 'Content-Type: application/json', 'Expect:'],
        ]);
        return $curl;
    }
}
