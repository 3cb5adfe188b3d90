<?php

namespace Alsobought\Tests;

use Alsobought\Sync\KnowsDeletedUsers;
use Alsobought\Sync\Shop;

/** A shop whose records are arrays by id. Changing one tells Sync nothing. */
final class ArrayShop implements Shop, KnowsDeletedUsers
{
    public string $address;
    public array $products = [];
    /** An order without `lines` is unpaid. */
    public array $orders = [];
    public array $reviews = [];
    public array $deletedUsers = [];
    public bool $remembersUsers = false;
    public bool $isBroken = false;
    public int $ordersRead = 0;

    public function __construct(string $address)
    {
        $this->address = $address;
    }

    public function address(): string
    {
        return $this->address;
    }

    public function ids(string $kind, ?string $after, int $limit): array
    {
        if ($this->isBroken) {
            throw new \RuntimeException('The shop is broken');
        }
        $ids = array_keys($this->{$kind . 's'});
        return array_slice($ids, $after === null ? 0 : array_search($after, $ids) + 1, $limit);
    }

    public function product(string $id): ?array
    {
        return $this->products[$id] ?? null;
    }

    public function orderVersions(array $ids): array
    {
        $asked = array_intersect_key($this->orders, array_flip($ids));
        return array_map('serialize', array_filter($asked, static fn (array $order): bool => isset($order['lines'])));
    }

    public function order(string $id): array
    {
        $this->ordersRead++;
        return $this->orders[$id];
    }

    public function review(string $id): ?array
    {
        return $this->reviews[$id] ?? null;
    }

    public function deletedUsers(array $userIds): array
    {
        return array_intersect($userIds, $this->deletedUsers);
    }

    public function deletedUserIds(?string $after, int $limit): array
    {
        return $this->remembersUsers && $after === null ? $this->deletedUsers : [];
    }

    public function clearCaches(): void
    {
    }
}
