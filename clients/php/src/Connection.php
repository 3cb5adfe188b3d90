<?php

declare(strict_types=1);

namespace Alsobought;

/** @internal JSON over curl. A page's calls share one connection. */
final class Connection
{
    /** By curl's error number. 60 is a certificate that does not verify, and 77 a missing list of authorities. */
    private const CAUSES = [
        1 => Failure::NOT_THE_SERVICE,
        6 => Failure::UNKNOWN_HOST,
        8 => Failure::NOT_THE_SERVICE,
        28 => Failure::TIMEOUT,
        35 => Failure::TLS,
        51 => Failure::TLS,
        60 => Failure::TLS,
        77 => Failure::TLS,
    ];
    private const TIMED_OUT = 28;

    /** Handles whose lookup of the host has stalled. Closing one would wait for the resolver. */
    private static array $abandoned = [];

    private string $url;
    private string $key;
    private ?string $shopToken;
    /** @var resource|\CurlHandle|null */
    private $curl;
    /** @var resource|\CurlMultiHandle|null */
    private $multi;

    public function __construct(string $url, string $key, ?string $shopToken = null)
    {
        $this->url = rtrim(trim($url), '/');
        $this->key = trim($key);
        $this->shopToken = $shopToken;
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
            CURLOPT_CUSTOMREQUEST => $method,
        ] + ($body === null ? [CURLOPT_HTTPGET => true] : [CURLOPT_POSTFIELDS => $json]));

        $error = $this->perform($seconds);
        if ($error !== CURLE_OK) {
            $reason = $error === self::TIMED_OUT
                ? sprintf('timed out after %d milliseconds', $seconds * 1000)
                : curl_error($curl);
            throw Failure::because(self::CAUSES[$error] ?? Failure::UNREACHABLE, "$call got no answer: $reason");
        }
        return self::answer($call, curl_getinfo($curl, CURLINFO_RESPONSE_CODE), (string) curl_multi_getcontent($curl));
    }

    /** Keeps the key out of var_dump() and of debug pages. */
    public function __debugInfo(): array
    {
        return ['url' => $this->url];
    }

    private static function answer(string $call, int $status, string $text): array
    {
        $answer = json_decode($text, true);
        if ($status >= 200 && $status < 300 && is_array($answer)) {
            return $answer;
        }
        if (is_string($answer['detail'] ?? null)) {
            throw new Failure("$call answered $status: $answer[detail]", $status);
        }
        $message = "$call answered $status: this is not an answer from alsobought";
        // A proxy's own 502 says that the service is away, but its own 401 says nothing about our key.
        throw intdiv($status, 100) === 4
            ? Failure::because(Failure::NOT_THE_SERVICE, $message, $status)
            : new Failure($message, $status);
    }

    /**
     * Runs the request, and gives curl's error number. The deadline is kept here, because curl's
     * own timeout still waits for a stalled resolver.
     */
    private function perform(float $seconds): int
    {
        // Some shared hosts disable this one function.
        if (!function_exists('curl_multi_exec')) {
            curl_setopt($this->curl, CURLOPT_TIMEOUT_MS, max(1, (int) ($seconds * 1000)));
            curl_exec($this->curl);
            return curl_errno($this->curl);
        }
        $deadline = microtime(true) + $seconds;
        $this->multi ??= curl_multi_init();
        curl_multi_add_handle($this->multi, $this->curl);
        curl_multi_exec($this->multi, $running);
        while ($running && ($left = $deadline - microtime(true)) > 0) {
            // Older versions of curl return at once while they look up the host.
            if (curl_multi_select($this->multi, $left) < 1) {
                usleep(100);
            }
            curl_multi_exec($this->multi, $running);
        }
        if ($running && !curl_getinfo($this->curl, CURLINFO_NAMELOOKUP_TIME)) {
            $this->abandon();
            return self::TIMED_OUT;
        }
        $error = $running ? self::TIMED_OUT : curl_multi_info_read($this->multi)['result'];
        curl_multi_remove_handle($this->multi, $this->curl);
        return $error;
    }

    /** PHP closes the handles as the process ends, by when the page has gone out. */
    private function abandon(): void
    {
        self::$abandoned[] = [$this->multi, $this->curl];
        $this->multi = $this->curl = null;
        AfterPage::last([AfterPage::class, 'releaseBrowser']);
    }

    /** @return resource|\CurlHandle */
    private function open()
    {
        if (!function_exists('curl_exec')) {
            throw Failure::because(Failure::NO_CURL, "PHP's curl extension is missing or disabled");
        }
        $shop = $this->shopToken === null ? [] : ["X-Shop-Token: $this->shopToken"];
        $curl = curl_init();
        curl_setopt_array($curl, [
            CURLOPT_RETURNTRANSFER => true,
            CURLOPT_PROTOCOLS => CURLPROTO_HTTP | CURLPROTO_HTTPS,
            // Some builds of curl cannot time out in under a second while they use signals.
            CURLOPT_NOSIGNAL => true,
            // ".." is an id like any other.
            CURLOPT_PATH_AS_IS => true,
            CURLOPT_USERAGENT => 'alsobought-php',
            CURLOPT_HTTPHEADER => ["X-API-Key: $this->key", 'Content-Type: application/json', 'Expect:', ...$shop],
        ]);
        return $curl;
    }
}
