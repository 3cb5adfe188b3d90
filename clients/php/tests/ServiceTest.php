<?php

namespace Alsobought\Tests;

use Alsobought\Admin;
use Alsobought\Client;
use Alsobought\Failure;
use Alsobought\Guest;
use Alsobought\Spool;

/** Against a running service, named by ALSOBOUGHT_TEST_URL and ALSOBOUGHT_TEST_KEY (an admin key). */
final class ServiceTest extends ClientTestCase
{
    private Client $client;
    private string $url;
    private string $key;
    /** Keeps this test's users and products apart from everything else in the store. */
    private string $own;

    protected function setUp(): void
    {
        parent::setUp();
        $this->url = getenv('ALSOBOUGHT_TEST_URL') ?: $this->fail('Set ALSOBOUGHT_TEST_URL and ALSOBOUGHT_TEST_KEY.');
        $this->key = (string) getenv('ALSOBOUGHT_TEST_KEY');
        $this->client = $this->client($this->url, [], $this->key);
        $this->own = bin2hex(random_bytes(6));
    }

    public function testEveryListAnswersWithItsFilters(): void
    {
        [$tea, $cup, $pot] = $ids = ["tea$this->own", "cup$this->own", "pot$this->own"];
        foreach ($ids as $id) {
            $this->client->product($id, ['title' => 'Thé', 'categories' => ["$this->own > Tea"], 'tags' => [], 'price' => '4.50']);
        }
        $this->client->order("a$this->own", $this->own, [['product_id' => $tea, 'quantity' => 2]]);
        $this->client->order("b$this->own", 0, [['product_id' => $tea], ['product_id' => $cup]]);
        $this->flush();
        $mine = ['category' => $this->own];

        $this->assertSame($ids, $this->client->popular($mine + ['by' => 'sales'])->ids());
        $this->assertEqualsCanonicalizing([$cup, $pot], $this->client->recommendations($this->own, $mine)->ids());
        $this->assertSame([$pot], $this->client->similar($tea, $mine + ['exclude' => [3 => $cup]])->ids());
        $this->assertSame([$pot], $this->client->boughtTogether([$tea, $cup], $mine)->ids());
        $this->assertSame([$tea], $this->client->buyAgain($this->own)->ids());
        $this->assertSame('Thé', $this->client->popular($mine + ['details' => true])->products[0]['title']);
        $page = $this->client->lists(array_fill(0, 2, ['list' => 'popular', 'k' => 2] + $mine), true);
        $this->assertSame([2, 1], array_map('count', $page));
        $this->assertSame([$tea, $cup], array_column($this->client->predictedRatings(0, [$tea, $cup]), 'product_id'));
        $tooLongForOneUrl = array_map(static fn (int $n): string => str_pad("$n", 190, 'x'), range(1, 401));
        $this->assertSame($tooLongForOneUrl, array_column($this->client->predictedRatings(0, $tooLongForOneUrl), 'product_id'));
        $this->assertSame([], $this->failures);
    }

    public function testTheNewerListsAndFieldsReachTheService(): void
    {
        [$old, $new] = ["old$this->own", "new$this->own"];
        $fields = ['title' => 'Mug', 'description' => '<p>Tall</p>', 'tags' => [$this->own]];
        $this->client->product($old, $fields + ['created_at' => '2020-01-01', 'attributes' => ['size' => ['M', 'L']]]);
        $this->client->product($new, $fields + ['attributes' => []]);
        $this->client->view($this->own, $old);
        $this->flush();
        $mine = ['tag' => $this->own];

        $this->assertSame([$new, $old], $this->client->popular($mine + ['by' => 'newest'])->ids());
        $this->assertSame([$old], $this->client->popular($mine + ['attribute' => ['size' => 'M']])->ids());
        $this->assertSame([$old], $this->client->recentlyViewed($this->own)->ids());
        $this->assertSame([$old, 'unknown'], $this->client->rerank(0, ['unknown', $old])->ids());
        $this->assertSame([], $this->failures);
    }

    public function testAnAnonymousClickAndOrderShowInTheReportWithTheirComparison(): void
    {
        [$ours, $theirs] = ["ours$this->own", "theirs$this->own"];
        foreach ([$ours, "new$this->own", $theirs, "old$this->own"] as $age => $id) {
            $this->client->product($id, ['title' => 'Mug', 'tags' => [$this->own], 'created_at' => 1700000000 - $age]);
        }
        $this->flush();
        $asked = ['by' => 'newest', 'k' => 2, 'tag' => $this->own, 'against' => [$theirs, "old$this->own"], 'placement' => $this->own];
        $listId = $this->client->popular($asked)->recommendationId;

        $_SERVER['HTTP_USER_AGENT'] = 'Googlebot';
        $this->client->view(0, $theirs, $listId);
        $_SERVER['HTTP_USER_AGENT'] = 'Mozilla/5.0';
        $this->client->view(0, $ours, $listId);
        $line = ['product_id' => $ours, 'price' => 4, 'recommendation_id' => $listId];
        $this->client->order($this->own, 0, [$line], ['currency' => 'EUR']);
        $this->flush();

        $row = $this->reportRow();
        $this->assertEquals([1, 4, 'EUR'], [$row['clicks'], $row['revenue'], $row['currency']]);
        $this->assertSame([1, 0], [$row['comparison']['ours'], $row['comparison']['shop']]);
    }

