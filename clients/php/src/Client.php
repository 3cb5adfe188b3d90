<?php

declare(strict_types=1);

namespace Alsobought;

/**
 * A storefront's calls to alsobought.
 *
 * Lists wait 150 ms at most and are empty on any failure. Writes are sent after the page, or by
 * flush(). Neither throws: failures go to `on_error`. Ids are strings or integers, and a user of
 * 0, '' or null is anonymous.
 */
final class Client
{
    private const LONGEST_QUERY = 60 * 1024;

    private Connection $connection;
    private Outage $outage;
    private Outbox $outbox;
    private array $options;

    /** @param array{timeout?: float, write_timeout?: float, on_error?: callable, temp_dir?: string, spool?: bool, former_key?: string} $options */
    public function __construct(string $url, string $key, array $options = [])
    {
        $defaults = [
            'timeout' => 0.15,
            'write_timeout' => 2.0,
            'on_error' => static fn (Failure $failure) => error_log('alsobought: ' . $failure->getMessage()),
            'temp_dir' => sys_get_temp_dir(),
            'spool' => true,
            'former_key' => null,
            // Only Sync sets this.
            'shop_token' => null,
        ];
        if ($unknown = array_diff_key($options, $defaults)) {
            throw new \InvalidArgumentException(
                'Unknown option ' . key($unknown) . '; the options are ' . implode(', ', array_keys($defaults))
            );
        }
        // Unlike /tmp, /var/tmp outlasts a restart.
        $spoolDirectories = isset($options['temp_dir']) ? [$options['temp_dir']] : ['/var/tmp', $defaults['temp_dir']];
        $this->options = $options += $defaults;
        $this->connection = new Connection($url, $key, $options['shop_token']);
        // Two flags, because lists keep answering while the service's database is down.
        $this->outage = new Outage($options['temp_dir'], "lists $url", $key);
        $writesDown = new Outage($options['temp_dir'], "writes $url", $key);
        $spool = $options['spool'] ? new Spool($spoolDirectories, $url, array_filter([$key, $options['former_key']])) : null;
        $this->outbox = new Outbox($this->connection, $this->outage, $writesDown, $spool, $options);
    }

    /** For this shopper. Give `product_id` for what is on the page or in the cart. */
    public function recommendations($userId, array $parameters = []): ProductList
    {
        return $this->lists([['list' => 'recommendations', 'user_id' => $userId] + $parameters])[0];
    }

    public function similar($productId, array $parameters = []): ProductList
    {
        return $this->lists([['list' => 'similar', 'product_id' => $productId] + $parameters])[0];
    }

    /** @param int|string|array $productIds One product, or a cart. */
    public function boughtTogether($productIds, array $parameters = []): ProductList
    {
        return $this->lists([['list' => 'bought-together', 'product_id' => $productIds] + $parameters])[0];
    }

    public function popular(array $parameters = []): ProductList
    {
        return $this->lists([['list' => 'popular'] + $parameters])[0];
    }

    public function buyAgain($userId, array $parameters = []): ProductList
    {
        return $this->lists([['list' => 'buy-again', 'user_id' => $userId] + $parameters])[0];
    }

    public function recentlyViewed($userId, array $parameters = []): ProductList
    {
        return $this->lists([['list' => 'recently-viewed', 'user_id' => $userId] + $parameters])[0];
    }

    /** These products, best first for this shopper. On any failure they come back in the order given. */
    public function rerank($userId, array $productIds, array $parameters = []): ProductList
    {
        $ids = array_values(array_unique(array_map('strval', $productIds)));
        $list = $this->lists([['list' => 'rerank', 'user_id' => $userId, 'only' => $ids] + $parameters])[0];
        if (!$list->products) {
            $list->products = array_map(static fn (string $id): array => ['product_id' => $id], $ids);
        }
        return $list;
    }

    /**
     * A page's lists in one round trip, under the keys that they were asked with.
     *
     * @param array<array> $requests Each has `list` and that list's parameters.
     * @param bool $distinct Show no product twice.
     * @return ProductList[]
     */
    public function lists(array $requests, bool $distinct = false): array
    {
        $asked = array_filter(array_map([Fields::class, 'listRequest'], $requests));
        $answer = $asked ? $this->read('POST', 'batch', ['lists' => array_values($asked), 'distinct' => $distinct]) : [];
        $lists = [];
        $position = 0;
        foreach (array_keys($requests) as $name) {
            $lists[$name] = new ProductList(isset($asked[$name]) ? $answer['lists'][$position++] ?? null : null);
        }
        return $lists;
    }

    /** @return array<int, array{product_id: string, rating: float}> Empty on any failure. */
    public function predictedRatings($userId, array $productIds): array
    {
        // The service needs a user, and gives one whom it does not know each product's mean.
        $user = Fields::isAnonymous($userId) ? '0' : $userId;
        $query = Fields::query(['user_id' => $user, 'product_id' => array_values($productIds)]);
        if (strlen($query) > self::LONGEST_QUERY && count($productIds) > 1) {
            // This is the one read that `batch` does not take, so it is asked for in halves.
            [$first, $second] = array_chunk($productIds, intdiv(count($productIds) + 1, 2));
            $ratings = array_merge($this->predictedRatings($userId, $first), $this->predictedRatings($userId, $second));
            return count($ratings) === count($productIds) ? $ratings : [];
        }
        $answer = $productIds ? $this->read('GET', "predicted-ratings?$query", null) : [];
        return (new ProductList($answer))->products;
    }

