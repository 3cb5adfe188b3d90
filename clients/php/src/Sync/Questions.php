<?php

declare(strict_types=1);

namespace Alsobought\Sync;

/**
 * @internal What waits for the owner's word, and what follows from it.
 *
 * A question has an `id`, a `kind`, `counts` and `examples`. One is open at a time.
 */
final class Questions
{
    /** May this shop be the one that sends to the service? */
    public const TAKEOVER = 'takeover';
    /** May this much be removed? */
    public const REMOVAL = 'removal';
    /** May these customers be erased? */
    public const ERASURE = 'erasure';
    /** Shall we work out what a takeover would change? It is also the answer that says so. */
    public const PREVIEW = 'preview';
    /** A takeover also counts the queued changes that a comparison does not show. */
    public const OTHER_CHANGES = 'other changes';

    /** A comparison removes by itself a tenth of a kind, but always up to FEW and never over MANY. */
    private const FEW = 5;
    private const MANY = 100;
    private const EXAMPLES = 5;
    private const PAGE = 500;
    private const RECORDS = [Missing::PRODUCT, Missing::ORDER, Missing::IMPORTED_ORDER, Missing::REVIEW];
    private const PEOPLE = [Missing::USERS_ORDER, Missing::USER];

    private Tables $tables;
    private Holdings $holdings;

    public function __construct(Tables $tables, Holdings $holdings)
    {
        $this->tables = $tables;
        $this->holdings = $holdings;
    }

    /** The open question, unless what it tells is over a day old or it is not of this kind. */
    public function open(?string $kind = null): ?array
    {
        $question = $this->tables->state->get('question');
        $isOpen = $question && abs(time() - $question['at']) <= Comparison::EVERY_SECONDS;
        return $isOpen && ($kind ?? $question['kind']) === $question['kind'] ? $question : null;
    }

    /** Settles or asks about what a finished comparison found missing, and says whether there was anything. */
    public function weighMissing(array $summary): bool
    {
        $counts = $this->open() ? [] : $this->tables->missing->counts();
        $records = array_intersect_key($counts, array_flip(self::RECORDS));
        // The shop that had the service may have added products and orders since the preview that the owner saw.
        if ($isAfterTakeover = $this->tables->state->get('took_over')) {
            $this->tables->state->set('took_over', null);
        }
        $held = [Missing::PRODUCT => $summary['products'], Missing::ORDER => $summary['orders'], Missing::REVIEW => $summary['orders']];
        $isMuch = static fn (string $kind): bool => ($isAfterTakeover && $kind !== Missing::REVIEW)
            || $kind === Missing::IMPORTED_ORDER
            || $counts[$kind] > max(self::FEW, min(self::MANY, $held[$kind] / 10));
        if (array_filter(array_keys($records), $isMuch)) {
            $this->ask(self::REMOVAL, $records);
        } elseif ($records) {
            $this->tables->missing->decide(self::RECORDS, Missing::REMOVE);
        } elseif (isset($counts[Missing::USER])) {
            $this->ask(self::ERASURE, [Missing::USER => $counts[Missing::USER]]);
        } elseif ($counts) {
            // These are new orders of customers whom the owner has chosen to keep.
            $this->tables->missing->decide(self::PEOPLE, Missing::KEEP);
        }
        return (bool) $counts;
    }

    /** @param string|null $address That of the shop which is connected now. */
    public function ask(string $kind, array $counts, ?string $address = null): void
    {
        $examples = [];
        foreach (array_intersect(array_keys($counts), [Missing::PRODUCT, Missing::ORDER, Missing::IMPORTED_ORDER, Missing::USER]) as $missing) {
            $ids = $this->tables->missing->ids($missing, Missing::UNDECIDED, self::EXAMPLES);
            $examples[$missing] = $missing === Missing::PRODUCT ? array_map([$this->holdings, 'productName'], $ids) : $ids;
        }
        $id = bin2hex(random_bytes(8));
        $this->tables->state->set('question', compact('id', 'kind', 'counts', 'examples', 'address') + ['at' => time()]);
    }

    /** After an erasure, which the owner must see in the preview before a takeover carries it out. */
    public function discardPreview(): void
    {
        if ($this->open(self::TAKEOVER) || $this->tables->state->get('request') === self::PREVIEW) {
            $this->tables->state->set('question', null);
            $this->tables->state->set('progress', null);
        }
    }

    /** False if that question is no longer open, or has no such answer. */
    public function answer(string $id, string $answer): bool
    {
        $question = $this->open();
        if (($question['id'] ?? null) !== $id || !in_array($answer, [Missing::REMOVE, Missing::KEEP], true)) {
            return false;
        }
        $this->tables->missing->decide($question['kind'] === self::ERASURE ? self::PEOPLE : self::RECORDS, $answer);
        $this->tables->state->set('question', null);
        if ($question['kind'] === self::TAKEOVER) {
            $this->tables->state->set('request', self::TAKEOVER);
            $this->tables->state->set('took_over', true);
        } elseif ($question['kind'] === self::ERASURE) {
            // Their orders were left out of the last comparison.
            $this->tables->state->set('compared_at', null);
        }
        return true;
    }

    /** Queues the next page of what is to be removed, and says whether there was any. */
    public function queueRemovals(): bool
    {
        // Sender reads each again, so a thing that has come back meanwhile stays.
        $queued = [
            Missing::PRODUCT => 'refresh',
            Missing::ORDER => 'order',
            Missing::IMPORTED_ORDER => 'order',
            Missing::REVIEW => 'review',
            Missing::USER => 'erase',
        ];
        $forgotten = [Missing::USERS_ORDER => Forgotten::ORDER, Missing::USER => Forgotten::USER];
        foreach ([...self::PEOPLE, ...self::RECORDS] as $kind) {
            if ($ids = $this->tables->missing->ids($kind, Missing::REMOVE, self::PAGE)) {
                if (isset($forgotten[$kind])) {
                    $this->tables->forgotten->add($forgotten[$kind], $ids, time());
                }
                if (isset($queued[$kind])) {
                    $this->tables->queue->add($queued[$kind], $ids);
                }
                $this->tables->missing->remove($kind, $ids);
                return true;
            }
        }
        return false;
    }
}
