<?php

declare(strict_types=1);

namespace Alsobought\Sync;

use Alsobought\Failure;

/**
 * @internal Tells the shop that the service belongs to from its copies, and from other shops.
 *
 * A copy at another address or in a database of another name gives itself away. For the rest, the
 * service holds a token that the shop replaces at every run, so that of a copy is soon stale. A
 * token is `SERIES.NUMBER.RANDOM`. A shop whose number is ahead in the same series may go on,
 * because then it is the service that has been restored from a backup.
 */
final class Link
{
    /** A copy so fresh that its token still holds is on another server, so it waits until the shop has had a run. */
    public const NEW_SERVER_SECONDS = 3600;
    private const MOST_SERVERS = 10;

    private Shop $shop;
    private Database $database;
    private State $state;
    private string $service;

    public function __construct(Shop $shop, Database $database, string $url)
    {
        $this->shop = $shop;
        $this->database = $database;
        $this->state = new State($database);
        $this->service = hash('sha256', $url);
    }

    /** Takes this place as the shop's own. A shop that was paused or has moved starts as a stranger to the service. */
    public function reset(): void
    {
        if ($this->isCopy()) {
            $this->state->set('store', null);
            $this->state->set('link', $this->here() + ['tokens' => []]);
        }
    }

    public function isCopy(): bool
    {
        return self::isPaused($this->saved(), $this->here());
    }

    public function isOnNewServer(): bool
    {
        return self::mustWait($this->saved(), $this->here());
    }

    /** For the header `X-Shop-Token`, or null in a copy. */
    public function tokens(): ?string
    {
        [$saved, $here] = [$this->saved(), $this->here()];
        if (self::isPaused($saved, $here)) {
            return null;
        }
        return $saved['tokens'] && !self::mustWait($saved, $here) ? implode(' ', $saved['tokens']) : 'none';
    }

    /** The address that the shop was connected from. */
    public function address(): string
    {
        return base64_decode($this->saved()['address']);
    }

    public function hasToken(?string $token): bool
    {
        return in_array($token, $this->saved()['tokens'], true);
    }

    /** Whether the service, which holds this token, is this shop's. */
    public function holds(string $standing): bool
    {
        $saved = $this->saved();
        [$series, $number] = explode('.', "$standing.");
        [$ownSeries, $ownNumber] = explode('.', ($saved['tokens'][0] ?? '') . '.');
        return $this->hasToken($standing)
            || ($saved['service'] === $this->service && $series === $ownSeries && (int) $number < (int) $ownNumber);
    }

    public function pause(): void
    {
        $this->state->set('link', ['is_paused' => true] + $this->saved());
    }

    /** Starts the wait on a server that the shop has not been on, and says whether it lasts. */
    public function waitsOnNewServer(): bool
    {
        [$saved, $here] = [$this->saved(), $this->here()];
        if (self::mustWait($saved, $here) && !isset($saved['servers'][$here['server']])) {
            $saved['servers'] = array_slice([$here['server'] => time()] + $saved['servers'], 0, self::MOST_SERVERS);
            $this->state->set('link', $saved);
        }
        return self::mustWait($saved, $here);
    }

    /**
     * Puts a new token of this shop's in the place of the one that the service holds.
     *
     * @throws Failure
     */
    public function replace(?string $standing, Holdings $holdings): void
    {
        [$saved, $here] = [$this->saved(), $this->here()];
        $isOwn = $standing !== null && !self::isPaused($saved, $here) && $this->holds($standing);
        // A copy that has a service of its own must not get ahead in the real shop's series.
        $last = $isOwn && $saved['service'] === $this->service ? $saved['tokens'][0] : self::random() . '.0';
        [$series, $number] = explode('.', $last);
        // A call that got no answer may yet arrive, so its token is used again.
        $isRetry = count($saved['tokens']) === 2 && $standing !== $saved['tokens'][0];
        $next = $isRetry ? $saved['tokens'][0] : "$series." . ($number + 1) . '.' . self::random();
        $this->state->set('link', ['tokens' => [$next, $isOwn ? $standing : 'none']] + $saved);
        if ($holdings->connect($this->shopAddress(), $next, $standing) !== $next) {
            throw new Failure('Another shop connected to the service at the same time', 412);
        }
        $servers = [$here['server'] => 0] + $saved['servers'];
        $this->state->set('link', ['tokens' => [$next], 'service' => $this->service, 'servers' => $servers] + $here);
    }

    private static function isPaused(array $saved, array $here): bool
    {
        return $saved['is_paused']
            || $saved['address'] !== $here['address']
            || ($saved['database'] ?? $here['database']) !== $here['database'];
    }

    private static function mustWait(array $saved, array $here): bool
    {
        return $saved['servers'] && abs(time() - ($saved['servers'][$here['server']] ?? time())) < self::NEW_SERVER_SECONDS;
    }

    /** `tokens` has the newest first, and `servers` the time at which each was first seen. */
    private function saved(): array
    {
        // A shop that has had no token yet has only its address stored.
        $saved = $this->state->get('link') ?? ['address' => $this->state->get('address') ?? ''];
        return $saved + ['is_paused' => false, 'tokens' => [], 'service' => null, 'servers' => []];
    }

    /** Tools that copy a shop replace its address and names wherever they can read them, so these are encoded. */
    private function here(): array
    {
        $row = $this->database->rows('SELECT DATABASE() AS name, @@hostname AS server')[0];
        return [
            'address' => base64_encode($this->shopAddress()),
            'database' => base64_encode($row['name']),
            'server' => 'at ' . base64_encode($row['server']),
        ];
    }

    /** A move to https or to www is the same shop. */
    private function shopAddress(): string
    {
        return preg_replace('~^(https?://)?(www\.)?|/+$~', '', strtolower($this->shop->address()));
    }

    private static function random(): string
    {
        return bin2hex(random_bytes(8));
    }
}
