<?php

namespace Alsobought\Tests;

use Alsobought\Sync;
use Alsobought\Sync\Messages;
use Alsobought\Sync\Status;

/** The status never says that all is well while data is not arriving. */
final class StatusTest extends SyncTestCase
{
    public function testViewsAreDroppedOnlyFromAFullQueueAndTheStatusSaysSo(): void
    {
        $this->settle();
        $queue = $this->database->prefix() . 'alsobought_queue';
        $down = $this->sync($this->mock('refuse'));
        $view = static fn (string $productId) => [$down->client()->view('bob', $productId), $down->client()->flush()];
        $this->database->run("INSERT INTO $queue VALUES (1000, 'filler', '1'), (900000, 'filler', '2')");

        $view('pot');
        $digits = '(SELECT 0 n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7)';
        $this->database->run("INSERT INTO $queue (kind, subject) SELECT 'filler', CONCAT(a.n, b.n, c.n, d.n, e.n, f.n)
            FROM $digits a, $digits b, $digits c, $digits d, $digits e, $digits f");
        $view('jug');
        $this->database->run("DELETE FROM $queue WHERE kind = 'filler'");

        $this->assertSame(Status::LOST_VIEWS, $this->compare()->cause);
        $this->assertSame(['purchase cup', 'view pot'], $this->held('bob'));
    }

    public function testARefusedRecordIsCountedAndHoldsNothingUp(): void
    {
        $this->shop->products['tea']['price'] = 'free';

        $status = $this->settle();

        $this->assertSame(['purchase cup'], $this->held('bob'));
        $this->assertSame(Status::PROBLEM, $status->state);
        $this->assertStringStartsWith('Records that could not be sent: 1.', (new Messages())->status($status));
        $this->assertStringContainsString('price', $this->log[0]);
    }

    public function testARevokedKeyIsNotTakenForEverythingSent(): void
    {
        $this->settle();
        $this->key = 'revoked';

        $this->assertStringContainsString('revoked', (new Messages())->status($this->settle()));
    }

    public function testAShopThatCannotBeReadIsNotTakenForEverythingSent(): void
    {
        $this->settle();
        $this->shop->isBroken = true;

        $status = $this->compare();

        $this->assertSame([Status::PROBLEM, Status::SHOP_FAULT], [$status->state, $status->cause]);
        $this->assertSame(['The shop is broken'], $this->log);
        $this->assertNull($this->sync()->attention());
        $this->age('failing_since', 7200);
        $this->assertSame(Status::PROBLEM, $this->sync()->attention());
        $this->shop->isBroken = false;
        $this->assertSame([Status::CURRENT, null], [$this->settle()->state, $this->sync()->attention()]);
    }

    public function testAMissingTableIsNotTakenForEverythingSent(): void
    {
        $this->settle();
        (new Sync\Queue($this->database))->uninstall();

        $this->assertSame(Status::SHOP_FAULT, $this->sync()->status(5)->cause);
    }

    public function testAnOpenSettingsPageDoesNotHideADeadScheduler(): void
    {
        $this->assertSame(Status::CURRENT, $this->sync()->status(100)->state);
        $this->age('job_ended_at', 86400);

        $this->sync()->orderChanged('1');
        $this->assertSame(Status::NO_JOB, $this->sync()->status()->cause);
        $this->assertSame(Status::NO_JOB, $this->sync()->status(100)->cause);
        $this->assertSame(Status::NO_JOB, $this->sync()->attention());
        $this->shop->address = 'http://localhost';
        $this->sync()->work(100);
        $this->shop->address = 'https://tea.example';
        $this->assertSame(Status::NO_JOB, $this->sync()->attention());
        $this->assertSame(Status::CURRENT, $this->settle()->state);
    }

    public function testTheStatusAsksAHungServiceOnlyOnce(): void
    {
        $status = $this->sync($this->mock('hang'))->status(100);

        $this->assertSame([Status::PROBLEM, 'timeout', []], [$status->state, $status->cause, $this->log]);
    }

    public function testTheOwnerIsToldWhichOrdersDoNotCount(): void
    {
        $this->assertSame(
            'Orders that count as sales: 7 of 10. Left out: Cancelled (3).',
            (new Messages())->countedOrders(7, ['Cancelled' => 3, 'Failed' => 0])
        );
    }

    public function testEachWrongConnectionIsToldItsRemedy(): void
    {
        $test = [new Messages(), 'testConnection'];

        $this->assertNull($test($this->url, $this->key));
        $this->assertStringContainsString('must look like', $test('127.0.0.1:8080', $this->key));
        $this->assertStringContainsString(Messages::KEY_COMMAND, $test($this->url, ''));
        $this->assertStringContainsString('without /v1', $test("$this->url/v1", $this->key));
        $this->assertStringContainsString('use http://', $test(str_replace('http', 'https', $this->url), $this->key));
        $this->assertStringContainsString('Nothing answers', $test($this->mock('refuse'), $this->key));
        $this->assertStringContainsString('Something other', $test($this->mock('missing'), $this->key));
        $this->assertStringContainsString('Something other', $test($this->mock('odd'), $this->key));
        $this->assertStringContainsString('not ready', $test($this->mock('error'), $this->key));
    }
}
