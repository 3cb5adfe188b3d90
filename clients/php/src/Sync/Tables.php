<?php

declare(strict_types=1);

namespace Alsobought\Sync;

/** @internal Sync's tables in the shop's database. */
final class Tables
{
    public Queue $queue;
    public State $state;
    public Forgotten $forgotten;
    public Missing $missing;
    public SentRatings $ratings;

    public function __construct(Database $database)
    {
        $this->queue = new Queue($database);
        $this->state = new State($database);
        $this->forgotten = new Forgotten($database);
        $this->missing = new Missing($database);
        $this->ratings = new SentRatings($database);
    }

    /** Makes those that the database lacks. */
    public function install(): void
    {
        foreach ([$this->queue, $this->state, $this->forgotten, $this->missing, $this->ratings] as $table) {
            $table->install();
        }
    }

    /** The list of erased people stays, for the next installation. */
    public function uninstall(): void
    {
        foreach ([$this->queue, $this->state, $this->missing, $this->ratings] as $table) {
            $table->uninstall();
        }
    }
}
