<?php

declare(strict_types=1);

namespace Alsobought;

use Alsobought\Sync\Comparison;
use Alsobought\Sync\Database;
use Alsobought\Sync\Forgotten;
use Alsobought\Sync\Holdings;
use Alsobought\Sync\Queue;
use Alsobought\Sync\Sender;
use Alsobought\Sync\Shop;
use Alsobought\Sync\State;
use Alsobought\Sync\Status;
use Alsobought\Sync\Versions;

/**
 * Keeps the service in step with a shop, through a queue in the shop's own database.
 *
 * The shop's hooks say what changed, which never calls the service and never throws. A cron job
 * calls work(), which empties the queue and compares the two sides once a day.
 */
final class Sync
{
    private const BATCH = 100;
    private const MOST_EVENTS = 10000;
    private const JOB_TIMEOUT = 10.0;

    private string $url;
    private string $key;
    private Shop $shop;
    private Database $database;
    private Queue $queue;
    private State $state;
    private Forgotten $forgotten;
    private Holdings $holdings;
    private array $clientOptions;
    /** @var callable(string): void */
    private $log;
    /** @var (callable(): void)|null */
    private $onQueued;
    private ?Client $pageClient = null;

    /** @param array $options `log`, `on_queued`, and the options of Client. */
    public function __construct(string $url, string $key, Shop $shop, Database $database, array $options = [])
    {
        $this->url = $url;
        $this->key = $key;
        $this->shop = $shop;
        $this->database = $database;
        $this->queue = new Queue($database);
        $this->state = new State($database);
        $this->forgotten = new Forgotten($database);
        $this->holdings = new Holdings(new Connection($url, $key), $options['write_timeout'] ?? self::JOB_TIMEOUT);
        $this->log = $options['log'] ?? static fn (string $message) => error_log("alsobought: $message");
        $this->onQueued = $options['on_queued'] ?? null;
        $this->clientOptions = array_diff_key($options, ['log' => null, 'on_queued' => null]);
    }

    /** Makes the tables, and takes the shop's present address as the real one. Call it when the owner connects. */
    public function connect(): void
    {
        $this->queue->install();
        $this->state->install();
        $this->forgotten->install();
        // Tools that copy a shop replace its address wherever they can read it.
        $this->state->set('address', base64_encode($this->address()));
        $this->compareSoon();
    }

    /** Drops the queue. The list of erased people stays, for the next installation. */
    public static function uninstall(Database $database): void
    {
        (new Queue($database))->uninstall();
        (new State($database))->uninstall();
    }

    /** Starts a comparison at the next work(), as after a time in which the shop's hooks were off. */
    public function compareSoon(): void
    {
        $this->state->set('store', null);
        $this->wake();
    }

    public function isCopy(): bool
    {
        return $this->connectedAddress() !== $this->address();
    }

    /** For a shopper's request: lists, and events, which go to the queue if they fail. Null in a copy of the shop. */
    public function client(): ?Client
    {
        return $this->pageClient ??= $this->safely(
            fn () => $this->isCopy() ? null : $this->newClient(['on_error' => fn (Failure $failure) => $this->keep($failure)])
        );
    }

    /** A view or a cart that is happening now, unless it is a crawler's. A click counts without a user. */
    public function track(string $type, ?string $userId, int $productId, ?string $listId = null): void
    {
        $client = ($userId === null && $listId === null) || Guest::isBot() ? null : $this->client();
        if ($client) {
            $client->event([
                'type' => $type,
                'user_id' => $userId,
                'product_id' => $productId,
                'recommendation_id' => $listId,
                'timestamp' => time(),
            ]);
        }
    }

    /** @param int|string ...$ids Products or variants that were added, changed or deleted. */
    public function productChanged(...$ids): void
    {
        $this->add('product', array_map('strval', $ids));
    }

    /** @param int|string $id An order that was placed, paid, changed, refunded, cancelled or deleted. */
    public function orderChanged($id): void
    {
        $this->add('order', [(string) $id]);
    }

    /** Withdraws a user's rating of a product, and then sends that of their review which still stands, if one does. */
    public function ratingChanged($userId, $productId, $standingReviewId = null): void
    {
        $this->add('unrate', [[(string) $userId, (string) $productId]]);
        $this->add('rerate', $standingReviewId ? [(string) $standingReviewId] : []);
    }

    /** Gives a guest's history to a customer. */
    public function merge(string $guestId, string $userId): void
    {
        $this->safely(fn () => $this->forgotten->add(Forgotten::GUEST, [$guestId], time()));
        $this->add('merge', [[$guestId, $userId]]);
    }

    /**
     * A merged guest id means the customer. A kept copy of the cookie must not: its holder may have
     * shared the computer, or typed somebody else's address at checkout.
     */
    public function wasMerged(string $guestId): bool
    {
        return $this->safely(fn () => $this->forgotten->since(Forgotten::GUEST, $guestId) !== null) ?? true;
    }

