<?php

declare(strict_types=1);

namespace Alsobought\Sync;

use Alsobought\Failure;

/** @internal One run: it proves that this shop may send, and then empties the queue and compares. */
final class Job
{
    private const BATCH = 100;

    private Tables $tables;
    private Holdings $holdings;
    private Link $link;
    private Comparison $comparison;
    private Questions $questions;
    /** @var callable(array): void */
    private $send;

    /** @param callable(array): void $send Sends rows of the queue, or throws. */
    public function __construct(Shop $shop, Tables $tables, Holdings $holdings, Link $link, callable $send)
    {
        $this->tables = $tables;
        $this->holdings = $holdings;
        $this->link = $link;
        $this->comparison = new Comparison($shop, $tables, $holdings);
        $this->questions = new Questions($tables, $holdings);
        $this->send = $send;
    }

    /**
     * Says whether it ran out of time.
     *
     * @throws Failure
     */
    public function runUntil(float $deadline): bool
    {
        $state = $this->tables->state;
        $request = $state->get('request');
        if ($request === null && $this->link->isCopy()) {
            return false;
        }
        if ($state->get('link') === null) {
            $this->tables->install();
        }
        $summary = $this->holdings->summary();
        $connected = $this->holdings->connection();
        if ($request === Questions::TAKEOVER) {
            // The comparison finds these changes too, but it deletes no product.
            $this->tables->queue->clear(['product', 'order']);
            $state->set('compared_at', null);
        } elseif (!$this->maySend($summary, $connected['token'])) {
            // A service that nobody is connected to needs no request to be looked at.
            $isWanted = $request === Questions::PREVIEW || ($connected['token'] === null && !$this->questions->open());
            $counts = $isWanted ? $this->preview($summary['store_id'], $deadline) : null;
            if ($counts === null) {
                return $isWanted;
            }
            if ($connected['token'] !== null || !$this->isHarmless($counts, $summary['store_id'])) {
                $others = array_sum(array_map([$this->tables->queue, 'size'], ['event', 'merge', 'unrate', 'rerate']));
                $counts += array_filter(['other changes' => $others]);
                $this->questions->ask(Questions::TAKEOVER, $counts, $connected['address']);
                $state->set('request', null);
                return false;
            }
        }
        // Unless the service has the very token that it was last given, it may lack anything.
        if (!$this->link->hasToken($connected['token']) || ($state->get('question')['kind'] ?? null) === Questions::TAKEOVER) {
            $state->set('question', null);
            $state->set('compared_at', null);
        }
        $this->link->replace($connected['token'], $this->holdings);
        if ($request !== null) {
            $state->set('request', null);
        }
        return $this->sendUntil($summary, $deadline);
    }

    private function maySend(array $summary, ?string $token): bool
    {
        if ($token !== null && !$this->link->holds($token)) {
            $this->link->pause();
        }
        return !$this->link->isCopy()
            && ($token === null ? !$summary['products'] && !$summary['orders'] : !$this->link->waitsOnNewServer());
    }

    /** @return array<string, int>|null What sending would change, or null if the time ran out. */
    private function preview(string $storeId, float $deadline): ?array
    {
        do {
            if (($counts = $this->comparison->preview($storeId)) !== null) {
                return $counts + $this->tables->missing->counts();
            }
        } while (microtime(true) < $deadline);
        return null;
    }

    /** Sending removes nothing, and replaces nothing unless the shop has been sending to this very store. */
    private function isHarmless(array $counts, string $storeId): bool
    {
        $harmless = ['added products', 'added orders'];
        if ($this->tables->state->get('store') === $storeId) {
            array_push($harmless, 'replaced products', 'replaced orders');
        }
        return !$this->link->isCopy() && !array_diff(array_keys($counts), $harmless);
    }

    private function sendUntil(array $summary, float $deadline): bool
    {
        do {
            // The queue comes first, so a new order never waits behind more than one page of history.
            if ($rows = $this->tables->queue->oldest(self::BATCH)) {
                ($this->send)($rows);
                $this->tables->queue->remove($rows);
            } elseif ($this->questions->queueRemovals()) {
                continue;
            } elseif ($this->comparison->isDue($summary['store_id'])) {
                $this->comparison->advance($summary['store_id']);
            } elseif (!$this->questions->weighMissing($summary)) {
                return false;
            }
        } while (microtime(true) < $deadline);
        return true;
    }
}
