<?php

declare(strict_types=1);

namespace Alsobought\Sync;

/** @internal A question for the owner in words: what would change, and the answers. */
final class QuestionText
{
    /** @var callable */
    private $say;

    /** @param callable(string, int|string...): string $say Translates a sentence and fills it in. */
    public function __construct(callable $say)
    {
        $this->say = $say;
    }

    public function of(Status $status): array
    {
        $question = $status->question;
        switch ($question['kind']) {
            case Questions::PREVIEW:
                $lines = [$status->state === Status::COPY
                    ? $this->say('If this is the real shop, it can take the service over. For a test copy or a second shop, enter the address of another service.')
                    : $this->say('The shop\'s database is on a new server. In case this is a copy, sending waits until you confirm that it is the real shop.')];
                $answers = [Questions::PREVIEW => $this->say('Show what sending from here would change')];
                break;
            case Questions::TAKEOVER:
                $lines = [...$this->takeover($question['address']), ...$this->changes($question)];
                $answers = $this->takeoverAnswers((bool) array_intersect(array_keys($question['counts']), [Missing::PRODUCT, Missing::ORDER, Missing::IMPORTED_ORDER]));
                break;
            case Questions::REMOVAL:
                $lines = [$this->say('The service holds things that this shop does not. If the shop has lost data, restore it first.'), ...$this->changes($question)];
                $answers = [Missing::REMOVE => $this->say('Remove them'), Missing::KEEP => $this->say('Keep them')];
                break;
            default:
                $lines = [$this->say('Some customers\' accounts were deleted without the service being told. Erasing them cannot be undone.'), ...$this->changes($question)];
                $answers = [Missing::REMOVE => $this->say('Erase them for good'), Missing::KEEP => $this->say('Keep them')];
        }
        return ['id' => $question['id'], 'lines' => $lines, 'answers' => $answers];
    }

    private function takeover(?string $address): array
    {
        return [
            $address === null
                ? $this->say('No shop is connected to the service, but what it holds may be another shop\'s.')
                : $this->say('The service was last used by a shop at %s. If that is not this very installation, it would be paused.', $address),
            $this->say('A service holds one shop, so go on only if this is the real one.'),
        ];
    }

    private function takeoverAnswers(bool $wouldRemove): array
    {
        return $wouldRemove
            ? [
                Missing::REMOVE => $this->say('Send from this shop, and remove what it does not have'),
                Missing::KEEP => $this->say('Send from this shop, and keep what it does not have'),
            ]
            : [Missing::KEEP => $this->say('Send from this shop')];
    }

    /** A line for each kind of change, the gravest first. */
    private function changes(array $question): array
    {
        $count = static fn (string $kind): int => $question['counts'][$kind] ?? 0;
        $sentences = [
            Comparison::ERASED_USERS => $this->say('People who were erased in this shop, and would be erased from the service for good: %d.', $count(Comparison::ERASED_USERS)),
            Missing::USER => $this->say('Customers who would be erased: %d.', $count(Missing::USER)),
            Missing::ORDER => $this->say('Orders that this shop lacks or does not count, which would be cancelled: %d.', $count(Missing::ORDER)),
            Missing::IMPORTED_ORDER => $this->say('Imported orders that have the number of an unpaid order here, which would be cancelled: %d.', $count(Missing::IMPORTED_ORDER)),
            Missing::PRODUCT => $this->say('Products and variants that this shop lacks, which would become unavailable: %d.', $count(Missing::PRODUCT)),
            Missing::REVIEW => $this->say('Ratings whose review is gone, which would be taken down: %d.', $count(Missing::REVIEW)),
            Comparison::REPLACED_ORDERS => $this->say('Orders that this shop\'s would replace: %d.', $count(Comparison::REPLACED_ORDERS)),
            Comparison::REPLACED_PRODUCTS => $this->say('Products and variants that this shop\'s would replace: %d.', $count(Comparison::REPLACED_PRODUCTS)),
            Comparison::ADDED_ORDERS => $this->say('Orders that would be added: %d.', $count(Comparison::ADDED_ORDERS)),
            Comparison::ADDED_PRODUCTS => $this->say('Products and variants that would be added: %d.', $count(Comparison::ADDED_PRODUCTS)),
            Questions::OTHER_CHANGES => $this->say('Views, sign-ins and changes to reviews that are waiting, and would be sent: %d.', $count(Questions::OTHER_CHANGES)),
        ];
        $lines = [];
        foreach (array_intersect_key($sentences, $question['counts']) as $kind => $sentence) {
            $examples = $question['examples'][$kind] ?? [];
            $lines[] = $examples ? "$sentence " . $this->say('Among them: %s.', implode(', ', $examples)) : $sentence;
        }
        return $lines;
    }

    /** @param int|string ...$values */
    private function say(string $text, ...$values): string
    {
        return ($this->say)($text, ...$values);
    }
}
