<?php

declare(strict_types=1);

namespace Alsobought\Sync;

use Alsobought\Connection;
use Alsobought\Failure;

/** What a settings page says to a shop's owner. Every sentence is plain text, to be escaped by the page. */
final class Messages
{
    public const KEY_COMMAND = 'alsobought keys create --scope write';

    /** @var callable(string): string */
    private $translate;

    /** @param (callable(string): string)|null $translate From English into the owner's language. */
    public function __construct(?callable $translate = null)
    {
        $this->translate = $translate ?? 'strval';
    }

    /** Tries an address and a key, and says what is wrong with them, or null if they will do. */
    public function testConnection(string $url, string $key): ?string
    {
        if (!preg_match('~^https?://[^\s?#]+$~iD', $url)) {
            return $this->say('The address must look like http://127.0.0.1:8080.');
        }
        if (!preg_match('/^[\x20-\x7e]+$/D', $key)) {
            return $this->say('Enter the API key for this address.') . ' ' . $this->keyHelp();
        }
        try {
            (new Holdings(new Connection($url, $key), 5.0))->connection();
            return null;
        } catch (Failure $failure) {
            return $this->problem($failure->cause());
        }
    }

    public function keyHelp(): string
    {
        return $this->say('To make a key, run this where the service is installed: %s', self::KEY_COMMAND);
    }

    public function status(Status $status): string
    {
        switch ($status->state) {
            case Status::COPY:
                return $this->say('This may be a copy of a shop, or a second shop, so it sends nothing and shows its own lists. It has another address or database than when it was connected, or something else has been sending to this service.');
            case Status::QUESTION:
                $isHeldBack = in_array($status->question['kind'], [Questions::TAKEOVER, Questions::PREVIEW], true);
                return $isHeldBack
                    ? $this->say('Nothing is being sent. Changes waiting: %d.', $status->waiting)
                    : $this->say('Sending goes on, but a question waits for your answer.') . ' ' . $this->holdings($status);
            case Status::PROBLEM:
                if ($status->cause === Status::SKIPPED) {
                    return $this->say('Records that could not be sent: %d. The log says why.', $status->skipped) . ' ' . $this->holdings($status);
                }
                if ($status->cause === Status::LOST_VIEWS) {
                    return $this->say('The orders and products have been sent, but in the last week some views were dropped, because too many were waiting.') . ' ' . $this->holdings($status);
                }
                return $this->problem($status->cause) . ' '
                    . $this->say('Nothing is lost, and sending goes on once that is put right. Changes waiting: %d.', $status->waiting);
            case Status::SENDING:
                return $status->isPreviewing
                    ? $this->say('Working out what sending from this shop would change. Nothing is sent yet.')
                    : $this->say('Sending. This goes on if you leave the page.') . ' ' . $this->holdings($status);
            default:
                return $this->say('Everything has been sent.') . ' ' . $this->holdings($status);
        }
    }

    /**
     * What to show under the status, with a button for each answer. Give the click to Sync::answer().
     *
     * @return array{id: string, lines: string[], answers: array<string, string>}|null
     */
    public function question(Status $status): ?array
    {
        return $status->question ? (new QuestionText(fn (...$text) => $this->say(...$text)))->of($status) : null;
    }

    /** A notice for other pages of the back office, from Sync::attention(). */
    public function attention(string $reason): string
    {
        switch ($reason) {
            case Status::COPY:
                return $this->say('alsobought is paused, because this may be a copy of the shop.');
            case Status::QUESTION:
                return $this->say('alsobought is waiting for your answer to a question.');
            default:
                return $this->say('The shop\'s orders are not reaching alsobought.');
        }
    }

    /** @param array<string, int> $leftOut The number of orders in each status that does not count, by its name. */
    public function countedOrders(int $counted, array $leftOut): string
    {
        $leftOut = array_filter($leftOut);
        $named = array_map(static fn ($name, $count): string => "$name ($count)", array_keys($leftOut), $leftOut);
        return $this->say('Orders that count as sales: %1$d of %2$d.', $counted, $counted + array_sum($leftOut))
            . ($named ? ' ' . $this->say('Left out: %s.', implode(', ', $named)) : '');
    }

    /** @param string|null $cause From Failure::cause(). */
    public function problem(?string $cause): string
    {
        switch ($cause) {
            case Status::SHOP_FAULT:
                return $this->say('The shop could not read or write its own data. Its log says why.');
            case Status::NO_JOB:
                return $this->say('The shop\'s background job has not run to its end for many hours, so changes are sent only while this page is open. Check the shop\'s scheduled tasks and its error log.');
            case Failure::OTHER_SHOP:
                return $this->say('Another shop has connected to this service.');
            case Failure::NO_CURL:
                return $this->say('PHP needs its curl extension. Ask your host to turn it on.');
            case Failure::UNKNOWN_HOST:
                return $this->say('This web server cannot find the host in the service\'s address. Check its spelling.');
            case Failure::UNREACHABLE:
                return $this->say('Nothing answers at the service\'s address. Check that the service is running, and check the port. Inside a container, 127.0.0.1 means the container itself.');
            case Failure::TIMEOUT:
                return $this->say('The service did not answer in time. It may be overloaded, or a firewall may be in the way.');
            case Failure::TLS:
                return $this->say('No secure connection could be made. Check the certificate, or use http:// if the service has none.');
            case Failure::REDIRECT:
                return $this->say('The service\'s address redirects to another. Enter the final one, which often begins with https://.');
            case Failure::BAD_KEY:
                return $this->say('The service does not know this key. It may have been revoked.') . ' ' . $this->keyHelp();
            case Failure::WEAK_KEY:
                return $this->say('This key can only read, and the shop needs to write.') . ' ' . $this->keyHelp();
            case Failure::UNKNOWN_CALL:
                return $this->say('The service does not know this call. Enter its address without /v1 or a page\'s name, and upgrade it if it is older than this plugin.');
            case Failure::UNAVAILABLE:
                return $this->say('The service is not ready, or cannot reach its database. Its log says why.');
            default:
                return $this->say('Something other than alsobought answers at this address. Check the host and the port.');
        }
    }

    /** @param array{ours: int, shop: int, verdict: string} $comparison From a row of the report. */
    public function verdict(array $comparison): string
    {
        $verdicts = [
            'better' => $this->say('Shoppers prefer alsobought\'s products.'),
            'worse' => $this->say('Shoppers prefer the shop\'s own products.'),
        ];
        return ($verdicts[$comparison['verdict']] ?? $this->say('It is too early to tell.')) . ' '
            . $this->say('Clicks: %1$d on alsobought\'s, %2$d on the shop\'s own.', $comparison['ours'], $comparison['shop']);
    }

    private function holdings(Status $status): string
    {
        return $this->say('Products and variants in the service: %1$d. Orders: %2$d.', $status->products, $status->orders);
    }

    /** @param int|string ...$values */
    private function say(string $text, ...$values): string
    {
        return vsprintf(($this->translate)($text), $values);
    }
}
