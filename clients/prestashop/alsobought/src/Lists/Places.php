<?php

namespace Alsobought\PrestaShop\Lists;

use Alsobought\PrestaShop\Service;
use Alsobought\PrestaShop\Settings;
use Alsobought\PrestaShop\Shoppers\Shopper;

defined('_PS_VERSION_') || exit;

/** Which lists each page asks for. Every method gives HTML, which is empty on any failure. */
final class Places
{
    /** Asked for beyond what is shown, since the service hears of a hidden product a little late. */
    private const SPARE = 4;

    private Grid $grid;

    public function __construct(\Module $module)
    {
        $this->grid = new Grid($module);
    }

    public function product(int $productId): string
    {
        return $this->show([
            // Its heading makes a claim, so this list is not padded.
            'together' => ['list' => 'bought-together', 'product_id' => $productId, 'fallback' => false],
            'similar' => ['list' => 'similar', 'product_id' => $productId],
        ]);
    }

    public function cart(array $productIds): string
    {
        return $this->show(['cart' => ['list' => 'bought-together', 'product_id' => array_values(array_unique($productIds))]]);
    }

    /** The list for a stranger, since a cache may show this page to everybody. The script replaces it. */
    public function home(): string
    {
        return $this->show(['home' => ['list' => 'recommendations']]);
    }

    public function homeFor(string $userId): string
    {
        return $this->show(['home' => ['list' => 'recommendations', 'user_id' => $userId, 'placement' => 'for-you']]);
    }

    /** @param array<string, array> $wanted Requests, by the name of their place. */
    private function show(array $wanted): string
    {
        $requests = [];
        foreach ($wanted as $place => $request) {
            if ($length = (int) Settings::get($place)) {
                $requests[$place] = $request + ['k' => $length + self::SPARE, 'placement' => $place, 'visitor_id' => Shopper::current()];
            }
        }
        $client = $requests ? Service::client() : null;
        $html = '';
        $shown = [];
        foreach ($client ? $client->lists($requests) : [] as $place => $list) {
            if ($list->inExperiment && !headers_sent()) {
                // A cache would show one group's page to the other.
                header('Cache-Control: no-store');
            }
            $ids = array_slice($this->grid->showable(array_diff($list->ids(), $shown)), 0, (int) Settings::get($place));
            $shown = [...$shown, ...$ids];
            $html .= $ids ? $this->grid->render($place, $ids, $list->recommendationId) : '';
        }
        return $html;
    }
}
