<?php

namespace Alsobought\Tests;

use Alsobought\ProductList;

final class RequestTest extends ClientTestCase
{
    public function testAPageOfListsIsOneCallAndKeepsItsKeys(): void
    {
        $lists = $this->client($this->mock('ok'))->lists([
            'again' => ['list' => 'buy-again', 'user_id' => 0],
            'alike' => ['list' => 'similar', 'product_id' => 5],
            'cart' => ['list' => 'bought-together', 'product_id' => []],
            'none' => ['list' => 'popular', 'only' => []],
            'top' => ['list' => 'popular'],
        ]);

        $this->assertSame(
            ['again' => [], 'alike' => ['similar'], 'cart' => [], 'none' => [], 'top' => ['popular']],
            array_map(static fn (ProductList $list): array => $list->ids(), $lists)
        );
        $this->assertCount(1, $this->calls());
    }

    public function testAttributeFiltersMayBeGivenByName(): void
    {
        $filters = ['attribute' => ['size' => ['M', 'L', ''], 'margin:0.3..'], 'exclude_attribute' => 'colour:red'];
        $this->client($this->mock('ok'))->popular($filters + ['visitor_id' => 0]);

        $this->assertSame(
            ['list' => 'popular', 'attribute' => ['size:M', 'size:L', 'size:', 'margin:0.3..'], 'exclude_attribute' => ['colour:red']],
            $this->calls()[0]['body']['lists'][0]
        );
    }

    public function testAFailedRerankKeepsTheOrderGiven(): void
    {
        $this->assertSame(['3', '1'], $this->client($this->mock('error'))->rerank(7, [3, 1, 3])->ids());
    }

    public function testUserZeroIsAnonymous(): void
    {
        $client = $this->client($this->mock('ok'));
        foreach ([0, '0', '', null, false] as $nobody) {
            $client->view($nobody, 'tea');
            $client->merge('guest', $nobody);
            $client->recommendations($nobody);
        }
        $client->flush();

        $this->assertSame(
            array_fill(0, 5, [['list' => 'recommendations']]),
            array_map(static fn (array $call) => $call['body']['lists'] ?? $call, $this->calls())
        );
    }

    public function testWritesWaitAndKeepTheirOrder(): void
    {
        $client = $this->client($this->mock('ok'));
        $client->view(1, 'tea');
        $client->cart(1, 'tea');
        $client->eraseUser(1);
        $client->view(2, 'tea');
        $this->assertSame([], $this->calls());

        $client->flush();
        $this->assertSame(['events', 'users/1', 'events'], array_column($this->calls(), 'path'));
    }

    public function testALongScriptSendsAsItGoesWithoutSplittingAnOrdersLines(): void
    {
        $client = $this->client($this->mock('ok'));
        for ($order = 0; $order < 501; $order++) {
            $client->event(['type' => 'purchase', 'order_id' => $order, 'product_id' => 'tea']);
            $client->event(['type' => 'purchase', 'order_id' => $order, 'product_id' => 'tea']);
        }
        $client->flush();

        $this->assertSame([1000, 2], array_map('count', array_column($this->calls(), 'body')));
    }

    public function testTextThatIsNotUtf8IsReportedAndCostsOnlyItsOwnRecord(): void
    {
        $client = $this->client($this->mock('ok'));
        $client->product(1, ['title' => "Caf\xe9"]);
        $client->product(2, ['title' => 'Café']);

        $this->assertFalse($client->flush());
        $this->assertStringContainsString('UTF-8', $this->failures[0]->getMessage());
        $this->assertSame([[['product_id' => 2, 'title' => 'Café']]], array_column($this->calls(), 'body'));
    }

    public function testAMangledClickParameterLeavesAPlainView(): void
    {
        $client = $this->client($this->mock('ok'));
        foreach (['r.1', ['r.1'], "r.1\n", '<b>', str_repeat('r', 191)] as $value) {
            $_GET['alsobought'] = $value;
            $client->view(1, 'tea');
        }
        $client->flush();

        $this->assertCount(5, $events = $this->calls()[0]['body']);
        $this->assertSame(['r.1'], array_column($events, 'recommendation_id'));
    }

    public function testALinkKeepsItsQueryAndFragment(): void
    {
        $list = new ProductList(['recommendation_id' => 'r.1']);

        $this->assertSame('/tea?alsobought=r.1', $list->link('/tea'));
        $this->assertSame('/?p=1&alsobought=r.1#size?', $list->link('/?p=1#size?'));
        $this->assertSame('/tea', (new ProductList())->link('/tea'));
        $this->assertSame('', $list->link(null));
    }

    public function testADumpOfTheClientHidesTheKey(): void
    {
        $client = new \Alsobought\Client('http://127.0.0.1', self::KEY);

        $this->assertStringNotContainsString(self::KEY, print_r($client, true));
    }

    public function testAMisspeltOptionIsNamed(): void
    {
        $this->expectExceptionMessage('Unknown option time_out');
        $this->client('http://127.0.0.1', ['time_out' => 1]);
    }
}
