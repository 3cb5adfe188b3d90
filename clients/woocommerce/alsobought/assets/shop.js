// Reports views and clicks, and fetches personal lists, since a cached page can do neither.
(() => {
    const page = window.alsobought;
    // A list's id rides in the link's fragment, which neither page caches nor crawlers see.
    const MARK = '#alsobought=';
    // As long as a click earns in the service.
    const WEEK = 7 * 24 * 3600 * 1000;

    const post = (name, fields) => fetch(page.endpoint.replace('%%endpoint%%', `alsobought_${name}`), {
        method: 'POST',
        headers: {'X-Alsobought': '1'},
        body: new URLSearchParams(fields),
        keepalive: true,
    }).then((response) => response.json()).catch(() => ({}));

    // The tab keeps its clicks by product id and by address, since a guest may wander before buying.
    function remember(keys, click) {
        keys.forEach((key) => sessionStorage.setItem(`alsobought ${key}`, JSON.stringify(click)));
    }

    function recall(key) {
        const click = JSON.parse(sessionStorage.getItem(`alsobought ${key}`));
        return click && Date.now() - click.at < WEEK ? click : null;
    }

    // The request that adds the product to the cart, or places the order, takes this cookie and removes it.
    function tellShop(productId) {
        const click = recall(productId);
        if (click) document.cookie = `alsobought_list_${productId}=${click.list}; path=/; max-age=60; samesite=lax`;
    }

    function listAround(element) {
        const latestInCart = window.wp?.data?.select('wc/store/cart')?.getCartData().extensions?.alsobought;
        return [latestInCart, ...page.lists].find((list) => list?.id && element.closest(list.selector));
    }

    // Not every button names its product, but the card around it always links to it.
    function productOfButton(button, list) {
        const card = button.closest('li, .product, .cross-sells-product');
        const links = [...card?.querySelectorAll('a[href]') ?? []].map((link) => link.href.split('#')[0]);
        return list.products.find((product) => links.includes(product.url));
    }

    function follow(event) {
        const control = event.target.closest?.('a[href], button, [type=submit]');
        if (!control) return;
        const isClick = event.type === 'click';
        const list = listAround(control);
        if (!list) {
            if (isClick && control.matches('button, [type=submit], .single_add_to_cart_button')) page.buyable.forEach(tellShop);
        } else if (list.products.some((product) => product.url === control.href)) {
            control.href += MARK + list.id;
        } else if (isClick && !control.hash && control.matches('.add_to_cart_button, .product_type_external')) {
            const product = productOfButton(control, list);
            if (!product) return;
            post('view', {product_id: product.id, list: recall(product.id)?.list === list.id ? '' : list.id});
            remember([product.id], {list: list.id, at: Date.now()});
            tellShop(product.id);
        }
    }

    async function fill(box) {
        const {personal, limit, columns} = box.dataset;
        const list = await post('personal', {list: personal, limit, columns, product_id: page.product ?? ''});
        if (!list.html) return;
        box.querySelector('.alsobought-products').innerHTML = list.html;
        box.hidden = false;
        Object.assign(page.lists.find((each) => box.matches(each.selector)), {id: list.id, products: list.products});
    }

    function reportProductPage() {
        const list = location.hash.match(/^#alsobought=([\w.-]+)$/)?.[1] ?? '';
        // A reload or a bookmark is not another click.
        if (list) history.replaceState(history.state, '', location.pathname + location.search);
        post('view', {product_id: page.product, list});
        // Multilingual plugins give each translation a product id of its own.
        const translations = [...document.querySelectorAll('link[rel=alternate][hreflang]')].map((link) => link.href);
        const click = list ? {list, at: Date.now()} : !recall(page.product) && translations.map(recall).find(Boolean);
        if (click) remember([...page.buyable, page.url], click);
    }

    function start() {
        document.querySelectorAll('.alsobought-list[data-personal]').forEach(fill);
        if (page.product) reportProductPage();
    }

    // pointerover comes before WordPress's prefetch and "open in a new tab"; click covers the keyboard.
    document.addEventListener('pointerover', follow, true);
    document.addEventListener('click', follow, true);
    if (document.prerendering) {
        document.addEventListener('prerenderingchange', start, {once: true});
    } else {
        start();
    }
})();
