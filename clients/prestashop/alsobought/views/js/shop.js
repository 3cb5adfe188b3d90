// Reports views and clicks, and fetches the personal list, since a cached page can do neither.
(() => {
    const page = window.alsobought;
    if (!page) return;
    // A list's id rides at the end of the link's fragment, which neither page caches nor crawlers see.
    // After a product's id, it only carries an earlier click to another page of that product.
    const MARK = /[#&]alsobought(?:-(\d+))?=([\w.-]+)$/;
    const ADD_TO_CART = '[data-button-action="add-to-cart"]';
    const QUICK_VIEW = '[data-link-action="quickview"]';
    // The list that led to each product, by the product's id.
    const ledBy = {};

    const post = (fields) => fetch(page.endpoint, {
        method: 'POST',
        headers: {'X-Alsobought': '1'},
        body: new URLSearchParams(fields),
        keepalive: true,
    }).then((response) => response.ok ? response.text() : '').catch(() => '');

    const view = (productId, list = '') => post({action: 'view', product_id: productId, list});

    function marked(address, name, list) {
        const url = new URL(address, location);
        if (!MARK.test(url.hash)) url.hash += `${url.hash && '&'}${name}=${list}`;
        return url.href;
    }

    // Customising a product, or changing the currency or the language, loads its page again.
    function carry(element, attribute) {
        const list = ledBy[page.product];
        const address = element?.getAttribute(attribute);
        if (!list || !/^(https?:|\/|\?)/.test(address)) return;
        const url = new URL(address, location);
        // Links to the cart and to other modules name a product too, and their scripts may append to them.
        const productId = url.searchParams.get('controller') === 'product'
            ? url.searchParams.get('id_product')
            : url.pathname.match(/\/(\d+)-[^/]*$/)?.[1];
        const isOwnPage = productId ? Number(productId) === page.product : url.pathname === location.pathname && url.searchParams.has('id_currency');
        // With a fragment, a link to this very address would only scroll.
        const wouldScroll = attribute !== 'action' && url.pathname + url.search === location.pathname + location.search;
        if ((isOwnPage || element.matches('[data-iso-code], [hreflang]')) && !wouldScroll) {
            element.setAttribute(attribute, marked(address, `alsobought-${page.product}`, list));
        }
    }

    // The theme sends the whole form when it adds the product to the cart.
    function tellCart(form) {
        const list = ledBy[form?.elements.id_product?.value];
        if (!list) return;
        form.elements.alsobought_list?.remove();
        form.append(Object.assign(document.createElement('input'), {type: 'hidden', name: 'alsobought_list', value: list}));
    }

    function follow(event) {
        const control = event.target.closest?.('a[href], button');
        if (!control) return;
        const list = control.closest('[data-alsobought-list]')?.dataset.alsoboughtList;
        const productId = control.closest('[data-id-product]')?.dataset.idProduct;
        const isClick = event.type === 'click';
        if (list && productId) {
            if (control.matches(`${ADD_TO_CART}, ${QUICK_VIEW}`)) {
                if (isClick) view(productId, ledBy[productId] = list);
            } else if (control.href && !control.getAttribute('href').startsWith('#')) {
                control.href = marked(control.href, 'alsobought', list);
            }
        } else {
            carry(control, 'href');
        }
        if (isClick && control.matches(ADD_TO_CART)) tellCart(control.form);
    }

    // A reload or a bookmark is not another click, but a purchase after a reload still earns.
    function keepInHistory() {
        const list = ledBy[page.product];
        if (list) history.replaceState({...history.state, alsobought: list}, '', location.href.replace(MARK, ''));
    }

    function reportProductPage() {
        const [, carriedFor, list] = location.hash.match(MARK) ?? [];
        const isForThisProduct = !carriedFor || Number(carriedFor) === page.product;
        ledBy[page.product] = (isForThisProduct && list) || history.state?.alsobought;
        keepInHistory();
        // For another size or colour, the theme starts a new entry in the history.
        window.prestashop.on?.('updatedProduct', () => setTimeout(keepInHistory));
        view(page.product, carriedFor ? '' : list);
    }

    async function personalise(section) {
        const html = await post({action: 'home'});
        if (html.includes('data-alsobought-list')) section.outerHTML = html;
    }

    function start() {
        if (page.product) {
            reportProductPage();
        } else if (page.job) {
            navigator.sendBeacon(page.job);
        }
        const home = document.querySelector('[data-alsobought-place="home"]');
        if (home && (page.mayKnowGuests || window.prestashop.customer.is_logged)) personalise(home);
    }

    // pointerover comes before "open in a new tab", and click covers the keyboard.
    document.addEventListener('pointerover', follow, true);
    document.addEventListener('click', follow, true);
    document.addEventListener('submit', (event) => carry(event.target, 'action'), true);
    document.addEventListener('change', (event) => carry(event.target.selectedOptions?.[0], 'value'), true);
    if (document.prerendering) {
        document.addEventListener('prerenderingchange', start, {once: true});
    } else {
        start();
    }
})();
