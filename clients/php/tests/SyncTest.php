<?php

namespace Alsobought\Tests;

use Alsobought\Sync;
use Alsobought\Sync\Messages;
use Alsobought\Sync\Status;

final class SyncTest extends SyncTestCase
{
    public function testAFirstConnectionSendsTheHistoryAndOnlyThenSaysSo(): void
    {
        $this->shop->products += array_fill(1, 600, ['title' => 'One of many']);
        $this->assertSame(Status::SENDING, $this->sync()->status()->state);

        $status = $this->settle();

        $this->assertSame([Status::CURRENT, 602], [$status->state, $status->products]);
        $this->assertSame(['purchase tea', 'rating tea'], $this->held('ann'));
        $this->assertStringStartsWith('Everything has been sent.', (new Messages())->status($status));
    }

    public function testAComparisonHealsWhatNoHookToldOfAndReadsNoUnchangedOrder(): void
    {
        $this->order('3', 'bob', 'tea');
        $this->order('4', 'bob', 'pot');
        $this->settle();
        unset($this->shop->products['cup'], $this->shop->orders['2']);
        unset($this->shop->orders['3']['lines']);
        $this->order('4', 'bob', 'jug');
        $this->order('5', 'bob', 'mug');
        $this->shop->reviews[1]['rating'] = null;
        $this->shop->ordersRead = 0;

        $this->compare();

        $this->assertSame(['purchase jug', 'purchase mug'], $this->held('bob'));
        $this->assertSame(['purchase tea'], $this->held('ann'));
        $this->assertFalse($this->service()->getProduct('cup')['available']);
        $this->assertSame(2, $this->shop->ordersRead);
    }

    public function testAnOrderThatTheServiceLostOrChangedIsSentAgain(): void
    {
        $this->settle();
        $service = $this->service();
        $service->cancelOrder('1');
        $service->order('2', 'bob', [['product_id' => 'pot']]);
        $service->flush();

        $this->compare();

        $this->assertContains('purchase tea', $this->held('ann'));
        $this->assertSame(['purchase cup'], $this->held('bob'));
    }

    public function testOrdersFromElsewhereAreLeftAlone(): void
    {
        $service = $this->service();
        $service->order('till', 'bob', [['product_id' => 'pot']]);
        $service->order('other', 'bob', [['product_id' => 'jug']], ['version' => 'of another shop']);
        $service->flush();

        $this->assertSame(Status::CURRENT, $this->settle()->state);

        $this->assertSame(['purchase cup', 'purchase jug', 'purchase pot'], $this->held('bob'));
    }

    public function testANewStoreIsNoticedAndGetsNoErasedPersonEvenAfterAReinstall(): void
    {
        $this->settle();
        $this->sync()->erase(['ann']);
        $this->settle();
        $this->assertSame([], $this->held('ann'));

        $this->url = $this->newStore();
        $this->assertSame(Status::SENDING, $this->sync()->status()->state);
        Sync::uninstall($this->database);
        $this->sync()->connect();
        $this->order('3', 'ann', 'cup', time() + 5);
        $this->settle();

        $this->assertSame(['purchase cup'], $this->held('bob'));
        $this->assertSame(['purchase cup'], $this->held('ann'));
    }

    public function testAnErasureThatWasStillQueuedAtAnUninstallArrives(): void
    {
        $this->settle();
        $this->sync()->erase(['ann']);
        Sync::uninstall($this->database);

        $this->sync()->connect();
        $this->settle();
        $this->assertStringContainsString('erased from the service for good: 1.', $this->asked());
        $this->press('Send from this shop');

        $this->assertSame([], $this->held('ann'));
    }

