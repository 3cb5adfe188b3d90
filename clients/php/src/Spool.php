<?php

declare(strict_types=1);

namespace Alsobought;

/**
 * @internal Keeps failed writes on disk until a later request can send them.
 *
 * Each is a file that only its owner can read. It is signed, so another tenant of a shared /tmp
 * cannot plant one.
 */
final class Spool
{
    /** @var array<string, string> The secret of each directory. */
    private array $directories = [];

    /**
     * @param string[] $parents A write goes into the first of these that takes it.
     * @param string[] $keys The present one first.
     */
    public function __construct(array $parents, string $url, array $keys)
    {
        foreach ($keys as $key) {
            $secret = hash_hmac('sha256', "spool $url", $key);
            foreach ($parents as $parent) {
                $this->directories[rtrim($parent, '/') . '/alsobought-unsent-' . self::signature('directory', $secret)] = $secret;
            }
        }
    }

    /** @param array{method: string, path: string, body: ?array} $write */
    public function keep(array $write): void
    {
        if ($write['path'] === 'events') {
            // An order's line takes the time of its order.
            $dated = static fn (array $event): array => isset($event['order_id']) ? $event : $event + ['timestamp' => time()];
            $write['body'] = array_map($dated, array_map([self::class, 'withoutAddress'], $write['body']));
        } elseif ($write['body']) {
            $write['body'] = self::withoutAddress($write['body']);
        }
        $json = (string) json_encode($write);
        Warnings::ignoredIn(function () use ($json): void {
            foreach ($this->directories as $directory => $secret) {
                mkdir($directory, 0700);
                // tempnam() makes a private file, and the name that it then gets sorts by age.
                $file = is_writable($directory) ? tempnam($directory, '.new') : false;
                $name = sprintf('%s/%.6F-%s', $directory, microtime(true), self::signature($json, $secret));
                if ($file && file_put_contents($file, $json) === strlen($json) && rename($file, $name)) {
                    return;
                }
                $file && unlink($file);
            }
        });
    }

    /** @return string[] Oldest first. */
    public function files(): array
    {
        $inside = static fn (string $directory): array => glob("$directory/*") ?: [];
        $files = array_merge(...Warnings::ignoredIn(fn (): array => array_map($inside, array_keys($this->directories))));
        usort($files, static fn (string $one, string $other): int => strcmp(basename($one), basename($other)));
        return $files;
    }

    /**
     * Hands a file's write to `$send`, and removes the file if that says so. No other request can
     * send it meanwhile, since the slower of two could undo a newer write.
     *
     * @return bool Whether the next file's turn has come.
     */
    public function take(string $file, callable $send): bool
    {
        $handle = Warnings::ignoredIn(static fn () => fopen($file, 'r'));
        if ($handle && !flock($handle, LOCK_EX | LOCK_NB, $isLocked) && $isLocked) {
            return false;
        }
        $json = $handle && fstat($handle)['nlink'] ? (string) stream_get_contents($handle) : '';
        if (!hash_equals(self::signature($json, $this->directories[dirname($file)]), substr($file, -32))) {
            // Another request has sent it, or it is not ours.
            return true;
        }
        if ($isDone = $send(json_decode($json, true))) {
            // The directory goes with its last file.
            Warnings::ignoredIn(static fn () => unlink($file) && rmdir(dirname($file)));
        }
        return $isDone;
    }

    private static function withoutAddress(array $record): array
    {
        $guest = is_string($record['email'] ?? null) ? Guest::fromEmail($record['email']) : null;
        return $guest === null ? $record : ['user_id' => $guest] + array_diff_key($record, ['email' => null]);
    }

    private static function signature(string $text, string $secret): string
    {
        return substr(hash_hmac('sha256', $text, $secret), 0, 32);
    }
}
