<?php

declare(strict_types=1);

namespace Alsobought\Sync;

/** For a Shop that can tell who has been deleted even if they have no order, because it remembers whom it had. */
interface KnowsDeletedUsers
{
    /**
     * The next user ids of deleted customers, in any order that stays the same, or none at the end.
     * The owner is asked whether to erase those of whom the service holds anything.
     *
     * @param string|null $after The last id of the page before.
     * @return array<int|string> About `$limit` ids.
     */
    public function deletedUserIds(?string $after, int $limit): array;
}
