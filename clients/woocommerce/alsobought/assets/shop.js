// Reports views and clicks, and fills "for you" lists. It stores nothing in the browser.
(() => {
    const page = window.alsobought;
    // A list's id rides in the link's fragment, which neither page caches nor crawlers see.
    const MARK = '#alsobought=';

    const post = (name, fields) => fetch(page.endpoint.replace('%%endpoint%%', `alsobought_${name}`), {
        method: 'POST',
        headers: {'X-Alsobought': '1'},
        body: new URLSearchParams(fields),
        keepalive: true,
    }).then((response) => response.json()).catch(() => ({}));

    const listAround = (element) => page.lists.find(
        (list) => list.id && (list.box ? list.box.contains(element) : element.closest(list.selector)),
    );

    function follow(event) {
        const control = event.target.closest?.('a[href], button');
        const list = control && listAround(control);
        if (!list) return;
        if (list.products.some((product) => product.url === control.href)) {
            control.href += MARK + list.id;
        } else if (event.type === 'click' && !control.hash) {
            // "Add to cart" never reaches the product's page.
            const product = list.products.find((each) => String(each.id) === control.dataset.product_id);
            if (product) post('view', {product_id: product.id, list: list.id});
        }
    }

    async function fill(box) {
        const list = await post('for_you', {limit: box.dataset.limit, columns: box.dataset.columns});
        if (!list.html) return;
        box.insertAdjacentHTML('beforeend', list.html);
        box.hidden = false;
        page.lists.unshift({...list, box});
    }

    function start() {
        if (page.product) {
            const list = location.hash.startsWith(MARK) ? location.hash.slice(MARK.length) : '';
            // A reload or a bookmark is not another click.
            if (list) history.replaceState(history.state, '', location.pathname + location.search);
            post('view', {product_id: page.product, list});
        }
        document.querySelectorAll('.alsobought-for-you').forEach(fill);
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
