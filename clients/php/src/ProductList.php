<?php

declare(strict_types=1);

namespace Alsobought;

/** Products, best first. Each is an array of `product_id`, `score`, `reason` and any details. */
final class ProductList implements \IteratorAggregate, \Countable
{
    /** The query parameter that carries a list's id to the page of a clicked product. */
    public const CLICK_PARAMETER = 'alsobought';

    /** @var array<int, array<string, mixed>> */
    public array $products;
    public ?string $recommendationId;
    /** The shopper's history could not be read in time, so this is the anonymous list. */
    public bool $degraded;
    /** The visitor is in an experiment's control group, so show what the shop would have shown without us. */
    public bool $control;
    /** An experiment is running, so no cache may keep a page with this list. */
    public bool $inExperiment;

    /** @param mixed $answer One list as the service sent it. Anything else makes an empty list. */
    public function __construct($answer = null)
    {
        $products = $answer['products'] ?? null;
        $this->products = array_values(array_filter(
            is_array($products) ? $products : [],
            static fn ($product): bool => is_string($product['product_id'] ?? null)
        ));
        $this->recommendationId = self::validId($answer['recommendation_id'] ?? null);
        $this->degraded = !empty($answer['degraded']);
        $this->control = !empty($answer['control']);
        $this->inExperiment = isset($answer['control']);
    }

    /** @param mixed $value What a browser says that a list's id was. */
    public static function validId($value): ?string
    {
        return is_string($value) && preg_match('/^[A-Za-z0-9_.-]{1,190}$/D', $value) ? $value : null;
    }

    /** @return string[] */
    public function ids(): array
    {
        return array_column($this->products, 'product_id');
    }

    /** A product's address with this list's id added, which makes Client::view() there a click. */
    public function link(?string $url): string
    {
        if ($this->recommendationId === null || $url === null) {
            return $url ?? '';
        }
        $parts = explode('#', $url, 2);
        $parts[0] .= (strpos($parts[0], '?') === false ? '?' : '&') . self::CLICK_PARAMETER . "=$this->recommendationId";
        return implode('#', $parts);
    }

    public function getIterator(): \ArrayIterator
    {
        return new \ArrayIterator($this->products);
    }

    public function count(): int
    {
        return count($this->products);
    }
}
