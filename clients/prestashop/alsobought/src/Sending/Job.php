<?php

namespace Alsobought\PrestaShop\Sending;

use Alsobought\AfterPage;
use Alsobought\PrestaShop\Service;
use Alsobought\PrestaShop\Settings;
use Alsobought\PrestaShop\Setup;

defined('_PS_VERSION_') || exit;

/**
 * Sends the queue. PrestaShop has no scheduler, so a page has the browser start this in the
 * background when it is due, and nobody waits for it.
 */
final class Job
{
    private const SECONDS = 15;
    /** The pause between runs when something is waiting, and when nothing is. */
    private const SHORT_PAUSE = 10;
    private const LONG_PAUSE = 300;

    /** The address that starts the job, or null if there is no call for it. */
    public static function urlIfDue(): ?string
    {
        return self::isDue()
            ? \Context::getContext()->link->getModuleLink('alsobought', 'job', ['ajax' => 1], null, null, Settings::shopId())
            : null;
    }

    /** Only for the module's own requests, which write no cookie: the job needs PrestaShop's objects, so it cannot come last. */
    public static function runAfterPage(): void
    {
        if (Settings::isServed() && self::isDue()) {
            AfterPage::run(static function (): void {
                AfterPage::releaseBrowser();
                if ($client = Service::client()) {
                    // This request's view should not wait for the job.
                    $client->flush();
                }
                self::run(self::SECONDS);
            });
        }
    }

    public static function run(float $seconds): void
    {
        // Pages that are shown meanwhile need not start another.
        Settings::save(['last_run' => time()]);
        self::prepare();
        $isUnfinished = Service::sync()->work($seconds);
        Settings::save(['last_run' => $isUnfinished ? 0 : time()]);
    }

    /** Makes up for hooks that did not run. */
    public static function prepare(): void
    {
        Service::safely(static fn () => Setup::repair(\Module::getInstanceByName('alsobought')));
        Service::safely([Changes::class, 'queueNewStatuses']);
        Service::safely([Changes::class, 'queueStartedAndEndedSales']);
    }

    public static function makeDue(): void
    {
        Settings::save(['last_run' => 0]);
    }

    private static function isDue(): bool
    {
        $pause = abs(time() - (int) Settings::get('last_run'));
        return Settings::isConnected()
            && ($pause >= self::LONG_PAUSE || ($pause >= self::SHORT_PAUSE && Service::sync()->waiting() > 0));
    }
}
