<?php

namespace Alsobought\Tests;

use Alsobought\Sync\Database;
use Alsobought\Sync\Messages;
use Alsobought\Sync\Status;

/** A copy of the shop, or a second shop, changes nothing until an owner has seen what would change and agreed. */
final class CopyTest extends SyncTestCase
{
    private const PREVIEW = 'Show what sending from here would change';
    private const SERVER = '@@server_uuid|@@hostname';

    public function copies(): array
    {
        return [
            'an old server after a move' => [static fn () => null],
            'a staging site' => [static fn (self $test) => $test->shop->address = 'https://staging.tea.example'],
            'an old server that saves its settings' => [static fn (self $test) => $test->sync()->connect()],
            'a staging site that names the service in another way' => [static function (self $test): void {
                $test->shop->address = 'https://staging.tea.example';
                $test->url = str_replace('127.0.0.1', 'localhost', $test->url);
                $test->sync()->connect();
            }],
            'a second shop' => [static function (self $test): void {
                $test->shop->address = 'https://coffee.example';
                $test->database = $test->openDatabase();
                $test->sync()->connect();
            }],
        ];
    }

    /** @dataProvider copies */
    public function testACopyChangesNothing(callable $differ): void
    {
        $this->settle();
        $copy = $this->copy();
        $this->grow();
        [$real, $before] = [$this->switchTo($copy), $this->everything()];
        $differ($this);

        $this->makeMischief();

        $this->assertSame([Status::COPY, Status::COPY], [$this->compare()->state, $this->sync()->attention()]);
        $this->assertNull($this->sync()->client());
        $this->assertSame($before, $this->everything());
        $this->switchTo($real);
        $this->assertSame(Status::CURRENT, $this->compare()->state);
    }

    public function freshCopies(): array
    {
        return ['in another database' => ['DATABASE\(\)', Status::COPY], 'on another server' => [self::SERVER, Status::QUESTION]];
    }

    /** @dataProvider freshCopies */
    public function testACopyWhoseTokenStillHoldsChangesNothing(string $differentAnswer, string $state): void
    {
        $this->grow();
        [$real, $before] = [$this->switchTo($this->copy($differentAnswer)), $this->everything()];

        $this->makeMischief();

        $this->assertSame([$state, $before], [$this->compare()->state, $this->everything()]);
        $copy = $this->switchTo($real);
        $this->assertSame(Status::CURRENT, $this->settle()->state);
        $this->switchTo($copy);
        $this->assertSame(Status::COPY, $this->settle()->state);
    }

    public function testAShopWhoseDatabaseMovedToANewServerKeepsItsListsAndLosesNothingUntilItsOwnerConfirms(): void
    {
        $this->settle();
        $this->switchTo($this->copy(self::SERVER));
        $this->order('3', 'bob', 'tea');
        $this->sync()->orderChanged('3');
        $this->view('bob', 'tea');
        $this->settle();
        $this->assertStringContainsString('on a new server', $this->asked());
        $this->assertSame(['purchase cup'], $this->held('bob'));
        $this->assertSame(Status::QUESTION, $this->sync()->attention());

        $this->press(self::PREVIEW);

        $this->assertSame(Status::CURRENT, $this->press('Send from this shop')->state);
        $this->assertSame(['purchase cup', 'purchase tea', 'view tea'], $this->held('bob'));
    }

    public function testACopyOnAnotherServerSendsToAnEmptyServiceOfItsOwnUnasked(): void
    {
        $this->settle();
        $this->switchTo($this->copy(self::SERVER));
        $this->url = $this->newStore();

        $this->sync()->connect();

        $this->assertSame([Status::CURRENT, ['purchase cup']], [$this->settle()->state, $this->held('bob')]);
    }

    public function testAnOwnerSeesWhatWouldChangeAndTheRealShopCanUndoAMistake(): void
    {
        $this->settle();
        $copy = $this->copy();
        $this->grow();
        [$real, $before] = [$this->switchTo($copy), $this->everything()];
        $this->order('99', 'tester', 'tea');
        $this->order('1', 'ann', 'cup');
        unset($this->shop->products['tea']);
        $this->sync()->productChanged('tea');
        $this->settle();
        $this->assertFalse($this->sync()->answer('preview', 'remove'));

        $this->press(self::PREVIEW);

        $this->assertSame($before, $this->everything());
        $this->assertSame([
            'The service was last used by a shop at tea.example. If that is not this very installation, it would be paused.',
            'A service holds one shop, so go on only if this is the real one.',
            'Orders that this shop lacks or does not count, which would be cancelled: 1. Among them: 3.',
            'Products and variants that this shop lacks, which would become unavailable: 2. Among them: Pot, Tea.',
            'Orders that this shop\'s would replace: 1.',
            'Products and variants that this shop\'s would replace: 1.',
            'Orders that would be added: 1.',
        ], explode("\n", $this->asked()));

        $this->assertSame(Status::CURRENT, $this->press('Send from this shop, and remove what it does not have')->state);
        $this->assertSame([['purchase tea'], ['rating pot']], [$this->held('tester'), $this->held('cy')]);

        $this->switchTo($real);
        $this->assertSame(Status::COPY, $this->settle()->state);
        $this->press(self::PREVIEW);
        $this->press('Send from this shop, and remove what it does not have');
        $this->assertSame($before, $this->everything());
    }

