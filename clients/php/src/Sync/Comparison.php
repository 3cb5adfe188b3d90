<?php

declare(strict_types=1);

namespace Alsobought\Sync;

use Alsobought\Guest;

/**
 * @internal Compares the shop with the service a page at a time.
 *
 * It queues what the shop has, and only notes in Missing what the shop lacks. A first connection, a
 * new store, a gap and a missed deletion are all the same to it. A preview queues nothing, and counts.
 */
final class Comparison
{
    public const EVERY_SECONDS = 86400;
    /** What a preview counts. */
    public const ERASED_USERS = 'erased users';
    public const REPLACED_PRODUCTS = 'replaced products';
    public const ADDED_PRODUCTS = 'added products';
    public const REPLACED_ORDERS = 'replaced orders';
    public const ADDED_ORDERS = 'added orders';

    private const PAGE = 500;
    /** Each costs a call to the service. */
    private const USERS_PAGE = 50;
    /** Erasures come first, and products before the orders that name them. */
    private const PREVIEW_STEPS = ['erased users', 'held products', 'shop products', 'held orders', 'shop orders'];
    private const STEPS = [...self::PREVIEW_STEPS, 'deleted users', 'sent reviews', 'shop reviews'];

    private Shop $shop;
    private Tables $tables;
    private Holdings $holdings;
    private Versions $versions;
    private bool $isPreview = false;
    /** @var array<string, int> What a preview would have done. */
    private array $counts = [];

    public function __construct(Shop $shop, Tables $tables, Holdings $holdings)
    {
        $this->shop = $shop;
        $this->tables = $tables;
        $this->holdings = $holdings;
        $this->versions = new Versions($shop, $tables->forgotten);
    }

    /** Whether this store has yet to be compared to the end, or was last compared over a day ago. */
    public function isDue(string $storeId): bool
    {
        $state = $this->tables->state;
        return $state->get('store') !== $storeId
            || $state->get('progress') !== null
            || abs(time() - $state->get('compared_at')) > self::EVERY_SECONDS;
    }

    public function isPreviewing(): bool
    {
        return $this->tables->state->get('progress')['of'][1] ?? false;
    }

    /** Compares the next page. */
    public function advance(string $storeId): void
    {
        $state = $this->tables->state;
        if ($state->get('progress') === null) {
            $state->set('skipped', 0);
            // By now the cookies of these guests have expired.
            $this->tables->forgotten->expire(Forgotten::GUEST, time() - Guest::LIFETIME - self::EVERY_SECONDS);
        }
        $this->isPreview = false;
        if ($this->nextPage($storeId, self::STEPS)) {
            $state->set('store', $storeId);
            $state->set('compared_at', time());
        }
    }

    /** @return array<string, int>|null After the last page, how many things sending would add, replace or erase. */
    public function preview(string $storeId): ?array
    {
        $this->isPreview = true;
        return $this->nextPage($storeId, self::PREVIEW_STEPS) ? array_filter($this->counts) : null;
    }

    /** Says whether that was the last. */
    private function nextPage(string $storeId, array $steps): bool
    {
        $state = $this->tables->state;
        $progress = $state->get('progress');
        if (($progress['of'] ?? null) !== [$storeId, $this->isPreview]) {
            $state->set('question', null);
            $this->tables->missing->clearUndecided();
            $progress = ['of' => [$storeId, $this->isPreview], 'step' => 0, 'after' => null, 'counts' => []];
            $state->set('progress', $progress);
        }
        $this->counts = $progress['counts'];
        $ids = $this->compare($steps[$progress['step']], $progress['after']);
        $next = $ids ? ['after' => (string) end($ids)] : ['step' => $progress['step'] + 1, 'after' => null];
        $next += ['counts' => $this->counts] + $progress;
        $isLast = $next['step'] === count($steps);
        // The owner may have asked for a fresh start while this page was being compared.
        if ($state->get('progress') !== $progress) {
            return false;
        }
        $state->set('progress', $isLast ? null : $next);
        return $isLast;
    }

    /** @return string[] The ids on the page. */
    private function compare(string $step, ?string $after): array
    {
        switch ($step) {
            case 'erased users':
                return $this->repeatErasures($this->tables->forgotten->ids(Forgotten::USER, $after, self::USERS_PAGE));
            case 'held products':
                return $this->noteMissing(Missing::PRODUCT, $this->holdings->availableProducts($after));
            case 'shop products':
                return $this->resendProducts($this->shopIds('product', $after));
            case 'held orders':
                return $this->findGoneOrders($this->holdings->orders($after));
            case 'shop orders':
                return $this->findChangedOrders($this->shopIds('order', $after));
            case 'deleted users':
                return $this->shop instanceof KnowsDeletedUsers ? $this->findHeldUsers($this->shop->deletedUserIds($after, self::USERS_PAGE)) : [];
            case 'sent reviews':
                return $this->noteMissing(Missing::REVIEW, $this->tables->ratings->reviewIds($after, self::PAGE));
            default:
                $ids = $this->shopIds('review', $after);
                $this->tables->missing->remove(Missing::REVIEW, $ids);
                $this->tables->queue->add('review', $ids);
                return $ids;
        }
    }

