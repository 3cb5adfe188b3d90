<?php

namespace Alsobought\Tests;

/** PHP's own web server on a free loopback port, for as long as this object lives. */
final class Server
{
    public string $url;
    /** @var resource */
    private $process;

    public function __construct(string $script, array $environment)
    {
        $quiet = ['file', '/dev/null', 'w'];
        $command = [PHP_BINARY, '-q', '-S', '127.0.0.1:0', __DIR__ . "/servers/$script"];
        $this->process = proc_open($command, [1 => $quiet, 2 => ['pipe', 'w']], $pipes, null, $environment);
        while (!preg_match('~http://127\.0\.0\.1:\d+~', $line = fgets($pipes[2]), $address)) {
            if ($line === false) {
                throw new \RuntimeException("PHP did not start a server for $script");
            }
        }
        $this->url = $address[0];
    }

    public function __destruct()
    {
        proc_terminate($this->process, 9);
        proc_close($this->process);
    }
}
