<?php

declare(strict_types=1);

namespace Alsobought\Sync;

use Alsobought\Failure;

/** @internal Keeps track of whether the shop's data is arriving. */
final class Health
{
    /** A quiet shop's job runs only when somebody visits, so a night may pass without one. */
    private const LONGEST_WITHOUT_JOB = 12 * 3600;
    /** A failure that passes sooner is no reason to trouble the owner on other pages. */
    private const LONGEST_FAILURE = 3600;
    /** Lost views cannot be sent later, so the status mentions them for this long. */
    private const LOSS_SHOWN = 7 * 86400;

    private Tables $tables;
    private State $state;
    private Link $link;
    private Holdings $holdings;
    private Comparison $comparison;

    public function __construct(Shop $shop, Tables $tables, Link $link, Holdings $holdings)
    {
        $this->tables = $tables;
        $this->state = $tables->state;
        $this->link = $link;
        $this->holdings = $holdings;
        $this->comparison = new Comparison($shop, $tables, $holdings);
    }

    /** @param bool $isScheduled A run for the settings page does not show that the scheduler works. */
    public function noteRun(?\Throwable $error, bool $isScheduled): void
    {
        $this->state->set('problem', $error ? self::causeOf($error) : null);
        $this->state->set('failing_since', $error ? $this->state->get('failing_since') ?? time() : null);
        // A scheduler that sees another address than the web server does is paused, and so does no work either.
        if ($isScheduled && !$this->link->isCopy()) {
            $this->state->set('job_ended_at', time());
        } else {
            $this->expectJob();
        }
    }

    /** From now on, a scheduler that never runs is noticed. */
    public function expectJob(): void
    {
        $this->state->set('job_ended_at', $this->state->get('job_ended_at') ?? time());
    }

    public function noteSkipped(): void
    {
        $this->state->set('skipped', $this->state->get('skipped') + 1);
    }

    public function noteLostView(): void
    {
        $this->state->set('view_lost_at', time());
    }

    /** @return string|null COPY, QUESTION, NO_JOB or PROBLEM of Status. */
    public function attention(): ?string
    {
        try {
            return key(array_filter([
                Status::COPY => $this->link->isCopy(),
                Status::QUESTION => $this->state->get('question') || $this->link->isInDoubt(),
                Status::PROBLEM => $this->isOlder('failing_since', self::LONGEST_FAILURE),
                Status::NO_JOB => $this->isOlder('job_ended_at', self::LONGEST_WITHOUT_JOB),
            ]));
        } catch (\Exception $error) {
            return Status::PROBLEM;
        }
    }

    /** @param callable(): mixed $work Is called first, unless the service does not answer. */
    public function status(callable $work, callable $log): Status
    {
        $status = new Status();
        try {
            try {
                $this->holdings->connection();
                $work();
                $isDone = $this->askService($status);
            } catch (Failure $failure) {
                [$isDone, $status->cause] = [false, $failure->cause()];
            }
            $this->describe($status);
            if ($isDone && $status->state === Status::SENDING && !$status->waiting) {
                $this->nameRemainingProblem($status);
            }
        } catch (\Exception $error) {
            $log($error->getMessage());
            [$status->state, $status->cause] = [Status::PROBLEM, Status::SHOP_FAULT];
        }
        return $status;
    }

    /** Says whether the store that answers now is this shop's, and has been compared to the end. */
    private function askService(Status $status): bool
    {
        ['store_id' => $storeId, 'products' => $status->products, 'orders' => $status->orders] = $this->holdings->summary();
        return $this->link->hasToken($this->holdings->connection()['token'])
            && !$this->comparison->isDue($storeId)
            && !$this->tables->missing->hasWork();
    }

    /** Fills in all that the shop knows by itself. */
    private function describe(Status $status): void
    {
        $status->waiting = $this->tables->queue->size();
        $status->skipped = (int) $this->state->get('skipped');
        $status->cause ??= $this->state->get('problem');
        $isRequested = $this->state->get('request') !== null;
        $isCopy = $this->link->isCopy();
        $isHeldBack = $this->link->isInDoubt();
        $status->isPreviewing = $this->comparison->isPreviewing();
        $questions = new Questions($this->tables, $this->holdings);
        if ($isHeldBack && !$isRequested) {
            $status->question = $questions->open(Questions::TAKEOVER) ?? ['id' => Questions::PREVIEW, 'kind' => Questions::PREVIEW];
        } elseif (!$isRequested) {
            $status->question = $questions->open();
        }
        if ($isCopy && !$isRequested) {
            $status->state = Status::COPY;
        } elseif ($status->cause === null && $status->question) {
            $status->state = Status::QUESTION;
        } elseif ($status->cause !== null || (!$isRequested && $this->isOlder('job_ended_at', self::LONGEST_WITHOUT_JOB))) {
            [$status->state, $status->cause] = [Status::PROBLEM, $status->cause ?? Status::NO_JOB];
        }
    }

    /** For a shop that has nothing more to send. */
    private function nameRemainingProblem(Status $status): void
    {
        if ($status->skipped) {
            $status->cause = Status::SKIPPED;
        } elseif ($this->state->get('view_lost_at') && !$this->isOlder('view_lost_at', self::LOSS_SHOWN)) {
            $status->cause = Status::LOST_VIEWS;
        }
        $status->state = $status->cause === null ? Status::CURRENT : Status::PROBLEM;
    }

    private static function causeOf(\Throwable $error): string
    {
        return $error instanceof Failure ? $error->cause() : Status::SHOP_FAULT;
    }

    private function isOlder(string $time, int $seconds): bool
    {
        return time() - ($this->state->get($time) ?? time()) > $seconds;
    }
}
