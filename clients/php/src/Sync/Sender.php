<?php

declare(strict_types=1);

namespace Alsobought\Sync;

use Alsobought\Client;
use Alsobought\Failure;

/** @internal Reads each queued thing as it is now, and writes that to the service. */
final class Sender
{
    private Shop $shop;
    private Forgotten $forgotten;
    private SentRatings $ratings;
    private Versions $versions;
    private Client $client;
    /** @var \Throwable[] */
    private array $errors = [];

    /** @param callable(array): Client $newClient Makes a client with these further options. */
    public function __construct(Shop $shop, Tables $tables, callable $newClient)
    {
        $this->shop = $shop;
        $this->forgotten = $tables->forgotten;
        $this->ratings = $tables->ratings;
        $this->versions = new Versions($shop, $tables->forgotten);
        $this->client = $newClient(['on_error' => fn (Failure $failure) => $this->errors[] = $failure]);
    }

    /**
     * @return \Throwable[] Why some rows were skipped. The next comparison tries them again.
     * @throws Failure If all of the rows must be sent again.
     */
    public function send(array $rows): array
    {
        $this->errors = [];
        $this->shop->clearCaches();
        // An order that changes after this goes with its older version, and so is sent again.
        $orders = array_filter($rows, static fn (array $row): bool => in_array($row['kind'], ['order', 'paid order'], true));
        $versions = $this->versions->of(array_column($orders, 'subject'));
        foreach ($rows as $row) {
            try {
                $this->write($row['kind'], $row['subject'], $versions);
            } catch (\Throwable $error) {
                $this->errors[] = $error;
            }
            if (array_filter($this->errors, [self::class, 'isPassing'])) {
                break;
            }
        }
        $this->client->flush();
        foreach ($this->errors as $error) {
            if (self::isPassing($error)) {
                throw $error;
            }
        }
        return $this->errors;
    }

    /** @param mixed $subject */
    private function write(string $kind, $subject, array $versions): void
    {
        switch ($kind) {
            case 'product':
            case 'refresh':
                $this->product((string) $subject, $kind === 'product');
                break;
            case 'order':
            case 'paid order':
                if (isset($versions[$subject])) {
                    $this->order((string) $subject, $versions[$subject]);
                } elseif ($kind === 'order') {
                    $this->client->cancelOrder($subject);
                }
                break;
            case 'review':
            case 'rerate':
                $this->review((string) $subject, $kind === 'rerate');
                break;
            case 'unrate':
                [$userId, $productId] = $subject;
                $this->client->removeRating($userId, $productId);
                $this->ratings->remove((string) $userId, (string) $productId);
                break;
            case 'merge':
                [$from, $into] = $subject;
                $this->client->merge($from, $into);
                break;
            case 'event':
                $this->event($subject);
                break;
            case 'erase':
                $this->client->eraseUser($subject);
                break;
        }
    }

    private function product(string $id, bool $justChanged): void
    {
        $fields = $this->shop->product($id);
        if ($fields !== null) {
            // With a source, the shop replaces its own attributes and leaves those from elsewhere.
            $this->client->product($id, $fields + ['source' => 'shop']);
        } elseif ($justChanged) {
            $this->client->deleteProduct($id);
        } else {
            // No hook told of a deletion, and this loses nothing should the product be back tomorrow.
            $this->client->product($id, ['available' => false]);
        }
    }

    private function order(string $id, string $version): void
    {
        $order = $this->shop->order($id);
        if ($this->isErased($order)) {
            $this->forgotten->add(Forgotten::ORDER, [$id], time());
        } else {
            $this->client->order($id, $order['user_id'], $order['lines'], ['version' => $version] + $order);
        }
    }

    private function review(string $id, bool $justChanged): void
    {
        $review = $this->shop->review($id);
        if ($review === null || $this->isErased($review) || $this->forgotten->since(Forgotten::REVIEW, $id)) {
            if ($sent = $this->ratings->of($id)) {
                $this->withdraw(...$sent);
            }
        } elseif ($review['rating'] === null) {
            $this->withdraw((string) $review['user_id'], (string) $review['product_id']);
        } else {
            // The service ignores a rating that it once removed, unless it comes with a later time.
            $timestamp = $justChanged ? null : $review['timestamp'];
            $this->client->event(['type' => 'rating', 'timestamp' => $timestamp] + $review);
            $this->ratings->add($id, (string) $review['user_id'], (string) $review['product_id']);
        }
    }

    /** Takes a rating down so that a later comparison can bring it back. */
    private function withdraw(string $userId, string $productId): void
    {
        $this->client->removeRating($userId, $productId, true);
        if ($this->client->flush()) {
            $this->ratings->remove($userId, $productId);
        }
    }

    private function event(array $event): void
    {
        if (!$this->isErased($event)) {
            $this->client->event($event);
        }
    }

    private function isErased(array $record): bool
    {
        $erasedAt = $this->forgotten->since(Forgotten::USER, (string) ($record['user_id'] ?? ''));
        return $erasedAt !== null && (int) ($record['timestamp'] ?? 0) <= $erasedAt;
    }

    /** The service was away or turned the key down, which is no fault of the row. */
    private static function isPassing(\Throwable $error): bool
    {
        return $error instanceof Failure && !$error->isRefusal();
    }
}
