<?php

namespace Alsobought\PrestaShop\Admin;

use Alsobought\Failure;
use Alsobought\PrestaShop\Sending\Job;
use Alsobought\PrestaShop\Service;
use Alsobought\PrestaShop\Settings;
use Alsobought\Sync\Status;

defined('_PS_VERSION_') || exit;

/** What the top of the settings page says: whether the shop's data is arriving, and what the lists earn. */
final class StatusBox
{
    private const SEND_SECONDS = 3;

    /** Sends for a while, and gives the template's variables. */
    public static function afterSending(): array
    {
        Job::prepare();
        $status = Service::sync()->status(self::SEND_SECONDS);
        $isWell = in_array($status->state, [Status::CURRENT, Status::SENDING], true);
        $hooksAreOff = $isWell ? self::whyHooksAreOff() : null;
        return [
            'state' => $hooksAreOff ? Status::PROBLEM : $status->state,
            'sentence' => $hooksAreOff ?? Service::messages()->status($status),
            'question' => Service::messages()->question($status),
            'earnings' => $isWell ? self::earnings() : [],
        ];
    }

    /** The settings page can still send, but nothing else of the module runs. */
    private static function whyHooksAreOff(): ?string
    {
        $translator = \Context::getContext()->getTranslator();
        $sql = "SELECT 1 FROM PREFIX_module m JOIN PREFIX_module_shop s USING (id_module) WHERE m.name = 'alsobought' AND s.id_shop = ?";
        if (!Service::query($sql, [Settings::shopId()])) {
            return $translator->trans('The module is disabled, so new orders are not being sent. Enable it in the Module Manager.', [], 'Modules.Alsobought.Admin');
        }
        return Settings::ofShop('PS_DISABLE_NON_NATIVE_MODULE')
            ? $translator->trans('Modules that do not come with PrestaShop are turned off, so new orders are not being sent. Turn them on under Advanced Parameters, Performance.', [], 'Modules.Alsobought.Admin')
            : null;
    }

    /** The rows of the last 30 days, with each currency's revenue as text. */
    private static function earnings(): array
    {
        try {
            $rows = Service::sync()->earnings()['placements'];
        } catch (Failure $failure) {
            return [];
        }
        $locale = \Context::getContext()->getCurrentLocale();
        $money = static fn (array $sum): string => $sum['currency'] && \Currency::getIdByIsoCode($sum['currency'])
            ? $locale->formatPrice($sum['amount'], $sum['currency'])
            : trim($locale->formatNumber($sum['amount']) . " $sum[currency]");
        return array_map(static fn (array $row): array => ['revenue' => implode(', ', array_map($money, $row['revenue']))] + $row, $rows);
    }
}