    public function testAnAccountDeletedUnnoticedIsErasedOnTheOwnersWordAndItsOrdersStayOutOfANewStore(): void
    {
        $this->settle();
        $this->shop->deletedUsers = ['bob'];
        $this->order('2', 'guest', 'cup');

        $this->assertSame(Status::QUESTION, $this->compare()->state);
        $this->compare();
        $this->assertStringContainsString('Customers who would be erased: 1. Among them: bob.', $this->asked());
        $this->assertSame([['purchase cup'], []], [$this->held('bob'), $this->held('guest')]);
        $this->assertSame(Status::CURRENT, $this->press('Erase them for good')->state);
        $this->assertSame([[], []], [$this->held('bob'), $this->held('guest')]);
        $this->url = $this->newStore();
        $this->settle();

        $this->assertSame([], $this->held('guest'));
    }

    public function testTheOwnerIsAskedOnceAboutACustomerToKeep(): void
    {
        $this->settle();
        $this->shop->deletedUsers = ['bob'];
        $this->order('2', 'guest', 'cup');
        $this->compare();

        $this->press('Keep them');

        $this->assertSame(['purchase cup'], $this->held('guest'));
        $this->assertSame(Status::CURRENT, $this->compare()->state);
    }

    public function testAShopThatRemembersItsCustomersFindsOneWithNoOrder(): void
    {
        $this->settle();
        $client = $this->sync()->client();
        $client->view('cy', 'tea');
        $client->flush();
        $this->shop->deletedUsers = ['cy', 'a stranger'];
        $this->shop->remembersUsers = true;

        $this->compare();
        $this->assertStringContainsString('erased: 1. Among them: cy.', $this->asked());
        $this->press('Erase them for good');

        $this->assertSame([], $this->held('cy'));
        $this->assertSame(Status::CURRENT, $this->compare()->state);
    }

    public function testACustomerWhomTheShopMayNeverHaveKnownIsNotErasedAndALostOrdersIdCanBeUsedAgain(): void
    {
        $this->settle();
        $this->shop->deletedUsers = ['bob'];
        $lost = $this->shop->orders['2'];
        unset($this->shop->orders['2']);
        $this->assertSame(Status::CURRENT, $this->compare()->state);
        $this->assertSame([], $this->held('bob'));

        [$this->shop->orders['2'], $this->shop->deletedUsers] = [$lost, []];
        $this->compare();
        $this->assertSame(['purchase cup'], $this->held('bob'));

        $this->order('2', 'ann', 'pot', time() + 5);
        $this->sync()->orderChanged('2');
        $this->settle();
        $this->assertContains('purchase pot', $this->held('ann'));
    }

    public function testWhatAComparisonRemovesByItselfComesBackWhole(): void
    {
        $this->shop->products['cup']['attributes'] = ['size' => 'M', 'colour' => 'red'];
        $this->shop->reviews[2] = ['user_id' => 'bob', 'product_id' => 'cup', 'rating' => 5, 'timestamp' => self::PLACED];
        $this->settle();
        $service = $this->service();
        $service->product('cup', ['boost' => 2, 'attributes' => ['margin' => 3]]);
        $service->flush();
        $everything = fn (): array => [$service->getProduct('cup'), $service->getUser('ann'), $service->getUser('bob')];
        [$before, $whole] = [$everything(), clone $this->shop];

        unset($this->shop->products['cup'], $this->shop->orders['2'], $this->shop->reviews[2]);
        $this->shop->reviews[1]['rating'] = null;
        $this->compare();
        $this->assertSame([['purchase tea'], []], [$this->held('ann'), $this->held('bob')]);
        $this->shop = $whole;
        $this->compare();

        $this->assertEquals($before, $everything());
        unset($this->shop->products['cup']['attributes']['colour']);
        $this->compare();
        $this->assertEquals(['size' => 'M', 'margin' => 3], $service->getProduct('cup')['attributes']);
    }

