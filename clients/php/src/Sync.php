<?php

declare(strict_types=1);

namespace Alsobought;

use Alsobought\Sync\Database;
use Alsobought\Sync\Forgotten;
use Alsobought\Sync\Health;
use Alsobought\Sync\Holdings;
use Alsobought\Sync\Job;
use Alsobought\Sync\Link;
use Alsobought\Sync\Questions;
use Alsobought\Sync\Sender;
use Alsobought\Sync\Shop;
use Alsobought\Sync\Status;
use Alsobought\Sync\Tables;

/**
 * Keeps the service in step with a shop, through a queue in the shop's own database.
 *
 * The shop's hooks say what changed, which never calls the service and never throws. A cron job
 * calls work(), which empties the queue and compares the two sides once a day.
 */
final class Sync
{
    /** Views are the only rows that an outage could add without end. These take about 100 MB. */
    private const LONGEST_QUEUE = 250000;
    private const JOB_TIMEOUT = 10.0;
    private const PAGE_TIMEOUT = 3.0;

    private string $url;
    private string $key;
    private Shop $shop;
    private Tables $tables;
    private Link $link;
    private array $clientOptions;
    /** @var callable(string): void */
    private $log;
    /** @var (callable(): void)|null */
    private $onQueued;
    private ?Client $pageClient = null;
    private ?Sender $sender = null;

    /** @param array $options `log`, `on_queued`, and the options of Client. */
    public function __construct(string $url, string $key, Shop $shop, Database $database, array $options = [])
    {
        $this->url = $url;
        $this->key = $key;
        $this->shop = $shop;
        $this->tables = new Tables($database);
        $this->link = new Link($shop, $database, $url);
        $this->log = $options['log'] ?? static fn (string $message) => error_log("alsobought: $message");
        $this->onQueued = $options['on_queued'] ?? null;
        $this->clientOptions = array_diff_key($options, ['log' => null, 'on_queued' => null]);
    }

    /**
     * Makes the tables. Call it when the owner enters the service's address. If the service holds
     * another shop's data, nothing is sent until the owner has answered the question in status().
     */
    public function connect(): void
    {
        $this->tables->install();
        $this->link->reset();
        $this->health()->expectJob();
        $this->tables->state->set('question', null);
        $this->tables->state->set('request', Questions::PREVIEW);
        $this->compareSoon();
    }

    /** Drops the queue. The list of erased people stays, for the next installation. */
    public static function uninstall(Database $database): void
    {
        (new Tables($database))->uninstall();
    }

    /** Starts a comparison at the next work(), as after a time in which the shop's hooks were off. */
    public function compareSoon(): void
    {
        $this->tables->state->set('progress', null);
        $this->tables->state->set('compared_at', null);
        $this->wake();
    }

    /** Whether this shop is paused, because it may be a copy of the one that the service belongs to. */
    public function isCopy(): bool
    {
        return $this->link->isCopy();
    }

    /** For a shopper's request: lists, and events, which go to the queue if they fail. Null in a copy of the shop. */
    public function client(): ?Client
    {
        return $this->pageClient ??= $this->safely(function (): ?Client {
            $tokens = $this->link->tokens();
            $keep = fn (Failure $failure) => $this->keep($failure);
            return $tokens === null ? null : $this->newClient(['on_error' => $keep, 'shop_token' => $tokens]);
        });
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
        $this->safely(fn () => $this->tables->forgotten->add(Forgotten::GUEST, [$guestId], time()));
        $this->add('merge', [[$guestId, $userId]]);
    }

    /**
     * A merged guest id means the customer. A kept copy of the cookie must not: its holder may have
     * shared the computer, or typed somebody else's address at checkout.
     */
    public function wasMerged(string $guestId): bool
    {
        return $this->safely(fn () => $this->tables->forgotten->since(Forgotten::GUEST, $guestId) !== null) ?? true;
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
        $this->tables->forgotten->add(Forgotten::USER, $userIds, time());
        $this->tables->forgotten->add(Forgotten::ORDER, $orderIds, time());
        $this->tables->queue->add('erase', array_map('strval', $userIds));
        (new Questions($this->tables, $this->holdings()))->discardPreview();
        $this->wake();
    }

    /** @param string|null $kind `erase` counts only the erasures that the service has yet to confirm. */
    public function waiting(?string $kind = null): int
    {
        return $this->tables->queue->size($kind);
    }

