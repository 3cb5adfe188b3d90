<?php

namespace Alsobought\Tests;

use Alsobought\Sync\Status;

/** A shop whose tables are from before there were tokens. */
final class UpgradeTest extends SyncTestCase
{
    public function testTablesFromBeforeThereWereTokensOpenWhole(): void
    {
        $this->useOldTables();
        $this->assertNotNull($this->sync()->client());
        $this->view('bob', 'cup');

        $this->assertSame(Status::CURRENT, $this->settle()->state);

        $this->assertSame(['purchase cup', 'view cup', 'view tea'], $this->held('bob'));
        $this->assertSame([[], true, 0], [$this->held('ann'), $this->sync()->wasMerged('visitor'), $this->shop->ordersRead]);
    }

    public function testAStaleCopyThatIsUpgradedFirstChangesNothing(): void
    {
        $this->useOldTables();
        unset($this->shop->orders['2']);

        $this->assertSame(Status::QUESTION, $this->settle()->state);

        $this->assertSame(['purchase cup'], $this->held('bob'));
        $this->assertNull($this->call('GET', 'connection')['token']);
    }

    /** The shop and the service as the release with schema 0002 left them. Ann has been erased. */
    private function useOldTables(): void
    {
        $this->database = $this->openDatabase();
        $version = 'a1b2c3d4.' . substr(hash('sha256', serialize($this->shop->orders['2'])), 0, 16);
        $this->call('PUT', 'orders/2', $this->shop->orders['2'] + ['version' => $version]);
        $this->call('POST', 'products', ['product_id' => 'tea', 'title' => 'Tea']);
        $values = ['PREFIX_' => $this->database->prefix(), 'STORE_ID' => $this->call('GET', 'holdings')['store_id']];
        foreach (explode(";\n", trim(strtr(file_get_contents(__DIR__ . '/second_release.sql'), $values))) as $statement) {
            $this->database->run($statement);
        }
    }
}