    public function testAComparisonThatWouldRemoveMuchShowsWhatAndWaitsWhileSendingGoesOn(): void
    {
        $this->loseSixProductsAndOrders();
        $this->order('3', 'ann', 'cup');
        $this->sync()->orderChanged('3');

        $status = $this->compare();

        $this->assertSame([Status::QUESTION, 9, Status::QUESTION], [$status->state, $status->orders, $this->sync()->attention()]);
        $this->assertStringContainsString('would be cancelled: 6. Among them: 11, 12, 13, 14, 15.', $this->asked());
        $this->assertStringContainsString('would become unavailable: 6. Among them: Jug 11, Jug 12,', $this->asked());
        $this->assertTrue($this->service()->getProduct(11)['available']);
        $this->assertFalse($this->sync()->answer('an earlier question', 'remove'));

        $status = $this->press('Remove them');
        $this->assertSame([Status::CURRENT, 3], [$status->state, $status->orders]);
        $this->assertFalse($this->service()->getProduct(11)['available']);
        $this->assertSame([Status::CURRENT, null], [$this->compare()->state, $this->sync()->attention()]);
    }

    public function testWhatTheOwnerKeepsIsNotAskedAboutAgain(): void
    {
        $this->loseSixProductsAndOrders();
        $this->compare();

        $this->press('Keep them');

        $status = $this->compare();
        $this->assertSame([Status::CURRENT, 8], [$status->state, $status->orders]);
        $this->assertTrue($this->service()->getProduct(11)['available']);

        $this->order('11', 'bob', '11');
        $this->compare();
        unset($this->shop->orders['11']['lines']);
        $this->assertSame(7, $this->compare()->orders);
    }

    public function testAnImportedOrderWithTheIdOfAnUnpaidOneIsNotCancelledUnasked(): void
    {
        $this->settle();
        $service = $this->service();
        $service->order('1001', 'cy', [['product_id' => 'pot']]);
        $service->flush();
        $this->shop->orders['1001'] = [];

        $this->compare();

        $this->assertSame(['purchase pot'], $this->held('cy'));
        $this->press('Remove them');
        $this->assertSame([], $this->held('cy'));
    }

    public function testAnOutageLosesNoOrderViewOrMerge(): void
    {
        $this->settle();
        $down = $this->sync($this->mock('refuse'));
        $this->order('3', 'bob', 'tea');
        $down->orderChanged('3');
        $down->client()->view('visitor', 'pot');
        $down->client()->flush();
        $down->merge('visitor', 'bob');

        $this->assertFalse($down->work(30));
        $this->assertSame([Status::PROBLEM, 3], [$down->status()->state, $down->status()->waiting]);
        $this->settle();
        $this->assertSame(['purchase cup', 'purchase tea', 'view pot'], $this->held('bob'));
        $this->assertTrue($down->wasMerged('visitor'));
    }

    public function testARatingThatIsTakenDownAndApprovedAgainCounts(): void
    {
        $this->settle();
        $this->sync()->ratingChanged('ann', 'tea');
        $this->settle();
        $this->assertSame(['purchase tea'], $this->held('ann'));

        $this->sync()->ratingChanged('ann', 'tea', 1);
        $this->settle();

        $this->assertSame(['purchase tea', 'rating tea'], $this->held('ann'));
    }

    public function testOnlyOneProcessSendsAtATime(): void
    {
        $other = new Sync\Queue($this->openDatabase($this->database->prefix()));
        $other->lock();

        $this->assertSame(Status::SENDING, $this->settle()->state);
        $this->assertSame([], $this->held('ann'));
    }

    public function testAHookSurvivesAMissingTable(): void
    {
        Sync::uninstall($this->database);

        $this->sync()->orderChanged(1);

        $this->assertNull($this->sync()->client());
        $this->assertStringContainsString('alsobought_queue', $this->log[0]);
    }

    private function loseSixProductsAndOrders(): void
    {
        $smaller = clone $this->shop;
        foreach (range(11, 16) as $id) {
            $this->shop->products[$id] = ['title' => "Jug $id"];
            $this->order($id, 'bob', $id);
        }
        $this->settle();
        $this->shop = $smaller;
    }
}
