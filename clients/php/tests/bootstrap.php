<?php

require __DIR__ . '/../autoload.php';
require __DIR__ . '/ArrayShop.php';
require __DIR__ . '/Server.php';
require __DIR__ . '/ClientTestCase.php';
require __DIR__ . '/SyncTestCase.php';