    public function testATakeoverErasesNobodyWhomThePreviewDidNotShow(): void
    {
        $this->settle();
        $copy = $this->copy();
        $this->order('3', 'cy', 'tea', time() + 60);
        $this->compare();
        $this->switchTo($copy);
        // A test account in the copy had the id that the real shop has since given to a customer.
        $this->sync()->erase(['cy']);
        $this->settle();

        $this->press(self::PREVIEW);
        $this->assertStringNotContainsString('erased', $this->asked());
        $this->press('Send from this shop, and keep what it does not have');

        $this->assertSame(['purchase tea'], $this->held('cy'));
    }

    public function testAnErasureAfterThePreviewNeedsANewPreview(): void
    {
        $this->settle();
        $this->shop->address = 'https://staging.tea.example';
        $question = $this->press(self::PREVIEW)->question;

        $this->sync()->erase(['ann']);

        $this->assertFalse($this->sync()->answer($question['id'], 'keep'));
        $this->press(self::PREVIEW);
        $this->assertStringContainsString('erased from the service for good: 1.', $this->asked());
    }

    public function testWhatArrivedAfterThePreviewIsAskedAboutBeforeItIsRemoved(): void
    {
        $this->settle();
        $copy = $this->copy();
        $this->settle();
        $real = $this->switchTo($copy);
        $this->settle();
        $this->press(self::PREVIEW);
        $this->switchTo($real);
        $this->grow();
        $this->switchTo($copy);

        $this->assertSame(Status::QUESTION, $this->press('Send from this shop')->state);

        $this->assertStringContainsString('would be cancelled: 1. Among them: 3.', $this->asked());
        $this->assertContains('purchase pot', $this->held('cy'));
    }

    public function testARestoredShopSendsANewOrderThatHasTheIdOfAnErasedOne(): void
    {
        $this->settle();
        $backup = $this->copy();
        $this->order('3', 'cy', 'tea');
        $this->compare();
        $this->call('DELETE', 'users/cy');
        $this->switchTo($backup);
        $this->order('3', 'di', 'cup', time() + 5);
        $this->sync()->orderChanged('3');
        $this->settle();

        $this->press(self::PREVIEW);
        $this->press('Send from this shop');

        $this->assertSame(['purchase cup'], $this->held('di'));
    }

    public function stoppages(): array
    {
        return [
            'a move' => [static fn (self $test) => $test->shop->address = 'https://fine-tea.example'],
            'a new server' => [static fn (self $test) => $test->switchTo($test->copy(self::SERVER))],
            'a store with imported data' => [static function (self $test): void {
                $test->url = $test->newStore();
                $test->call('POST', 'products', ['product_id' => 'tea', 'title' => 'From a file']);
            }],
        ];
    }

    /** @dataProvider stoppages */
    public function testAnOlderQuestionDoesNotHideThatNothingIsSent(callable $stop): void
    {
        $this->settle();
        $this->shop->deletedUsers = ['bob'];
        $this->compare();

        $stop($this);

        $this->assertMatchesRegularExpression('/sends nothing|^Nothing is being sent/', (new Messages())->status($this->settle()));
        $this->assertStringNotContainsString('Erasing', $this->asked());
    }

    public function testAShopThatMovedToANewAddressSendsNoUnchangedOrderAgain(): void
    {
        $this->settle();
        $this->shop->address = 'http://WWW.tea.example/';
        $this->assertFalse($this->sync()->isCopy());
        [$this->shop->address, $this->shop->ordersRead] = ['https://fine-tea.example', 0];

        $this->press(self::PREVIEW);

        $this->assertSame([Status::CURRENT, 0], [$this->press('Send from this shop')->state, $this->shop->ordersRead]);
    }

    public function testTheRealShopMayNameTheServiceInAnotherWay(): void
    {
        $this->settle();
        $this->url = str_replace('127.0.0.1', 'localhost', $this->url);

        $this->sync()->connect();

        $this->assertSame(Status::CURRENT, $this->settle()->state);
    }

    public function testTheRealShopGoesOnWithAServiceThatWentBackToAnOlderToken(): void
    {
        $this->settle();
        $older = $this->call('GET', 'connection');
        $this->grow();
        $this->call('PUT', 'connection', $older + ['replaces' => $this->call('GET', 'connection')['token']]);
        $this->call('DELETE', 'orders/3');
        $this->assertSame(Status::SENDING, $this->sync()->status()->state);

        $this->assertSame(Status::CURRENT, $this->settle()->state);
        $this->assertContains('purchase pot', $this->held('cy'));
    }