    /** Everything held counts as missing until the next step finds it in the shop. */
    private function noteMissing(string $kind, array $ids): array
    {
        $this->tables->missing->add($kind, $ids);
        return $ids;
    }

    /** Erases a user again only if the service holds something from before, so that later orders stay. */
    private function repeatErasures(array $userIds): array
    {
        $due = [];
        foreach ($this->tables->forgotten->among(Forgotten::USER, $userIds) as $userId => $erasedAt) {
            if ($this->holdings->hasEventsUntil((string) $userId, $erasedAt)) {
                $due[] = (string) $userId;
            }
        }
        $this->send('erase', $due, self::ERASED_USERS);
        return $userIds;
    }

    private function findHeldUsers(array $userIds): array
    {
        $unerased = array_diff($userIds, array_keys($this->tables->forgotten->among(Forgotten::USER, $userIds)));
        $isHeld = fn ($userId): bool => $this->holdings->hasEventsUntil((string) $userId, PHP_INT_MAX);
        $this->tables->missing->add(Missing::USER, array_filter($unerased, $isHeld));
        return $userIds;
    }

    /** Each is sent again, since a renamed category leaves no trace. */
    private function resendProducts(array $ids): array
    {
        $this->tables->missing->remove(Missing::PRODUCT, $ids);
        $held = $this->isPreview ? array_column($this->holdings->among('products', $ids), 'product_id') : [];
        $this->send('refresh', $held, self::REPLACED_PRODUCTS);
        $this->send('refresh', array_diff($ids, $held), self::ADDED_PRODUCTS);
        return $ids;
    }

    /** Finds orders and accounts that the shop has deleted, and notes what the service has erased. */
    private function findGoneOrders(array $held): array
    {
        $ids = array_column($held, 'order_id');
        $versions = $this->versions->of($ids);
        $gone = $erased = $ordersByUser = [];
        foreach ($held as $order) {
            $isPaid = isset($versions[$order['order_id']]);
            if ($order['erased']) {
                $erased = $isPaid ? [...$erased, $order['order_id']] : $erased;
            } elseif (!Versions::isOwn($order['version'])) {
                // An imported order's user may be numbered by another system, so the shop cannot speak for them.
                continue;
            } elseif (!$isPaid) {
                // Its customer is not looked up: an older database may simply not know them yet.
                $gone[] = $order['order_id'];
            } elseif ($order['user_id'] !== null) {
                $ordersByUser[$order['user_id']][] = $order['order_id'];
            }
        }
        $this->tables->missing->add(Missing::ORDER, $gone);
        if (!$this->isPreview) {
            $this->tables->forgotten->add(Forgotten::ORDER, $erased, time());
            $deleted = $ordersByUser ? $this->shop->deletedUsers(array_map('strval', array_keys($ordersByUser))) : [];
            $this->tables->missing->add(Missing::USER, $deleted);
            $theirs = array_intersect_key($ordersByUser, array_flip($deleted));
            $this->tables->missing->add(Missing::USERS_ORDER, array_merge([], ...array_values($theirs)));
        }
        return $ids;
    }

    private function findChangedOrders(array $ids): array
    {
        $versions = $this->versions->of($ids);
        $held = [];
        foreach ($this->holdings->among('orders', $ids) as $order) {
            if (!$order['erased']) {
                $held[$order['order_id']] = $order['version'] ?? '';
            }
        }
        $isImported = static fn (string $version): bool => !Versions::isOwn($version);
        $this->tables->missing->add(Missing::IMPORTED_ORDER, array_keys(array_filter(array_diff_key($held, $versions), $isImported)));
        // That an order was once kept says nothing about its next refund.
        $this->tables->missing->remove(Missing::ORDER, array_keys($versions));
        $differs = static fn ($id): bool => isset($held[$id]) && !Versions::areSame($versions[$id], $held[$id]);
        $changed = array_filter(array_keys($versions), $differs);
        $changed = array_diff($changed, $this->tables->missing->undecidedAmong(Missing::USERS_ORDER, $changed));
        $this->send('paid order', $changed, self::REPLACED_ORDERS);
        $this->send('paid order', array_keys(array_diff_key($versions, $held)), self::ADDED_ORDERS);
        return $ids;
    }

    private function send(string $kind, array $ids, string $effect): void
    {
        if ($this->isPreview) {
            $this->counts[$effect] = ($this->counts[$effect] ?? 0) + count($ids);
        } else {
            $this->tables->queue->add($kind, array_map('strval', $ids));
        }
    }

    /** @return string[] */
    private function shopIds(string $kind, ?string $after): array
    {
        return array_map('strval', $this->shop->ids($kind, $after, self::PAGE));
    }
}
