<?php

namespace Alsobought\PrestaShop\Admin;

use Alsobought\PrestaShop\Sending\Statuses;
use Alsobought\PrestaShop\Service;
use Alsobought\PrestaShop\Settings;
use Tools;

defined('_PS_VERSION_') || exit;

/** Checks and saves what the settings page posts. */
final class Forms
{
    public const LONGEST_LIST = 24;

    public static function typed(string $name): string
    {
        $value = Tools::getValue("alsobought_$name");
        return is_string($value) ? trim($value) : '';
    }

    /** Says what is wrong, or gives null. */
    public static function save(string $form): ?string
    {
        switch ($form) {
            case 'connection':
                return self::saveConnection();
            case 'options':
                return self::saveOptions();
            case 'answer':
                return self::saveAnswer();
            case 'statuses':
                return self::saveStatuses();
            default:
                return null;
        }
    }

    private static function saveConnection(): ?string
    {
        $url = rtrim(self::typed('url'), '/');
        // The saved key is never shown, and never goes to another address.
        $key = self::typed('key') ?: ($url === Settings::get('url') ? Settings::get('key') : '');
        $problem = Service::messages()->testConnection($url, $key);
        if ($problem === null) {
            Service::connect($url, $key);
        }
        return $problem;
    }

    private static function saveAnswer(): ?string
    {
        return Settings::isConnected() && Service::sync()->answer(self::typed('question'), self::typed('answer'))
            ? null
            : \Context::getContext()->getTranslator()->trans('That question is no longer open.', [], 'Modules.Alsobought.Admin');
    }

    private static function saveStatuses(): ?string
    {
        $ids = Tools::getValue('alsobought_statuses');
        if (!is_array($ids)) {
            return \Context::getContext()->getTranslator()->trans('Choose at least one status.', [], 'Modules.Alsobought.Admin');
        }
        Statuses::choose($ids);
        return null;
    }

    private static function saveOptions(): ?string
    {
        $translator = \Context::getContext()->getTranslator();
        $options = [
            'all_guests' => self::typed('all_guests') ? 1 : 0,
            'consent_cookie' => self::typed('consent_cookie'),
            'consent_text' => self::typed('consent_text'),
        ];
        if (($options['consent_cookie'] === '') !== ($options['consent_text'] === '')) {
            return $translator->trans('Enter both the name of the consent cookie and the text that it holds, or neither.', [], 'Modules.Alsobought.Admin');
        }
        foreach (array_keys(Settings::LENGTHS) as $place) {
            $length = self::typed($place);
            if (!ctype_digit($length) || $length > self::LONGEST_LIST) {
                return $translator->trans('A list can show from 0 to %most% products.', ['%most%' => self::LONGEST_LIST], 'Modules.Alsobought.Admin');
            }
            $options[$place] = (int) $length;
        }
        Settings::save($options);
        return null;
    }
}
