<?php

namespace Alsobought\Tests;

use Alsobought\Failure;

final class OutageTest extends ClientTestCase
{
    public function outages(): array
    {
        return ['refuses' => ['refuse'], 'hangs' => ['hang'], 'answers 500' => ['error'], 'answers HTML' => ['html']];
    }

    /** @dataProvider outages */
    public function testThePageRendersAndOnlyTheFirstOneCallsTheService(string $behaviour): void
    {
        $visit = $this->browser($this->mock($behaviour));

        $this->assertSame(0, $visit('/')['shown']);
        $this->assertSame(0, $visit('/')['shown']);

        $errors = file_get_contents("$this->scratch/errors");
        $this->assertSame(1, substr_count($errors, 'POST /v1/'), $errors);
        $this->assertSame(2, substr_count($errors, 'views were not sent'));
        $this->assertStringNotContainsString('visitor-', $errors);
    }

    public function testAPageGivesUpOnAHungServiceAfter150MsAndOnItsOrderAfter500(): void
    {
        $this->browser($this->mock('hang'))('/?order=1');

        // curl reports its own wait. A busy machine lengthens that, so the bound is the next timeout up.
        preg_match_all('/timed out after (\d+) milli/', file_get_contents("$this->scratch/errors"), $waits);
        $this->assertCount(2, $waits[1]);
        $this->assertThat((int) $waits[1][0], $this->logicalAnd($this->greaterThan(140), $this->lessThan(1900)));
        $this->assertThat((int) $waits[1][1], $this->logicalAnd($this->greaterThan(450), $this->lessThan(1900)));
    }

    /** @dataProvider outages */
    public function testEveryFailedWriteIsReportedWithItsData(string $behaviour): void
    {
        $client = $this->client($this->mock($behaviour), ['write_timeout' => 0.05]);
        $client->rate(1, 'tea', 5);
        $client->cancelOrder(7);

        $this->assertFalse($client->flush());
        $this->assertSame(['events', 'orders/7'], array_column(array_column($this->failures, 'write'), 'path'));
        $this->assertSame(5, $this->failures[0]->write['body'][0]['rating']);
        $this->assertTrue($client->flush());
    }

    public function testARetryCarriesTheSameEventId(): void
    {
        $client = $this->client($this->mock('flaky'));
        $client->view(1, 'tea');

        $this->assertTrue($client->flush());
        [$first, $second] = $this->calls();
        $this->assertSame($first, $second);
        $this->assertNotEmpty($first['body'][0]['event_id']);
    }

    public function testAWriteIsTriedThreeTimesAndTheRestAreNotTried(): void
    {
        $client = $this->client($this->mock('error'));
        $client->cancelOrder(1);
        $client->cancelOrder(2);
        $client->flush();

        $this->assertSame(['orders/1', 'orders/1', 'orders/1'], array_column($this->calls(), 'path'));
    }

    public function testFailingWritesDoNotPauseLists(): void
    {
        $client = $this->client($this->mock('readonly'));
        $client->view(1, 'tea');

        $this->assertFalse($client->flush());
        $this->assertCount(1, $client->popular());
    }

    public function testThePauseEndsAndOldFlagsAreCleared(): void
    {
        $url = $this->mock('flaky');
        mkdir("$this->scratch/alsobought-down-old");
        touch("$this->scratch/alsobought-down-old", time() - 60);

        $this->client($url)->popular();
        $this->assertCount(0, $this->client($url)->popular());
        $this->assertDirectoryDoesNotExist("$this->scratch/alsobought-down-old");

        array_map('rmdir', glob("$this->scratch/alsobought-down-*"));
        $this->assertCount(1, $this->client($url)->popular());
    }

    public function testAShopWithAnotherKeyIsNotPaused(): void
    {
        $url = $this->mock('flaky');
        $this->client($url)->popular();

        $this->assertCount(1, $this->client($url, [], 'the-key-of-another-shop')->popular());
    }

    public function testWithNowhereToWriteThePauseHoldsForTheRequest(): void
    {
        $client = $this->client($this->mock('error'), ['temp_dir' => "$this->scratch/absent"]);
        $client->popular();
        $client->popular();

        $this->assertCount(1, $this->calls());
    }

    public function testJsonOfAnotherShapeGivesEmptyLists(): void
    {
        $client = $this->client($this->mock('odd'));

        $this->assertSame([0, 0, 0], array_map('count', $client->lists(array_fill(0, 3, ['list' => 'popular']))));
        $this->assertSame([], $client->predictedRatings(1, ['tea']));
    }

    public function testAWrongAddressDoesNotPassForAnUnknownUser(): void
    {
        $this->expectException(Failure::class);
        $this->client($this->mock('missing'))->getUser(1);
    }
}