    public function testACopyWithAServiceOfItsOwnGainsNoClaimOnTheRealOne(): void
    {
        $this->settle();
        [$live, $connection] = [$this->url, $this->call('GET', 'connection')];
        $copy = $this->copy();
        $this->grow();
        $before = $this->everything();
        $this->switchTo($copy);
        // Its service starts from a backup of the real one.
        $this->url = $this->newStore();
        $this->call('PUT', 'connection', $connection + ['replaces' => null]);
        foreach (range(1, 5) as $run) {
            $this->assertSame(Status::CURRENT, $this->settle()->state);
        }

        $this->url = $live;

        $this->assertSame([Status::COPY, $before], [$this->compare()->state, $this->everything()]);
    }

    public function testWritesThatCrossAChangeOfTokenArrive(): void
    {
        $this->settle();
        $page = $this->sync()->client();
        $page->view('bob', 'tea');
        $page->setInterests('bob', ['Tea']);
        $this->settle();

        $page->flush();
        $this->settle();

        $this->assertSame(['purchase cup', 'view tea'], $this->held('bob'));
        $this->assertSame(['Tea'], $this->service()->getUser('bob')['interests']);
    }

    public function testAShopIsAskedBeforeItReplacesImportedProducts(): void
    {
        $this->call('POST', 'products', ['product_id' => 'tea', 'title' => 'From a file']);

        $this->assertSame(Status::QUESTION, $this->settle()->state);
        $this->assertStringContainsString('No shop is connected', $this->asked());
        $this->assertSame('From a file', $this->service()->getProduct('tea')['title']);

        $this->assertSame(Status::CURRENT, $this->press('Send from this shop')->state);
        $this->assertSame('Tea', $this->service()->getProduct('tea')['title']);
    }

    /** @param string|null $differentAnswer A pattern for what the copy's database answers differently, besides being older. */
    private function copy(?string $differentAnswer = null): array
    {
        $database = $this->openDatabase();
        foreach (['queue', 'state', 'forgotten', 'missing', 'ratings'] as $table) {
            [$from, $to] = [$this->database->prefix() . "alsobought_$table", $database->prefix() . "alsobought_$table"];
            $database->run("CREATE TABLE $to LIKE $from");
            $database->run("INSERT INTO $to SELECT * FROM $from");
        }
        $elsewhere = new class ($database, $differentAnswer ?? 'nothing') implements Database {
            private Database $real;
            private string $differs;

            public function __construct(Database $real, string $differs)
            {
                [$this->real, $this->differs] = [$real, $differs];
            }

            public function prefix(): string
            {
                return $this->real->prefix();
            }

            public function rows(string $sql, array $values = []): array
            {
                return $this->real->rows(preg_replace("/$this->differs/", "'another'", $sql), $values);
            }

            public function run(string $sql, array $values = []): void
            {
                $this->real->run($sql, $values);
            }
        };
        return [clone $this->shop, $elsewhere];
    }

    /** Gives the shop that was in use until now. */
    private function switchTo(array $shop): array
    {
        $left = [$this->shop, $this->database];
        [$this->shop, $this->database] = $shop;
        return $left;
    }

    /** The shop gains a product, and a customer with an order and a review. A merchandiser promotes two products. */
    private function grow(): void
    {
        $this->shop->products['pot'] = ['title' => 'Pot', 'available' => true];
        $this->order('3', 'cy', 'pot');
        $this->shop->reviews[2] = ['user_id' => 'cy', 'product_id' => 'pot', 'rating' => 5, 'timestamp' => self::PLACED];
        $this->assertSame(Status::CURRENT, $this->compare()->state);
        $this->call('POST', 'products', [['product_id' => 'pot', 'boost' => 2], ['product_id' => 'tea', 'boost' => 3]]);
    }

    /** All that testers do in a copy. */
    private function makeMischief(): void
    {
        $this->view('tester', 'tea');
        $this->shop->deletedUsers = ['bob', 'cy'];
        unset($this->shop->products['cup'], $this->shop->orders['2']);
        $this->order('99', 'tester', 'tea');
        $sync = $this->sync();
        $sync->productChanged('cup');
        $sync->orderChanged('2');
        $sync->orderChanged('99');
        $sync->merge('bob', 'tester');
        $sync->ratingChanged('ann', 'tea');
        $sync->erase(['ann']);
        $direct = $sync->jobClient(['on_error' => static fn () => null]);
        $direct->eraseUser('bob');
        $direct->flush();
    }

    private function everything(): array
    {
        $service = $this->service();
        return [
            array_map([$service, 'getProduct'], ['tea', 'cup', 'pot']),
            array_map([$service, 'getUser'], ['ann', 'bob', 'cy', 'tester']),
        ];
    }
}