    /**
     * Erases a person from this store and from every later one. Unlike the calls above, it throws
     * if the shop's database fails.
     *
     * @param string[] $userIds Their account's id, and Guest::fromEmail() of their address.
     * @param array<int|string> $orderIds Their orders, where those will stop naming them.
     */
    public function erase(array $userIds, array $orderIds = []): void
    {
        $this->forgotten->add(Forgotten::USER, $userIds, time());
        $this->forgotten->add(Forgotten::ORDER, $orderIds, time());
        $this->queue->add('erase', array_map('strval', $userIds));
        $this->wake();
    }

    /** @param string|null $kind `erase` counts only the erasures that the service has yet to confirm. */
    public function waiting(?string $kind = null): int
    {
        return $this->queue->size($kind);
    }

    /**
     * Sends and compares for about this long, and says whether it ran out of time. It is false too
     * when the service is away or another process is at work, since only waiting helps then.
     */
    public function work(float $seconds): bool
    {
        if ($this->isCopy() || !$this->queue->lock()) {
            return false;
        }
        try {
            $unfinished = $this->workUntil(microtime(true) + $seconds);
            $this->state->set('problem', null);
            return $unfinished;
        } catch (Failure $failure) {
            $this->state->set('problem', $failure->cause());
            ($this->log)($failure->getMessage());
            return false;
        } finally {
            $this->queue->unlock();
        }
    }

    /** Asks the service, so that "everything has been sent" is true of the store that answers now. */
    public function status(): Status
    {
        $status = new Status();
        $status->address = $this->connectedAddress();
        $status->waiting = $this->queue->size();
        $status->skipped = (int) $this->state->get('skipped');
        if ($this->isCopy()) {
            $status->state = Status::COPY;
            return $status;
        }
        try {
            $held = $this->holdings->summary();
            $status->products = $held['products'];
            $status->orders = $held['orders'];
            $status->cause = $this->state->get('problem');
            if (!$status->waiting && !$this->comparison()->isDue($held['store_id'])) {
                $status->state = Status::CURRENT;
                $status->cause = null;
            }
        } catch (Failure $failure) {
            $status->cause = $failure->cause();
        }
        if ($status->cause !== null) {
            $status->state = Status::PROBLEM;
        }
        return $status;
    }

    /**
     * The answer of GET /v1/earnings: `placements` for the last 30 days, and `comparisons`.
     *
     * @throws Failure
     */
    public function earnings(): array
    {
        return $this->holdings->earnings();
    }

    /** A client that waits as long as a job may, for a privacy export. */
    public function jobClient(array $options = []): Client
    {
        return $this->newClient($options + $this->clientOptions + ['write_timeout' => self::JOB_TIMEOUT]);
    }

    private function workUntil(float $deadline): bool
    {
        $storeId = $this->holdings->summary()['store_id'];
        $comparison = $this->comparison();
        $sender = new Sender($this->shop, $this->forgotten, $this->versions(), [$this, 'jobClient']);
        do {
            // The queue comes first, so a new order never waits behind more than one page of history.
            $rows = $this->queue->oldest(self::BATCH);
            if ($rows) {
                $this->noteSkipped($sender->send($rows));
                $this->queue->remove($rows);
            } elseif ($comparison->isDue($storeId)) {
                $comparison->advance($storeId);
            } else {
                return false;
            }
        } while (microtime(true) < $deadline);
        return true;
    }

    /** @param \Throwable[] $errors */
    private function noteSkipped(array $errors): void
    {
        foreach ($errors as $error) {
            ($this->log)('A record was skipped: ' . $error->getMessage());
            $this->state->set('skipped', $this->state->get('skipped') + 1);
        }
    }

    private function keep(Failure $failure): void
    {
        if (($failure->write['path'] ?? null) !== 'events' || $failure->isRefusal()) {
            ($this->log)($failure->getMessage());
        } elseif ($this->safely(fn () => $this->queue->size('event')) >= self::MOST_EVENTS) {
            // Views are the only rows that an outage could add without end.
            ($this->log)('A view was dropped, because too many are waiting for the service.');
        } else {
            $dated = static fn (array $event): array => $event + ['timestamp' => time()];
            $this->add('event', array_map($dated, $failure->write['body']));
        }
    }

    private function add(string $kind, array $subjects): void
    {
        $this->safely(function () use ($kind, $subjects): void {
            $this->queue->add($kind, $subjects);
            $this->wake();
        });
    }

    /** A page or a checkout must not fail for our sake, and the next comparison finds what was missed. */
    private function safely(callable $work)
    {
        try {
            return $work();
        } catch (\Exception $error) {
            ($this->log)($error->getMessage());
            return null;
        }
    }

    private function wake(): void
    {
        if ($this->onQueued) {
            ($this->onQueued)();
        }
    }

    private function newClient(array $options): Client
    {
        return new Client($this->url, $this->key, ['spool' => false] + $options + $this->clientOptions);
    }

    private function comparison(): Comparison
    {
        return new Comparison($this->shop, $this->database, $this->holdings, $this->versions());
    }

    private function versions(): Versions
    {
        return new Versions($this->shop, $this->forgotten, $this->address());
    }

    /** A move to https or to www is the same shop. */
    private function address(): string
    {
        return preg_replace('~^(https?://)?(www\.)?|/+$~', '', strtolower($this->shop->address()));
    }

    private function connectedAddress(): string
    {
        return base64_decode($this->state->get('address') ?? '');
    }
}
