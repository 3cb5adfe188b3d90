<?php

namespace Alsobought\PrestaShop\Sending;

use Alsobought\PrestaShop\Service;
use Alsobought\PrestaShop\Settings;
use Alsobought\PrestaShop\Shoppers\Customers;
use Alsobought\Sync\KnowsDeletedUsers;
use Alsobought\Sync\Shop;

defined('_PS_VERSION_') || exit;

/** Answers the shared client's questions about the shop. */
final class Adapter implements Shop, KnowsDeletedUsers
{
    public function address(): string
    {
        $sql = 'SELECT CONCAT(domain, physical_uri, virtual_uri) AS address FROM PREFIX_shop_url WHERE id_shop = ? AND main';
        return Service::query($sql, [Settings::shopId()])[0]['address'] ?? '';
    }

    public function ids(string $kind, ?string $after, int $limit): array
    {
        switch ($kind) {
            case 'product':
                // A page ends with a product or one of its combinations, whose id begins with the product's.
                return Products::ids((int) $after, $limit);
            case 'order':
                return Orders::ids((int) $after, $limit);
            default:
                return Reviews::ids($after, $limit);
        }
    }

    public function product(string $id): ?array
    {
        return Products::fields($id);
    }

    /** A refund does not change an order's date, so the version is all that would be sent. */
    public function orderVersions(array $ids): array
    {
        return array_map('json_encode', Orders::paid($ids));
    }

    public function order(string $id): array
    {
        $order = Orders::paid([$id])[$id] ?? null;
        if ($order === null) {
            throw new \RuntimeException("Order $id changed while it was being sent");
        }
        return $order;
    }

    public function review(string $id): ?array
    {
        return Reviews::standing($id);
    }

    public function deletedUsers(array $userIds): array
    {
        $accounts = array_filter($userIds, 'ctype_digit');
        $sql = 'SELECT id_customer FROM PREFIX_customer WHERE NOT deleted AND id_customer IN (' . Service::numbers($accounts) . ')';
        return array_diff($accounts, array_column(Service::query($sql), 'id_customer'));
    }

    public function deletedUserIds(?string $after, int $limit): array
    {
        if ($after === null) {
            Customers::remember();
        }
        return Customers::deleted((int) $after, $limit);
    }

    public function clearCaches(): void
    {
        \Product::resetStaticCache();
        \SpecificPrice::flushCache();
        \Cache::clean('*');
    }
}
