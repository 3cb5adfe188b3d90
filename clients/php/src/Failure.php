<?php

declare(strict_types=1);

namespace Alsobought;

/** A call that did not succeed. The code is the HTTP status, or 0 when no answer came. */
final class Failure extends \RuntimeException
{
    public const NO_CURL = 'no curl';
    public const UNKNOWN_HOST = 'unknown host';
    public const UNREACHABLE = 'unreachable';
    public const TIMEOUT = 'timeout';
    public const TLS = 'tls';
    public const REDIRECT = 'redirect';
    public const NOT_THE_SERVICE = 'not the service';
    public const BAD_KEY = 'bad key';
    public const WEAK_KEY = 'weak key';
    public const UNKNOWN_CALL = 'unknown call';
    public const OTHER_SHOP = 'other shop';
    public const UNAVAILABLE = 'unavailable';
    public const REFUSED = 'refused';

    /** @var array{method: string, path: string, body: ?array}|null The write that was not confirmed. */
    public ?array $write = null;

    private ?string $cause = null;

    /** For a failure whose status does not tell its cause. */
    public static function because(string $cause, string $message, int $status = 0): self
    {
        $failure = new self($message, $status);
        $failure->cause = $cause;
        return $failure;
    }

    /** One of the constants above. Sync\Messages has a remedy for each. */
    public function cause(): string
    {
        $byStatus = [401 => self::BAD_KEY, 403 => self::WEAK_KEY, 404 => self::UNKNOWN_CALL, 412 => self::OTHER_SHOP];
        $byClass = [0 => self::UNREACHABLE, 2 => self::NOT_THE_SERVICE, 3 => self::REDIRECT];
        $otherwise = $this->isOutage() ? self::UNAVAILABLE : self::REFUSED;
        return $this->cause ?? $byStatus[$this->getCode()] ?? $byClass[intdiv($this->getCode(), 100)] ?? $otherwise;
    }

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
