<?php

declare(strict_types=1);

namespace Alsobought;

/** @internal Holds writes, in order, until the page has gone out. Each of them is safe to repeat. */
final class Outbox
{
    private const MOST_HELD = 500;
    private const RETRY_PAUSES = [0.05, 0.2];
    /** The longest that a write other than a view keeps a browser's connection open. */
    private const HOLD_SECONDS = 0.5;

    private Connection $connection;
    private Outage $listsDown;
    private Outage $writesDown;
    private array $options;
    /** Each has a method, a path, and either a body or `groups` of records that may share a call. */
    private array $writes = [];
    private int $held = 0;
    private bool $allArrived = true;
    private bool $awaitsShutdown = false;

    public function __construct(Connection $connection, Outage $listsDown, Outage $writesDown, array $options)
    {
        $this->connection = $connection;
        $this->listsDown = $listsDown;
        $this->writesDown = $writesDown;
        $this->options = $options;
    }

    public function add(string $method, string $path, ?array $body = null): void
    {
        $this->makeRoom();
        $this->writes[] = compact('method', 'path', 'body');
    }

    /** Adds an event or a product. Lines of one order stay in one call, where the service sums them. */
    public function addRecord(string $path, array $record): void
    {
        $group = is_scalar($record['order_id'] ?? null) ? "order $record[order_id]" : null;
        if ($group === null || !isset($this->writes[count($this->writes) - 1]['groups'][$group])) {
            $this->makeRoom();
        }
        $last = count($this->writes) - 1;
        if (($this->writes[$last]['path'] ?? null) !== $path) {
            $this->writes[++$last] = ['method' => 'POST', 'path' => $path, 'groups' => []];
        }
        $this->writes[$last]['groups'][$group ?? $this->held][] = $record;
    }

    /** Whether everything since the last flush arrived. */
    public function flush(): bool
    {
        $this->send(false, false);
        [$arrived, $this->allArrived] = [$this->allArrived, true];
        return $arrived;
    }

    private function makeRoom(): void
    {
        if ($this->held >= self::MOST_HELD) {
            $this->send(false, false);
        }
        $this->held++;
        if (!$this->awaitsShutdown) {
            $this->awaitsShutdown = true;
            // Registering during shutdown puts this after the shop's own functions, which may still print.
            register_shutdown_function('register_shutdown_function', function (): void {
                $this->awaitsShutdown = false;
                if ($this->writes) {
                    $this->send(true, !self::releaseBrowser());
                }
            });
        }
    }

    /** Sends the page, and says whether the browser is now free of this process. */
    private static function releaseBrowser(): bool
    {
        if (PHP_SAPI === 'cli') {
            return true;
        }
        ignore_user_abort(true);
        // An open session would keep the shopper's next page waiting for its lock.
        if (function_exists('session_write_close')) {
            session_write_close();
        }
        foreach (['fastcgi_finish_request', 'litespeed_finish_request'] as $finish) {
            if (function_exists($finish)) {
                $finish();
                return true;
            }
        }
        while ((ob_get_status()['flags'] ?? 0) & PHP_OUTPUT_HANDLER_REMOVABLE) {
            ob_end_flush();
        }
        flush();
        return false;
    }

    private function send(bool $afterPage, bool $browserWaits): void
    {
        [$writes, $this->writes, $this->held] = [$this->writes, [], 0];
        $stopped = null;
        while ($write = array_shift($writes)) {
            $groups = $write['groups'] ?? [];
            $body = $groups ? array_merge(...array_values($groups)) : $write['body'];
            // Every page sends a view, so during an outage views alone could tie up all of PHP's workers.
            $onlyViews = $groups && self::onlyViews($body);
            $seconds = $this->options['write_timeout'];
            if ($browserWaits) {
                $seconds = $onlyViews ? $this->options['timeout'] : min($seconds, self::HOLD_SECONDS);
            }
            if ($stopped) {
                $failure = new Failure('a write was not sent after ' . $stopped->getMessage(), $stopped->getCode());
            } elseif ($afterPage && $onlyViews && ($this->listsDown->isOn() || $this->writesDown->isOn())) {
                $failure = new Failure('views were not sent, because the service is down');
            } else {
                $failure = $this->attempt($write['method'], $write['path'], $body, $seconds);
                $stopped = $failure && $failure->isOutage() ? $failure : null;
            }
            if ($failure && $failure->isRefusal() && count($groups) > 1) {
                // One bad record refuses its whole call. Halving finds it and saves the others.
                [$first, $second] = array_chunk($groups, (int) ceil(count($groups) / 2));
                array_unshift($writes, ['groups' => $first] + $write, ['groups' => $second] + $write);
            } elseif ($failure) {
                $this->allArrived = false;
                $failure->write = ['method' => $write['method'], 'path' => $write['path'], 'body' => $body];
                ($this->options['on_error'])($failure);
            }
        }
        if ($stopped) {
            $this->writesDown->begin();
        }
    }

    /** Tries up to three times, all within `$seconds`. */
    private function attempt(string $method, string $path, ?array $body, float $seconds): ?Failure
    {
        $deadline = microtime(true) + $seconds;
        $pauses = self::RETRY_PAUSES;
        while (true) {
            try {
                $this->connection->call($method, $path, $body, $deadline - microtime(true));
                return null;
            } catch (Failure $failure) {
                $pause = array_shift($pauses);
                if (!$failure->isOutage() || $pause === null || microtime(true) + 2 * $pause > $deadline) {
                    return $failure;
                }
                usleep((int) ($pause * 1e6));
            }
        }
    }

    private static function onlyViews(array $records): bool
    {
        return !array_filter($records, static fn (array $each): bool => !in_array($each['type'] ?? '', ['view', 'cart'], true));
    }
}