    public function testAnExperimentPutsSomeVisitorsInTheControlGroupUntilItEnds(): void
    {
        $admin = new Admin($this->url, $this->key);
        $controls = fn (): int => count(array_filter(
            range(1, 30),
            fn (int $visitor): bool => $this->client->popular(['visitor_id' => $visitor])->control
        ));

        $admin->startExperiment(0.5);
        $this->assertTrue($admin->experiment()['running']);
        $this->assertNotContains($controls(), [0, 30]);
        $admin->endExperiment();
        $this->assertSame(0, $controls());
    }

    public function testAwkwardIdsSurviveEveryPath(): void
    {
        foreach (['A/B', '50%', 'a b+c', '咖啡', '007', 'a?b#c&d', '..', 'a/../b', '%2F'] as $id) {
            $this->client->product($id, ['title' => 'Odd']);
            $this->client->order($id, $id, [['product_id' => $id]]);
            $this->client->rate($id, $id, 4);
            $this->flush();
            $this->assertSame($id, $this->client->getProduct($id)['product_id']);
            $this->assertSame([$id, $id], array_column($this->events($id), 'product_id'));

            $this->client->removeRating($id, $id);
            $this->client->cancelOrder($id);
            $this->client->deleteProduct($id);
            $this->flush();
            $this->assertSame([], $this->events($id));
            $this->assertNull($this->client->getProduct($id));
        }
    }

    public function testAGuestsOrderIsFoundRefundedAndErasedByEmail(): void
    {
        $email = " Änne.$this->own@Example.com ";
        $guest = Guest::fromEmail($email);
        $this->client->order($this->own, 0, [['product_id' => 1, 'quantity' => 3]], ['email' => $email]);
        $this->client->order($this->own, 0, [['product_id' => 1, 'quantity' => 2]]);
        $this->client->setInterests($guest, ['Tea']);
        $this->flush();
        $this->assertEquals([2], array_column($this->events($guest), 'quantity'));
        $this->assertSame(['Tea'], $this->client->getUser($guest)['interests']);

        $this->client->eraseUser($guest);
        $this->flush();
        $this->assertNull($this->client->getUser($guest));
    }

    public function testABadEventIsReportedAndItsNeighboursArrive(): void
    {
        $this->client->view($this->own, 1);
        $this->client->rate($this->own, 1, 99);
        $this->client->dislike($this->own, 2);

        $this->assertFalse($this->client->flush());
        $this->assertCount(1, $this->failures);
        $this->assertStringContainsString('outside the scale', $this->failures[0]->getMessage());
        $this->assertEqualsCanonicalizing(['view', 'dislike'], array_column($this->events($this->own), 'type'));
    }

    public function testAKeptWriteThatCanNeverSucceedHoldsUpNoOther(): void
    {
        $rating = ['type' => 'rating', 'user_id' => $this->own, 'product_id' => 'tea', 'rating' => 4];
        $spool = new Spool([$this->scratch], $this->url, [$this->key]);
        $spool->keep(['method' => 'DELETE', 'path' => 'orders/', 'body' => null]);
        $spool->keep(['method' => 'POST', 'path' => 'events', 'body' => [['rating' => 'good'] + $rating, $rating]]);

        $this->assertFalse($this->client->flush());

        $this->assertSame([404, 422], array_map(static fn (Failure $failure): int => $failure->getCode(), $this->failures));
        $this->assertEquals(4, $this->client->getUser($this->own)['events'][0]['rating']);
        $this->assertSame([], $spool->files());
    }

    public function testARefusedListIsReportedAndDoesNotPauseTheOthers(): void
    {
        $this->assertCount(0, $this->client->popular(['colour' => 'red']));
        $this->assertStringContainsString('colour', $this->failures[0]->getMessage());
        $this->assertNotNull($this->client->popular()->recommendationId);
    }

    public function testAGuestsClickEarnsTheOrderPlacedAfterLogin(): void
    {
        $visit = $this->browser($this->url, $this->key);
        $visit($visit("/?patient&placement=$this->own")['link'] . '&patient');
        $visit("/?patient&login=$this->own&order=$this->own");

        $row = $this->reportRow();
        $this->assertEquals([1, 1, 4], [$row['clicks'], $row['orders'], $row['revenue']]);
    }

    public function testTheConnectionTestTellsAWrongKey(): void
    {
        $this->assertSame('admin', $this->client->keyScope());

        $this->expectException(Failure::class);
        $this->expectExceptionCode(401);
        $this->client($this->url)->keyScope();
    }

    private function reportRow(): array
    {
        $report = (new Admin($this->url, $this->key))->report();
        return array_column($report['placements'], null, 'placement')[$this->own];
    }

    private function flush(): void
    {
        $this->assertTrue($this->client->flush(), implode("\n", $this->failures));
    }

    private function events(string $userId): array
    {
        return $this->client->getUser($userId)['events'] ?? [];
    }
}
