<?php

namespace Alsobought\Tests;

use Alsobought\Client;
use Alsobought\Connection;
use Alsobought\Sync;
use Alsobought\Sync\Database;
use Alsobought\Sync\Messages;
use Alsobought\Sync\PdoDatabase;
use Alsobought\Sync\Status;

/** A connected shop in a real database, and an empty store of the real service for each test. */
abstract class SyncTestCase extends ClientTestCase
{
    protected const PLACED = 1700000000;

    protected string $url;
    protected string $key;
    protected ArrayShop $shop;
    protected Database $database;
    protected array $log = [];

    protected function setUp(): void
    {
        parent::setUp();
        $this->url = $this->newStore();
        $this->key = getenv('ALSOBOUGHT_TEST_KEY');
        $this->database = $this->openDatabase();
        $this->shop = new ArrayShop('https://tea.example');
        $this->shop->products = ['tea' => ['title' => 'Tea', 'available' => true], 'cup' => ['title' => 'Cup', 'available' => true]];
        $this->order('1', 'ann', 'tea');
        $this->order('2', 'bob', 'cup');
        $this->shop->reviews[1] = ['user_id' => 'ann', 'product_id' => 'tea', 'rating' => 4, 'timestamp' => self::PLACED];
        $this->sync()->connect();
    }

    protected function newStore(): string
    {
        return getenv('ALSOBOUGHT_TEST_URL') . '/' . bin2hex(random_bytes(6));
    }

    /** Without a prefix, it has none of Sync's tables. */
    protected function openDatabase(?string $prefix = null): PdoDatabase
    {
        return new PdoDatabase(new \PDO(getenv('ALSOBOUGHT_TEST_DSN'), 'root'), $prefix ?? 't' . bin2hex(random_bytes(6)) . '_');
    }

    protected function sync(?string $url = null): Sync
    {
        $options = ['temp_dir' => $this->scratch, 'log' => fn (string $message) => $this->log[] = $message];
        return new Sync($url ?? $this->url, $this->key, $this->shop, $this->database, $options);
    }

    protected function settle(): Status
    {
        $this->assertFalse($this->sync()->work(100));
        return $this->sync()->status();
    }

    protected function compare(): Status
    {
        $this->sync()->compareSoon();
        return $this->settle();
    }

    /** The open question's sentences. */
    protected function asked(): string
    {
        return implode("\n", (new Messages())->question($this->sync()->status())['lines'] ?? []);
    }

    /** Presses the button with this label. */
    protected function press(string $label): Status
    {
        $question = (new Messages())->question($this->sync()->status());
        $this->assertContains($label, $question['answers'] ?? []);
        $this->assertTrue($this->sync()->answer($question['id'], array_search($label, $question['answers'], true)));
        return $this->settle();
    }

    protected function service(): Client
    {
        return $this->client($this->url, [], $this->key);
    }

    protected function order(string $id, string $userId, string $productId, int $time = self::PLACED): void
    {
        $this->shop->orders[$id] = ['user_id' => $userId, 'timestamp' => $time, 'lines' => [['product_id' => $productId]]];
    }

    /** @return string[] */
    protected function held(string $userId): array
    {
        $events = $this->service()->getUser($userId)['events'] ?? [];
        $held = array_map(static fn (array $event): string => "$event[type] $event[product_id]", $events);
        sort($held);
        return $held;
    }

    /** Moves a time that Sync has stored into the past. */
    protected function age(string $name, int $seconds): void
    {
        $state = new Sync\State($this->database);
        $state->set($name, $state->get($name) - $seconds);
    }

    protected function view(string $userId, string $productId): void
    {
        if ($page = $this->sync()->client()) {
            $page->view($userId, $productId);
            $page->flush();
        }
    }

    protected function call(string $method, string $path, ?array $body = null): array
    {
        return (new Connection($this->url, $this->key))->call($method, $path, $body, 10);
    }
}
