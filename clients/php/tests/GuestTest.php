<?php

namespace Alsobought\Tests;

use Alsobought\Guest;

final class GuestTest extends ClientTestCase
{
    public function testAGuestKeepsOneIdUntilLoginAndTheNextGuestGetsAnother(): void
    {
        $visit = $this->browser($this->mock('ok'));
        $guest = $visit('/?patient')['user'];
        $this->assertSame($guest, $visit('/?patient')['user']);

        $visit('/?patient&login=42');

        $this->assertNotSame($guest, $visit('/?patient')['user']);
        $this->assertContains(['method' => 'POST', 'path' => 'merges', 'body' => ['from' => $guest, 'into' => '42']], $this->calls());
    }

    public function testACrawlerGetsListsButLeavesNoViews(): void
    {
        $page = $this->browser($this->mock('ok'), self::KEY, 'Mozilla/5.0 (compatible; Googlebot/2.1)')('/?patient');

        $this->assertSame([null, 2], [$page['user'], $page['shown']]);
        $this->assertSame(['batch', 'batch'], array_column($this->calls(), 'path'));
    }

    public function testACookieCannotNameAnotherShopperOrOutliveItsTerm(): void
    {
        $random = str_repeat('a', 32);
        $expired = time() - Guest::LIFETIME;
        $ahead = time() + 3600;
        foreach (['42', "guest-$random", "visitor-$random", ['42'], "$expired.$random", "$ahead.$random"] as $cookie) {
            $_COOKIE[Guest::COOKIE] = $cookie;
            $this->assertNull(Guest::current());
        }
        $_COOKIE[Guest::COOKIE] = time() . ".$random";
        $this->assertStringStartsWith('visitor-', Guest::current());
    }
}
