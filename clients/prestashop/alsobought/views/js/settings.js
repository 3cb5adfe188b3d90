// Shows the status, and keeps the history flowing while this page is open.
document.addEventListener('DOMContentLoaded', async function refresh() {
    const box = document.getElementById('alsobought-status');
    if (!box) return;
    const response = await fetch(box.dataset.url, {method: 'POST'}).catch(() => null);
    const html = response?.ok ? await response.text() : '';
    box.innerHTML = html.includes('data-state=') ? html : document.getElementById('alsobought-no-status').innerHTML;
    const state = box.querySelector('[data-state]')?.dataset.state;
    // A question must not change under the owner's hand.
    if (state !== 'current' && !box.querySelector('form')) setTimeout(refresh, state === 'sending' ? 500 : 15000);
});
