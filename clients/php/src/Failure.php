<?php

declare(strict_types=1);

namespace Alsobought;

/** A call that did not succeed. The code is the HTTP status, or 0 when no answer came. */
final class Failure extends \RuntimeException
{
    /** @var array{method: string, path: string, body: ?array}|null The write that was not confirmed. */
    public ?array $write = null;

    /** The data is at fault, so sending it again cannot help. */
    public function isRefusal(): bool
    {
        return in_array($this->getCode(), [409, 413, 422], true);
    }

    /** The service is unreachable, slow or overloaded, or something else answered in its place. */
    public function isOutage(): bool
    {
        return $this->getCode() < 400 || $this->getCode() >= 500 || $this->getCode() === 429;
    }
}
