<?php

declare(strict_types=1);

namespace Alsobought\Sync;

/** How the shop and the service stand. Messages::status() and Messages::question() put it into words. */
final class Status
{
    /** This is not known to be the service's shop, so it sends nothing. */
    public const COPY = 'copy';
    public const PROBLEM = 'problem';
    /** Something waits for the owner's answer. */
    public const QUESTION = 'question';
    public const SENDING = 'sending';
    public const CURRENT = 'current';

    /** These causes of a PROBLEM lie in the shop. */
    public const SHOP_FAULT = 'shop fault';
    public const NO_JOB = 'no job';
    public const SKIPPED = 'skipped';
    public const LOST_VIEWS = 'lost views';

    public string $state = self::SENDING;
    /** One of the causes above or of Failure's, in the state PROBLEM. */
    public ?string $cause = null;
    /** What Questions has open. */
    public ?array $question = null;
    /** In the state SENDING: nothing is sent yet, because what that would change is being worked out. */
    public bool $isPreviewing = false;
    /** Changes in the queue. */
    public int $waiting = 0;
    /** Records that could not be read or were refused, since the last comparison began. */
    public int $skipped = 0;
    /** What the service holds, when it answers. */
    public int $products = 0;
    public int $orders = 0;
}