    /**
     * Sends and compares for about this long, and says whether it ran out of time. It is false too
     * when that failed or another process is at work, since only waiting helps then.
     */
    public function work(float $seconds): bool
    {
        return $this->run($seconds, true);
    }

    /**
     * Asks the service, so that "everything has been sent" is true of the store that answers now.
     *
     * @param float $sendSeconds Work for this long first, so that an owner who is watching need not wait for the scheduler.
     */
    public function status(float $sendSeconds = 0.0): Status
    {
        return $this->health()->status(fn () => $sendSeconds > 0 && $this->run($sendSeconds, false), $this->log);
    }

    /** Why the owner should open the settings page, for Messages::attention(), or null. It does not call the service. */
    public function attention(): ?string
    {
        return $this->health()->attention();
    }

    /** Takes one of the answers of Messages::question(). False if that question is no longer open. */
    public function answer(string $questionId, string $answer): bool
    {
        if ($answer === Questions::PREVIEW) {
            $this->tables->install();
            $this->tables->state->set('request', Questions::PREVIEW);
        } elseif (!(new Questions($this->tables, $this->holdings()))->answer($questionId, $answer)) {
            return false;
        }
        $this->wake();
        return true;
    }

    /**
     * The answer of GET /v1/earnings: `placements` for the last 30 days, and `comparisons`.
     *
     * @throws Failure
     */
    public function earnings(): array
    {
        return $this->holdings(self::PAGE_TIMEOUT)->earnings();
    }

    /** A client that waits as long as a job may, for a privacy export. A copy of the shop can only read with it. */
    public function jobClient(array $options = []): Client
    {
        $options += ['shop_token' => $this->link->tokens() ?? 'none'];
        return $this->newClient($options + $this->clientOptions + ['write_timeout' => self::JOB_TIMEOUT]);
    }

    private function run(float $seconds, bool $isScheduled): bool
    {
        $error = null;
        $isLocked = $isUnfinished = false;
        try {
            if (!$isLocked = $this->tables->queue->lock()) {
                return false;
            }
            $job = new Job($this->shop, $this->tables, $this->holdings(), $this->link, fn (array $rows) => $this->send($rows));
            $isUnfinished = $job->runUntil(microtime(true) + $seconds);
        } catch (\Throwable $error) {
            ($this->log)($error->getMessage());
        } finally {
            $this->safely(fn () => $isLocked && $this->tables->queue->unlock());
        }
        $this->safely(fn () => $this->health()->noteRun($error, $isScheduled));
        // These would still have the token that this run replaced.
        $this->pageClient = $this->sender = null;
        return $isUnfinished;
    }

    private function send(array $rows): void
    {
        $this->sender ??= new Sender($this->shop, $this->tables, [$this, 'jobClient']);
        foreach ($this->sender->send($rows) as $error) {
            ($this->log)('A record was skipped: ' . $error->getMessage());
            $this->health()->noteSkipped();
        }
    }

    private function keep(Failure $failure): void
    {
        $isEvent = ($failure->write['path'] ?? null) === 'events';
        if ($failure->write && !$isEvent && $failure->cause() === Failure::OTHER_SHOP) {
            // The job may have replaced the token since this request read it.
            ['method' => $method, 'path' => $path, 'body' => $body] = $failure->write;
            $this->safely(fn () => (new Connection($this->url, $this->key, $this->link->tokens() ?? 'none'))->call($method, $path, $body, self::PAGE_TIMEOUT));
        } elseif (!$isEvent || $failure->isRefusal()) {
            ($this->log)($failure->getMessage());
        } elseif ($this->safely(fn () => $this->tables->queue->isLongerThan(self::LONGEST_QUEUE))) {
            ($this->log)('A view was dropped, because too many are waiting for the service.');
            $this->safely(fn () => $this->health()->noteLostView());
        } else {
            $dated = static fn (array $event): array => $event + ['timestamp' => time()];
            $this->add('event', array_map($dated, $failure->write['body']));
        }
    }

    private function add(string $kind, array $subjects): void
    {
        $this->safely(function () use ($kind, $subjects): void {
            $this->tables->queue->add($kind, $subjects);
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

    private function holdings(float $seconds = self::JOB_TIMEOUT): Holdings
    {
        return new Holdings(new Connection($this->url, $this->key), $this->clientOptions['write_timeout'] ?? $seconds);
    }

    private function health(): Health
    {
        return new Health($this->shop, $this->tables, $this->link, $this->holdings(self::PAGE_TIMEOUT));
    }
}
