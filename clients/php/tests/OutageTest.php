<?php

namespace Alsobought\Tests;

use Alsobought\Failure;
use Alsobought\Guest;
use Alsobought\Spool;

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

        preg_match_all('/timed out after (\d+) milli/', file_get_contents("$this->scratch/errors"), $waits);
        $this->assertEqualsWithDelta([150, 500], array_map('intval', $waits[1]), 50);
    }

    /** @dataProvider outages */
    public function testEveryFailedWriteIsReportedWithItsData(string $behaviour): void
    {
        $client = $this->client($this->mock($behaviour), ['write_timeout' => 0.05, 'spool' => false]);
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

    public function testFailedWritesAreSentAheadOfALaterRequestsWrites(): void
    {
        $url = $this->mock('switch');
        touch("$this->scratch/down");
        $client = $this->client($url, ['write_timeout' => 0.05]);
        $client->merge('guest', 1);
        $client->view(1, 'tea');
        $client->order(7, 0, [['product_id' => 'tea']], ['email' => 'ada@example.com']);
        $client->rate(1, 'tea', 5);
        $client->eraseUser(2);
        $this->assertFalse($client->flush());
        $kept = glob("$this->scratch/alsobought-unsent-*/*");
        $this->assertSame(0600, fileperms($kept[0]) & 0777);
        $this->assertStringNotContainsString('example.com', implode(array_map('file_get_contents', $kept)));
        file_put_contents(dirname($kept[0]) . '/planted', '{"method": "DELETE", "path": "users/3", "body": null}');
        unlink("$this->scratch/down");

        $later = $this->client($url);
        $later->view(4, 'tea');
        $this->assertTrue($later->flush());
        $later->flush();

        $calls = array_slice($this->calls(), -5);
        $this->assertSame(['merges', 'orders/7', 'events', 'users/2', 'events'], array_column($calls, 'path'));
        $this->assertSame(Guest::fromEmail('ada@example.com'), $calls[1]['body']['user_id']);
        $this->assertEqualsWithDelta(time(), $calls[2]['body'][0]['timestamp'], 60);
    }

    public function testANewWriteNeverOvertakesKeptOnesHoweverMany(): void
    {
        $url = $this->mock('switch');
        touch("$this->scratch/down");
        $client = $this->client($url, ['write_timeout' => 0.05]);
        array_map([$client, 'cancelOrder'], range(1, 30));
        $client->flush();
        unlink("$this->scratch/down");

        $this->browser($url)('/?order=31');
        $this->assertTrue($this->client($url)->flush());

        $orders = array_values(preg_grep('~^orders/~', array_column($this->calls(), 'path')));
        $this->assertSame(preg_filter('/^/', 'orders/', range(1, 31)), array_slice($orders, -31));
    }

    public function testWhileAnotherRequestSendsAKeptWriteNewOnesWaitBehindIt(): void
    {
        $url = $this->mock('switch');
        (new Spool([$this->scratch], $url, [self::KEY]))->keep(['method' => 'DELETE', 'path' => 'orders/1', 'body' => null]);
        flock($otherRequest = fopen(glob("$this->scratch/alsobought-unsent-*/*")[0], 'r'), LOCK_EX);
        $client = $this->client($url);
        $client->cancelOrder(2);
        $client->view(1, 'tea');

        $this->assertFalse($client->flush());
        fclose($otherRequest);
        $this->assertTrue($client->flush());

        $this->assertSame(['events', 'orders/1', 'orders/2'], array_column($this->calls(), 'path'));
    }

    public function testWritesThatWereKeptUnderAFormerKeyAreSent(): void
    {
        $url = $this->mock('switch');
        (new Spool([$this->scratch], $url, ['revoked']))->keep(['method' => 'DELETE', 'path' => 'users/1', 'body' => null]);

        $this->assertTrue($this->client($url, ['former_key' => 'revoked'])->flush());

        $this->assertSame(['users/1'], array_column($this->calls(), 'path'));
    }

    public function testAWriteIsKeptInTheNextDirectoryIfTheFirstTakesNone(): void
    {
        $spool = new Spool(["$this->scratch/absent", $this->scratch], 'http://127.0.0.1', [self::KEY]);

        $spool->keep(['method' => 'DELETE', 'path' => 'users/1', 'body' => null]);

        $this->assertCount(1, $spool->files());
    }

    public function testAListDoesNotWaitForAStalledResolver(): void
    {
        // The stand-in resolver answers only once the list has come back, or else says that it gave up.
        $library = "$this->scratch/resolver.so";
        exec('gcc -shared -fPIC -o ' . escapeshellarg($library) . ' ' . escapeshellarg(__DIR__ . '/servers/resolver.c'));
        $code = 'require $argv[1]; $options = ["temp_dir" => ".", "on_error" => fn ($failure) => print($failure->cause())];
            (new Alsobought\Client($argv[2], "key", $options))->popular(); touch("listed");';
        // This name is too long for DNS, so no real query could go out even without the stand-in.
        $command = [PHP_BINARY, '-r', $code, __DIR__ . '/../autoload.php', 'http://' . str_repeat('a', 70)];
        // PHP would bind curl straight to the C library, unless curl is loaded first.
        $environment = ['LD_PRELOAD' => "$library libcurl.so.4"];
        $process = proc_open($command, [1 => ['pipe', 'w']], $pipes, $this->scratch, $environment);

        $this->assertSame(Failure::TIMEOUT, stream_get_contents($pipes[1]));
        $this->assertSame(0, proc_close($process));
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