    /** A click too, if the page was reached by ProductList::link() or a list's id is given. */
    public function view($userId, $productId, ?string $recommendationId = null): void
    {
        $this->browse('view', $userId, $productId, $recommendationId ?? $_GET[ProductList::CLICK_PARAMETER] ?? null);
    }

    public function cart($userId, $productId, ?string $recommendationId = null): void
    {
        $this->browse('cart', $userId, $productId, $recommendationId);
    }

    public function rate($userId, $productId, $rating): void
    {
        $this->event(['type' => 'rating', 'user_id' => $userId, 'product_id' => $productId, 'rating' => $rating]);
    }

    public function dislike($userId, $productId): void
    {
        $this->event(['type' => 'dislike', 'user_id' => $userId, 'product_id' => $productId]);
    }

    /** Any event, with the fields of POST /v1/events. */
    public function event(array $event): void
    {
        $event = Fields::given($event);
        // A dated view is known by its user, product and time, and an id would triple its size in the store.
        $isPlainView = ($event['type'] ?? null) === 'view' && !isset($event['recommendation_id']);
        if (!$isPlainView || !isset($event['timestamp'])) {
            $event += ['event_id' => bin2hex(random_bytes(16))];
        }
        $this->outbox->addRecord('events', $event);
    }

    /**
     * Sets an order's lines. After a refund, send the lines that remain.
     *
     * @param array<array> $lines Each has `product_id`, and may have `quantity`, a unit `price`, and the
     *     `recommendation_id` of the list that led to it.
     * @param array $fields `timestamp`, `currency`, `visitor_id`, and `email`, which identifies an anonymous buyer.
     */
    public function order($orderId, $userId, array $lines, array $fields = []): void
    {
        $order = Fields::given(['user_id' => $userId, 'lines' => array_values($lines)] + $fields);
        $this->outbox->add('PUT', Fields::path('orders', $orderId), $order);
    }

    public function cancelOrder($orderId): void
    {
        $this->outbox->add('DELETE', Fields::path('orders', $orderId));
    }

    /** @param bool $reversible The same rating, with its old date, counts again if it is sent again. */
    public function removeRating($userId, $productId, bool $reversible = false): void
    {
        $query = ['user_id' => $userId, 'product_id' => $productId] + array_filter(['reversible' => $reversible]);
        $this->outbox->add('DELETE', 'ratings?' . Fields::query($query));
    }

    /** Sets the given fields of a product, such as `title`, `price` or `available`, and keeps the rest. */
    public function product($productId, array $fields): void
    {
        $this->outbox->addRecord('products', ['product_id' => $productId] + $fields);
    }

    public function deleteProduct($productId): void
    {
        $this->outbox->add('DELETE', Fields::path('products', $productId));
    }

    /** @param string[] $interests Categories or tags that the shopper chose. */
    public function setInterests($userId, array $interests): void
    {
        if (!Fields::isAnonymous($userId)) {
            $this->outbox->add('PUT', Fields::path('users', $userId), ['interests' => array_values($interests)]);
        }
    }

    /** Gives this browser's guest history to the customer, and drops the guest cookie. */
    public function login($userId): void
    {
        $this->merge(Guest::current(), $userId);
        Guest::forget();
    }

    public function merge($from, $into): void
    {
        if (!Fields::isAnonymous($from) && !Fields::isAnonymous($into)) {
            $this->outbox->add('POST', 'merges', ['from' => $from, 'into' => $into]);
        }
    }

    public function eraseUser($userId): void
    {
        $this->outbox->add('DELETE', Fields::path('users', $userId));
    }

    /** Sends the waiting writes now, and says whether all since the last flush arrived. */
    public function flush(): bool
    {
        return $this->outbox->flush();
    }

    /**
     * Everything held on a user, or null if nothing is.
     *
     * @throws Failure
     */
    public function getUser($userId): ?array
    {
        return $this->find(Fields::path('users', $userId));
    }

    /** @throws Failure */
    public function getProduct($productId): ?array
    {
        return $this->find(Fields::path('products', $productId));
    }

    /**
     * A connection test. The key's scope is `read`, `write` or `admin`.
     *
     * @throws Failure
     */
    public function keyScope(): string
    {
        $scope = $this->connection->call('GET', 'keys/current', null, $this->options['write_timeout'])['scope'] ?? null;
        if (!is_string($scope)) {
            throw new Failure('GET /v1/keys was answered by something other than alsobought', 200);
        }
        return $scope;
    }

    private function read(string $method, string $path, ?array $body): array
    {
        if ($this->outage->isOn()) {
            return [];
        }
        try {
            return $this->connection->call($method, $path, $body, $this->options['timeout']);
        } catch (Failure $failure) {
            if ($failure->isOutage()) {
                $this->outage->begin();
            }
            ($this->options['on_error'])($failure);
            return [];
        }
    }

    private function find(string $path): ?array
    {
        try {
            return $this->connection->call('GET', $path, null, $this->options['write_timeout']);
        } catch (Failure $failure) {
            if ($failure->getCode() !== 404) {
                throw $failure;
            }
            // A wrong address gives 404 too, and must not pass for "nothing is held".
            $this->keyScope();
            return null;
        }
    }

    private function browse(string $type, $userId, $productId, $recommendationId): void
    {
        $recommendationId = ProductList::validId($recommendationId);
        // A click counts without a user, unless it is a crawler that follows the link.
        if (!Fields::isAnonymous($userId) || ($recommendationId !== null && !Guest::isBot())) {
            $this->event([
                'type' => $type,
                'user_id' => $userId,
                'product_id' => $productId,
                'recommendation_id' => $recommendationId,
            ]);
        }
    }
}
