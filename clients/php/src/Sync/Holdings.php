<?php

declare(strict_types=1);

namespace Alsobought\Sync;

use Alsobought\Connection;
use Alsobought\Failure;
use Alsobought\Fields;

/** @internal What the service really holds. Every method throws Failure. */
final class Holdings
{
    private Connection $connection;
    private float $seconds;

    public function __construct(Connection $connection, float $seconds)
    {
        $this->connection = $connection;
        $this->seconds = $seconds;
    }

    /** @return array{store_id: string, products: int, orders: int} */
    public function summary(): array
    {
        return $this->ask('GET', 'holdings', null, 'store_id');
    }

    /** @return array{address: ?string, token: ?string} */
    public function connection(): array
    {
        return $this->ask('GET', 'connection', null, 'token');
    }

    /** Replaces the connected shop's token, and gives the one that stands then. */
    public function connect(string $address, string $token, ?string $replaces): ?string
    {
        // The service only shows the address, so a long one can be cut.
        $address = preg_match('/^[^\x00-\x1f]{0,120}/u', $address, $start) ? $start[0] : '';
        return $this->ask('PUT', 'connection', compact('address', 'token', 'replaces'), 'token')['token'];
    }

    /** @return string[] */
    public function availableProducts(?string $after): array
    {
        $page = $this->ask('GET', 'holdings/products?available=1&after=' . rawurlencode($after ?? ''), null, 'products');
        return array_column($page['products'], 'product_id');
    }

    public function orders(?string $after): array
    {
        return $this->ask('GET', 'holdings/orders?after=' . rawurlencode($after ?? ''), null, 'orders')['orders'];
    }

    public function productName(string $id): string
    {
        return $this->find(Fields::path('products', $id))['title'] ?? $id;
    }

    /** An undated event counts as an old one. */
    public function hasEventsUntil(string $userId, int $time): bool
    {
        $isOld = static fn (array $event): bool => (int) strtotime($event['timestamp'] ?? '') <= $time;
        return (bool) array_filter($this->find(Fields::path('users', $userId))['events'] ?? [], $isOld);
    }

    /** Those of these products or orders that the service holds. */
    public function among(string $kind, array $ids): array
    {
        return $this->ask('POST', "holdings/$kind", ['ids' => array_values($ids)], $kind)[$kind];
    }

    public function earnings(): array
    {
        return $this->ask('GET', 'earnings', null, 'placements');
    }

    private function find(string $path): array
    {
        try {
            return $this->connection->call('GET', $path, null, $this->seconds);
        } catch (Failure $failure) {
            if ($failure->getCode() !== 404) {
                throw $failure;
            }
            return [];
        }
    }

    private function ask(string $method, string $path, ?array $body, string $expected): array
    {
        $answer = $this->connection->call($method, $path, $body, $this->seconds);
        if (!array_key_exists($expected, $answer)) {
            throw new Failure('The answer did not come from alsobought', 200);
        }
        return $answer;
    }
}
