-- The rows that the second release wrote for the shop in test_second_release.py. Never edit this.
INSERT INTO api_keys VALUES
    ('ab_00000000', '432f429f28ed5df1e1ee806a952d533409271aa825da7996f5bba99fe369ced7', 'read', 'storefront', 1750000600);
INSERT INTO changes VALUES
    (13, 387798067732620306, 1750000600, '{"users":[43536197],"totals":["mug"]}');
INSERT INTO deletions VALUES
    (0, '593e440024ea518a9fa6baadde8d8931', 1750000600, 13),
    (1, 'ccd62f11f699b08bba9af9983cff41ba', 1750000600, 13),
    (4, '651c1e7652c8c1807e9af5b990229b65', 1750000600, 6);
INSERT INTO event_counts VALUES
    (1749999600, 0, 4),
    (1749999600, 1, 1),
    (1749999600, 2, 2),
    (1750000500, 0, 1),
    (1750000500, 2, 1);
INSERT INTO events VALUES
    (3, 0, 1750000030, '咖啡', -6234591304, NULL, '05c551c936eefd82', 1.0, 4.0, 'EUR', NULL),
    (3, 0, 1750000030, '咖啡', 0, NULL, NULL, 1.0, 5.0, 'EUR', NULL),
    (3, 0, 1750000600, '咖啡', -354461171849, NULL, 'p1', 1.0, 3.0, 'EUR', NULL),
    (3, 2, 1750000010, 'mug', 0, 20442, NULL, NULL, NULL, NULL, '60034c209b9f12df.aG9tZQ'),
    (3, 2, 1750000015, 'mug', 0, 20442, NULL, NULL, NULL, NULL, '60034c209b9f12df.aG9tZQ'),
    (3, 2, 1750000600, 'mug', -513522120715, 20442, 'v1', NULL, NULL, NULL, '60034c209b9f12e0.bWl4ZWQ.qohj_hyW');
INSERT INTO experiment_lists VALUES
    (1, 2, 2);
INSERT INTO experiment_sales VALUES
    ('00659c2d7d8f1ebbc3b749a924c3be1b', 1, 1, '0110c89c9ccb8a64726a62a2b6bf71ad', '0110c89c9ccb8a64726a62a2b6bf71ad', 'EUR', '40000'),
    ('46062519ec4cf67e782f17d3750af35c', 1, 0, '36cd00e159a31695c7f48164ec91c4e7', '36cd00e159a31695c7f48164ec91c4e7', 'EUR', '50000'),
    ('7755e01a4811e1bd5732107af7aeccd6', 1, 1, '0110c89c9ccb8a64726a62a2b6bf71ad', '0110c89c9ccb8a64726a62a2b6bf71ad', 'EUR', '30000'),
    ('7e15e00737b1b505eb724bf4d6133caf', 1, 0, 'c830b5c6aef9dcd3e3134c141984ce4b', '644203d16dc1a0e4871400839ed3003f', 'EUR', '190000'),
    ('f1cd0396f562092b56abc6e1f17f15a7', 1, 1, '0110c89c9ccb8a64726a62a2b6bf71ad', '0110c89c9ccb8a64726a62a2b6bf71ad', 'EUR', '110000');
INSERT INTO experiments VALUES
    (1, 0.5, 'salt', 1750000000, NULL);
INSERT INTO list_clicks VALUES
    ('2380265b8dbc3712adcd7b15c95eac23', 'mixed', 1750000010, '60034c209b9f12e0', NULL, -1, 20442),
    ('b0677af1b4feb6404cf04a4a92f85f47', 'mixed', 1750000600, '60034c209b9f12e0', '0110c89c9ccb8a64726a62a2b6bf71ad', 1, 20442);
INSERT INTO orders VALUES
    ('1000', 'bob', 1750000001, '{"mug":[2.0,9.5,null]}', NULL, 0, 'EUR', NULL),
    ('1001', 'ada', 1750000020, '{"mug-xl":[1.0,11.0,null]}', NULL, 0, 'EUR', NULL),
    ('1002', NULL, NULL, '{}', NULL, 2, NULL, NULL);
INSERT INTO placement_figures VALUES
    (1749999600, 'home', '', 0, 2, 0, '0'),
    (1749999600, 'home', 'EUR', 0, 0, 1, '110000'),
    (1749999600, 'mixed', '', 0, 1, 0, '0'),
    (1750000500, 'home', '', 1, 0, 0, '0'),
    (1750000500, 'mixed', '', 1, 1, 0, '0');
INSERT INTO products VALUES
    ('mug', 'Blue mug', '["Home > Kitchen"]', '[]', NULL, 9.5, NULL, NULL, NULL, NULL, 1, 2.0, 0, NULL, 'Holds tea.', 1750000000, '{"colour":"blue","size":["M","L"]}'),
    ('mug-xl', NULL, '[]', '[]', NULL, 11.0, NULL, NULL, NULL, 'mug', 1, 1.0, 0, NULL, NULL, 1750000600, NULL),
    ('old', 'Old', '[]', '[]', NULL, NULL, NULL, NULL, NULL, NULL, 1, 1.0, 1, 7000002403, NULL, 1750000600, NULL),
    ('咖啡', 'Coffee', '[]', '[]', NULL, 4.0, NULL, NULL, NULL, NULL, 1, 1.0, 0, NULL, NULL, 1750000600, NULL);
INSERT INTO ratings VALUES
    ('ada', '咖啡', 4.5, 1750000040, 10);
INSERT INTO returns VALUES
    ('659de2c10815ad5ba8ba21c01bba7440', '[["order 1000",1,2.0]]');
INSERT INTO rules VALUES
    ('no-mug', '{"id":"no-mug","action":"block","products":{"only":["mug"]},"placements":["cart"],"page":{}}');
INSERT INTO tokens VALUES
    ('session_key', 'eba5d85cf0d23b86535a67650d5906d4'),
    ('store_id', '29c0b4c9fa52021e805451ae4f5ffb96');
INSERT INTO totals VALUES
    ('mug', 4, 1, 2.0, 5.165473352140726e-05, 0, 0.0),
    ('mug-xl', 1, 1, 1.0, 5.165529592718482e-05, 0, 0.0),
    ('咖啡', 4, 3, 3.0, 0.0001549836509157425, 1, 4.5);
INSERT INTO users VALUES
    ('ada', 3, 8, 1750000600, 20442, NULL, '["gift"]', '[[1749999600,"home","EUR",0,0,1,110000]]'),
    ('bob', 1, 1, 1750000001, NULL, NULL, NULL, NULL),
    ('guest', 2, 0, 1750000600, NULL, 'ada', NULL, NULL);
INSERT INTO worker VALUES
    (1, NULL, 0, NULL, 0, NULL, NULL);
INSERT INTO write_lock VALUES
    (1, 13, 13, 2, 1799093595, 9, 4, 1750605400, 1799093535, 20261, 0);
