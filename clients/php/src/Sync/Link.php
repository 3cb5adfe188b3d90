<?php

declare(strict_types=1);

namespace Alsobought\Sync;

use Alsobought\Failure;

/**
 * @internal Tells the shop that the service belongs to from its copies, and from other shops.
 *
 * A copy gives itself away by its address, its database's name or its database server. For the rest,
 * the service holds a token that the shop replaces at every run, so that of a copy is soon stale. A
 * token is `SERIES.NUMBER.RANDOM`. A shop whose number is ahead in the same series may go on,
 * because then it is the service that has been restored from a backup.
 */
final class Link
{
    /** A cluster answers from several. */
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
        if ($this->isInDoubt()) {
            $this->state->set('store', null);
            $this->state->set('link', $this->here() + ['tokens' => []]);
        }
    }

    public function isCopy(): bool
    {
        return self::isPaused($this->saved(), $this->here());
    }

    /** A shop on a new database server sends nothing either, but keeps its lists. */
    public function isInDoubt(): bool
    {
        [$saved, $here] = [$this->saved(), $this->here()];
        return self::isPaused($saved, $here) || self::isNewServer($saved, $here);
    }

    /** For the header `X-Shop-Token`, or null in a copy. */
    public function tokens(): ?string
    {
        [$saved, $here] = [$this->saved(), $this->here()];
        if (self::isPaused($saved, $here)) {
            return null;
        }
        return $saved['tokens'] && !self::isNewServer($saved, $here) ? implode(' ', $saved['tokens']) : 'none';
    }

    public function hasToken(?string $token): bool
    {
        return in_array($token, $this->saved()['tokens'], true);
    }

    /** Whether the service, which holds this token, is this shop's. */
    public function ownsService(string $serviceToken): bool
    {
        $saved = $this->saved();
        [$series, $number] = explode('.', "$serviceToken.");
        [$ownSeries, $ownNumber] = explode('.', ($saved['tokens'][0] ?? '') . '.');
        return $this->hasToken($serviceToken)
            || ($saved['service'] === $this->service && $series === $ownSeries && (int) $number < (int) $ownNumber);
    }

    public function pause(): void
    {
        $this->state->set('link', ['is_paused' => true] + $this->saved());
    }

    /**
     * Puts a new token of this shop's in the place of the one that the service holds.
     *
     * @throws Failure
     */
    public function replace(?string $serviceToken, Holdings $holdings): void
    {
        [$saved, $here] = [$this->saved(), $this->here()];
        $isOwn = $serviceToken !== null && !self::isPaused($saved, $here) && $this->ownsService($serviceToken);
        // A copy that has a service of its own must not get ahead in the real shop's series.
        $last = $isOwn && $saved['service'] === $this->service ? $saved['tokens'][0] : self::random() . '.0';
        [$series, $number] = explode('.', $last);
        // A call that got no answer may yet arrive, so its token is used again.
        $isRetry = count($saved['tokens']) === 2 && $serviceToken !== $saved['tokens'][0];
        $next = $isRetry ? $saved['tokens'][0] : "$series." . ($number + 1) . '.' . self::random();
        $this->state->set('link', ['tokens' => [$next, $isOwn ? $serviceToken : 'none']] + $saved);
        if ($holdings->connect($this->shopAddress(), $next, $serviceToken) !== $next) {
            throw new Failure('Another shop connected to the service at the same time', 412);
        }
        $servers = array_slice(array_unique([$here['server'], ...$saved['servers']]), 0, self::MOST_SERVERS);
        $this->state->set('link', ['tokens' => [$next], 'service' => $this->service, 'servers' => $servers] + $here);
    }

    private static function isPaused(array $saved, array $here): bool
    {
        return $saved['is_paused']
            || $saved['address'] !== $here['address']
            || ($saved['database'] ?? $here['database']) !== $here['database'];
    }

    private static function isNewServer(array $saved, array $here): bool
    {
        return $saved['servers'] && !in_array($here['server'], $saved['servers'], true);
    }

    /** `tokens` and `servers` have the newest first. */
    private function saved(): array
    {
        // A shop that has had no token yet has only its address stored.
        $saved = $this->state->get('link') ?? ['address' => $this->state->get('address') ?? ''];
        return $saved + ['is_paused' => false, 'tokens' => [], 'service' => null, 'servers' => []];
    }

    /** Tools that copy a shop replace its address and names wherever they can read them, so these are encoded. */
    private function here(): array
    {
        // MariaDB has no lasting id, and skips what this comment holds.
        $row = $this->database->rows('SELECT DATABASE() AS name, /*!50700 @@server_uuid AS uuid, */ @@hostname AS host')[0];
        return [
            'address' => base64_encode($this->shopAddress()),
            'database' => base64_encode($row['name']),
            // Docker makes up a new host name each time that it replaces a container.
            'server' => base64_encode($row['uuid'] ?? preg_replace('/^[0-9a-f]{12}$/D', 'container', $row['host'])),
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
