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
    /** @var string[] */
    private array $directories;
    private string $secret;

    /** @param string[] $parents A write goes into the first of these that takes it. */
    public function __construct(array $parents, string $url, string $key)
    {
        $this->secret = hash_hmac('sha256', "spool $url", $key);
        $this->directories = array_map(fn (string $parent): string => "$parent/alsobought-unsent-" . $this->signature('directory'), $parents);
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
            foreach ($this->directories as $directory) {
                // tempnam() makes a private file, and the name that it then gets sorts by age.
                $file = is_dir($directory) || mkdir($directory, 0700) ? tempnam($directory, '.new') : false;
                if ($file && file_put_contents($file, $json)) {
                    rename($file, sprintf('%s/%.6F-%s', $directory, microtime(true), $this->signature($json)));
                    return;
                }
            }
        });
    }

    /** @return string[] Oldest first. */
    public function files(): array
    {
        $files = Warnings::ignoredIn(fn (): array => array_map(static fn (string $directory): array => glob("$directory/*") ?: [], $this->directories));
        $files = array_merge(...$files);
        usort($files, static fn (string $one, string $other): int => strcmp(basename($one), basename($other)));
        return $files;
    }

    /** Null if another request has sent it meanwhile, or it is not ours. */
    public function read(string $file): ?array
    {
        $json = (string) Warnings::ignoredIn(static fn () => file_get_contents($file));
        return hash_equals($this->signature($json), substr($file, -32)) ? json_decode($json, true) : null;
    }

    public function remove(string $file): void
    {
        // The directory goes with its last file.
        Warnings::ignoredIn(static fn () => unlink($file) && rmdir(dirname($file)));
    }

    private static function withoutAddress(array $record): array
    {
        $guest = is_string($record['email'] ?? null) ? Guest::fromEmail($record['email']) : null;
        return $guest === null ? $record : ['user_id' => $guest] + array_diff_key($record, ['email' => null]);
    }

    private function signature(string $text): string
    {
        return substr(hash_hmac('sha256', $text, $this->secret), 0, 32);
    }
}
