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
            // An earlier release had fewer tables.
            $this->tables->install();
        }
        $summary = $this->holdings->summary();
        ['token' => $token, 'address' => $address] = $this->holdings->connection();
        if ($token !== null && !$this->link->ownsService($token)) {
            $this->link->pause();
        }
        if ($request === Questions::TAKEOVER) {
            $this->keepToWhatWasShown();
        } elseif ($this->link->isInDoubt() || ($token === null && $summary['products'] + $summary['orders'] > 0)) {
            // A service that no shop is connected to is looked at without the owner's asking.
            if ($request === null && ($token !== null || $this->questions->open(Questions::TAKEOVER))) {
                return false;
            }
            if (($counts = $this->preview($summary['store_id'], $deadline)) === null) {
                return true;
            }
            if (!$this->isHarmless($counts, $summary['store_id'])) {
                $this->askAboutTakeover($counts, $address);
                return false;
            }
            $this->tables->queue->clear(['erase']);
        }
        $this->renewToken($token, $request);
        return $this->sendUntil($summary, $deadline);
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
        $harmless = [Comparison::ADDED_PRODUCTS, Comparison::ADDED_ORDERS];
        if ($this->tables->state->get('store') === $storeId) {
            array_push($harmless, Comparison::REPLACED_PRODUCTS, Comparison::REPLACED_ORDERS);
        }
        return !$this->link->isInDoubt() && !array_diff(array_keys($counts), $harmless);
    }

    private function askAboutTakeover(array $counts, ?string $address): void
    {
        $others = array_sum(array_map([$this->tables->queue, 'size'], ['event', 'merge', 'unrate', 'rerate']));
        $this->questions->ask(Questions::TAKEOVER, $counts + array_filter([Questions::OTHER_CHANGES => $others]), $address);
        $this->tables->state->set('request', null);
    }

    /** Drops the queued removals and erasures. The comparison repeats those that the owner saw and agreed to. */
    private function keepToWhatWasShown(): void
    {
        $this->tables->queue->rename('order', 'paid order');
        $this->tables->queue->clear(['product', 'order', 'erase']);
        $this->tables->state->set('compared_at', null);
    }

    private function renewToken(?string $token, ?string $request): void
    {
        $state = $this->tables->state;
        // Unless the service has the very token that it was last given, it may lack anything.
        if (!$this->link->hasToken($token) || $this->questions->open(Questions::TAKEOVER)) {
            $state->set('question', null);
            $state->set('compared_at', null);
        }
        $this->link->replace($token, $this->holdings);
        if ($request !== null) {
            $state->set('request', null);
        }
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
