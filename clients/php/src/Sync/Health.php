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

    private Tables $tables;
    private State $state;
    private Link $link;
    private Questions $questions;

    public function __construct(Tables $tables, Link $link, Questions $questions)
    {
        $this->tables = $tables;
        $this->state = $tables->state;
        $this->link = $link;
        $this->questions = $questions;
    }

    public static function causeOf(\Throwable $error): string
    {
        return $error instanceof Failure ? $error->cause() : Status::SHOP_FAULT;
    }

    /** @param bool $isScheduled A run for the settings page does not show that the scheduler works. */
    public function noteRun(?\Throwable $error, bool $isScheduled): void
    {
        $this->state->set('problem', $error ? self::causeOf($error) : null);
        $this->state->set('failing_since', $error ? $this->state->get('failing_since') ?? time() : null);
        if ($isScheduled || $this->state->get('job_ended_at') === null) {
            $this->state->set('job_ended_at', time());
        }
    }

    public function noteSkipped(int $count): void
    {
        $this->state->set('skipped', $this->state->get('skipped') + $count);
    }

    /** @return string|null COPY, QUESTION, NO_JOB or PROBLEM of Status. */
    public function attention(): ?string
    {
        if ($this->link->isCopy()) {
            return Status::COPY;
        }
        if ($this->state->get('question')) {
            return Status::QUESTION;
        }
        if ($this->isOlder('failing_since', self::LONGEST_FAILURE)) {
            return Status::PROBLEM;
        }
        return $this->isOlder('job_ended_at', self::LONGEST_WITHOUT_JOB) ? Status::NO_JOB : null;
    }

    /** Fills in all that the shop knows by itself. CURRENT is left for `confirm` to give. */
    public function describe(Status $status): void
    {
        $status->waiting = $this->tables->queue->size();
        $status->skipped = (int) $this->state->get('skipped');
        $status->cause ??= $this->state->get('problem');
        $status->question = $this->questions->open();
        $isRequested = $this->state->get('request') !== null;
        $isCopy = $this->link->isCopy();
        $isHeldBack = !$isRequested && ($isCopy || $this->link->isOnNewServer());
        if ($isHeldBack) {
            $status->question ??= ['id' => Questions::PREVIEW, 'kind' => Questions::PREVIEW];
        }
        $status->isPreviewing = $this->state->get('progress')['of'][1] ?? false;
        if ($isHeldBack && $isCopy) {
            $status->state = Status::COPY;
        } elseif ($status->cause !== null) {
            $status->state = Status::PROBLEM;
        } elseif ($status->question) {
            $status->state = Status::QUESTION;
        }
    }

    /** For a shop that has nothing more to send. */
    public function confirm(Status $status): void
    {
        if ($this->isOlder('job_ended_at', self::LONGEST_WITHOUT_JOB)) {
            $status->cause = Status::NO_JOB;
        } elseif ($status->skipped) {
            $status->cause = Status::SKIPPED;
        }
        $status->state = $status->cause === null ? Status::CURRENT : Status::PROBLEM;
    }

    private function isOlder(string $time, int $seconds): bool
    {
        return time() - ($this->state->get($time) ?? time()) > $seconds;
    }
}
