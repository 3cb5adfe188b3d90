// Whatever needs the service is fetched from here, so the page opens at once even if the service hangs.
// Each request for the status also sends for a moment, so the history does not wait for WP-Cron.
(async () => {
    const box = document.getElementById('alsobought-status');
    if (!box) return;
    const notices = {current: 'success', sending: 'info', problem: 'error', copy: 'warning', question: 'warning'};
    const ask = (name) => fetch(window.ajaxurl, {
        method: 'POST',
        body: new URLSearchParams({action: `alsobought_${name}`, _wpnonce: box.dataset.nonce}),
    }).then((response) => (response.ok ? response.json() : Promise.reject()));

    async function showEarnings() {
        const {html} = await ask('earnings').catch(() => ({html: ''}));
        document.getElementById('alsobought-earnings').innerHTML = html;
    }

    for (let last = {}; ;) {
        const status = await ask('status').catch(() => ({state: 'problem', text: box.dataset.failed, question: ''}));
        box.className = `notice inline notice-${notices[status.state]}`;
        box.querySelector('[role=status]').textContent = status.text;
        box.querySelector('progress').hidden = status.state !== 'sending';
        // Drawing the same buttons again would take the keyboard's focus away.
        if (status.question !== last.question) box.querySelector('.alsobought-question').innerHTML = status.question;
        if (status.state !== last.state) showEarnings();
        last = status;
        await new Promise((resume) => setTimeout(resume, status.state === 'sending' ? 500 : 15000));
    }
})();
