<?php

declare(strict_types=1);

namespace Alsobought\Sync;

/**
 * @internal The `version` that each order is sent with, and that the service hands back.
 *
 * It is a mark, a full stop and a digest. The shape tells the orders that Sync sent from those of
 * a file or a till, which are never taken for ones that the shop has deleted.
 */
final class Versions
{
    private const DIGEST_LENGTH = 16;

    private Shop $shop;
    private Forgotten $forgotten;

    public function __construct(Shop $shop, Forgotten $forgotten)
    {
        $this->shop = $shop;
        $this->forgotten = $forgotten;
    }

    /** @return array<int|string, string> By id, for those of these orders that the service should hold. */
    public function of(array $orderIds): array
    {
        $paid = $orderIds ? $this->shop->orderVersions(array_map('strval', array_values($orderIds))) : [];
        return array_map(
            static fn ($version): string => 'shopsync.' . substr(hash('sha256', (string) $version), 0, self::DIGEST_LENGTH),
            array_diff_key($paid, $this->forgotten->among(Forgotten::ORDER, $orderIds))
        );
    }

    public static function isOwn(?string $version): bool
    {
        return (bool) preg_match('/^\w{8}\.[0-9a-f]{' . self::DIGEST_LENGTH . '}$/D', $version ?? '');
    }

    public static function areSame(string $version, string $other): bool
    {
        return substr($version, -self::DIGEST_LENGTH) === substr($other, -self::DIGEST_LENGTH);
    }
}
