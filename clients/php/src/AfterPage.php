<?php

declare(strict_types=1);

namespace Alsobought;

/** Work that the shopper should not wait for. */
final class AfterPage
{
    private static ?bool $browserIsFree = null;
    /** @var self[] PHP destroys these as the request ends. */
    private static array $pending = [];

    /** @var callable */
    private $work;

    private function __construct(callable $work)
    {
        $this->work = $work;
    }

    public function __destruct()
    {
        try {
            ($this->work)();
        } catch (\Throwable $error) {
            // The shop's `on_error` may need something that the shop has closed by now.
            error_log('alsobought: ' . $error->getMessage());
        }
    }

    /** Runs after the shop's shutdown functions, while its objects still work. The response is not complete yet. */
    public static function run(callable $work): void
    {
        // Registering during shutdown puts this after the shop's own functions.
        register_shutdown_function('register_shutdown_function', $work);
    }

    /** Runs after the shop's destructors too, any of which may still print or set a cookie, a header or the session. */
    public static function last(callable $work): void
    {
        // PHP destroys the remaining objects in turn, and one that is made meanwhile goes to the end of that line.
        $joinTheEnd = static fn () => self::$pending[] = new self($work);
        // Objects that exist at a fatal error are never destroyed, so ours is made at shutdown.
        self::run(static fn () => self::$pending[] = new self($joinTheEnd));
    }

    /**
     * Ends the response, and says whether the browser is now free of this process. Whatever the shop
     * would still have added is lost, so on a page of the shop's call it only from last().
     */
    public static function releaseBrowser(): bool
    {
        return self::$browserIsFree ??= self::finishRequest();
    }

    private static function finishRequest(): bool
    {
        if (PHP_SAPI === 'cli') {
            return true;
        }
        ignore_user_abort(true);
        // An open session would keep the shopper's next page waiting for its lock.
        if (function_exists('session_write_close')) {
            session_write_close();
        }
        foreach (['fastcgi_finish_request', 'litespeed_finish_request'] as $finish) {
            if (function_exists($finish)) {
                $finish();
                return true;
            }
        }
        while ((ob_get_status()['flags'] ?? 0) & PHP_OUTPUT_HANDLER_REMOVABLE) {
            ob_end_flush();
        }
        flush();
        return false;
    }
}
