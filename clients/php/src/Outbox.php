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
    private ?Spool $spool;
    private array $options;
    /** Each has a method, a path, and either a body or `groups` of records that may share a call. */
    private array $writes = [];
    private int $held = 0;
    private bool $allArrived = true;
    private bool $awaitsShutdown = false;

    public function __construct(
        Connection $connection,
        Outage $listsDown,
        Outage $writesDown,
        ?Spool $spool,
        array $options
    ) {
        $this->connection = $connection;
        $this->listsDown = $listsDown;
        $this->writesDown = $writesDown;
        $this->spool = $spool;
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
        $group = self::orderOf($record);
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
            AfterPage::last(function (): void {
                $this->awaitsShutdown = false;
                if ($this->writes) {
                    $this->send(true, !AfterPage::releaseBrowser());
                }
            });
        }
    }

    private function send(bool $afterPage, bool $browserWaits): void
    {
        $writes = $this->writes;
        $this->writes = [];
        $this->held = 0;
        // What earlier requests could not send goes first, so that an order's older lines never replace its newer ones.
        $stopped = null;
        if ($this->spool && !$this->sendKept($writes, $afterPage, $browserWaits, $stopped) && !$stopped) {
            $writes = $this->keepBehind($writes);
        }
        if ($this->sendAll($writes, $afterPage, $browserWaits, $stopped)) {
            $this->writesDown->begin();
        }
    }

    /** Says whether it got to their end. If a failure was the reason that it did not, that is put in `$stopped`. */
    private function sendKept(array $newWrites, bool $afterPage, bool $browserWaits, ?Failure &$stopped): bool
    {
        if ($afterPage && $this->isDown() && $newWrites === array_filter($newWrites, [self::class, 'onlyViews'])) {
            return false;
        }
        $deadline = $afterPage ? microtime(true) + $this->patience($browserWaits, false) : INF;
        $send = function (array $write) use ($browserWaits, &$stopped): bool {
            $stopped = $this->resend($write, $browserWaits);
            return !$stopped;
        };
        foreach ($this->spool->files() as $file) {
            if (microtime(true) > $deadline || !$this->spool->take($file, $send)) {
                return false;
            }
        }
        return true;
    }

    /** Gives the failure if the write is worth keeping for longer. */
    private function resend(array $write, bool $browserWaits): ?Failure
    {
        $failure = $this->attempt($write, $this->patience($browserWaits, false));
        if ($failure && $failure->isRefusal() && in_array($write['path'], ['events', 'products'], true)) {
            // This finds the bad record, and saves the others.
            $this->sendAll([['groups' => self::grouped($write['body'])] + $write], false, $browserWaits, null);
        } elseif ($failure) {
            $this->report($write, $failure);
        }
        return $failure && !$this->isHopeless($failure, $browserWaits) ? $failure : null;
    }

    /** Puts these writes behind the kept ones, and gives back the views, which may overtake. */
    private function keepBehind(array $writes): array
    {
        $this->allArrived = false;
        $views = array_filter($writes, [self::class, 'onlyViews']);
        foreach (array_diff_key($writes, $views) as $write) {
            $this->spool->keep(self::asCall($write));
        }
        return $views;
    }

    /** A write that fails while the service is well, such as one with an empty id, would hold up all later ones. */
    private function isHopeless(Failure $failure, bool $browserWaits): bool
    {
        $probe = ['method' => 'GET', 'path' => 'keys/current', 'body' => null];
        return $failure->isRefusal()
            || (in_array($failure->getCode(), [400, 404, 405, 500], true) && !$this->attempt($probe, $this->patience($browserWaits, false)));
    }

    private function sendAll(array $writes, bool $afterPage, bool $browserWaits, ?Failure $stopped): ?Failure
    {
        while ($write = array_shift($writes)) {
            $groups = $write['groups'] ?? [];
            // Every page sends a view, so during an outage views alone could tie up all of PHP's workers.
            $onlyViews = self::onlyViews($write);
            if ($stopped) {
                $message = 'a write was not sent after ' . $stopped->getMessage();
                $failure = Failure::because($stopped->cause(), $message, $stopped->getCode());
            } elseif ($afterPage && $onlyViews && $this->isDown()) {
                $failure = new Failure('views were not sent, because the service is down');
            } else {
                $failure = $this->attempt(self::asCall($write), $this->patience($browserWaits, $onlyViews));
                $stopped = $failure && $failure->isOutage() ? $failure : null;
            }
            if ($failure && $failure->isRefusal() && count($groups) > 1) {
                // One bad record refuses its whole call. Halving finds it and saves the others.
                [$first, $second] = array_chunk($groups, (int) ceil(count($groups) / 2));
                array_unshift($writes, ['groups' => $first] + $write, ['groups' => $second] + $write);
            } elseif ($failure) {
                $this->report($write, $failure, !$onlyViews && !$failure->isRefusal());
            }
        }
        return $stopped;
    }

    private function report(array $write, Failure $failure, bool $isWorthKeeping = false): void
    {
        $this->allArrived = false;
        $failure->write = self::asCall($write);
        if ($isWorthKeeping && $this->spool) {
            $this->spool->keep($failure->write);
        }
        ($this->options['on_error'])($failure);
    }

    private function isDown(): bool
    {
        return $this->listsDown->isOn() || $this->writesDown->isOn();
    }

    private function patience(bool $browserWaits, bool $onlyViews): float
    {
        if (!$browserWaits) {
            return $this->options['write_timeout'];
        }
        return $onlyViews ? $this->options['timeout'] : min($this->options['write_timeout'], self::HOLD_SECONDS);
    }

    /** Tries up to three times, all within `$seconds`. */
    private function attempt(array $write, float $seconds): ?Failure
    {
        $deadline = microtime(true) + $seconds;
        $pauses = self::RETRY_PAUSES;
        while (true) {
            try {
                $this->connection->call($write['method'], $write['path'], $write['body'], $deadline - microtime(true));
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

    private static function onlyViews(array $write): bool
    {
        $isOther = static fn (array $record): bool => !in_array($record['type'] ?? '', ['view', 'cart'], true);
        return isset($write['groups']) && !array_filter(self::asCall($write)['body'], $isOther);
    }

    /** @return array{method: string, path: string, body: ?array} */
    private static function asCall(array $write): array
    {
        $body = isset($write['groups']) ? array_merge(...array_values($write['groups'])) : $write['body'];
        return ['method' => $write['method'], 'path' => $write['path'], 'body' => $body];
    }

    /** The lines of one order make one group, and any other record a group of its own. */
    private static function grouped(array $records): array
    {
        $groups = [];
        foreach ($records as $place => $record) {
            $groups[self::orderOf($record) ?? $place][] = $record;
        }
        return $groups;
    }

    private static function orderOf(array $record): ?string
    {
        return is_scalar($record['order_id'] ?? null) ? "order $record[order_id]" : null;
    }
}
