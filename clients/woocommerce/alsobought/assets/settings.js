// Shows how far sending has come, until nothing waits.
(async () => {
    const box = document.getElementById('alsobought-progress');
    if (!box) return;
    const bar = box.querySelector('progress');
    const warning = box.querySelector('.notice');
    const body = new URLSearchParams({action: 'alsobought_progress', _wpnonce: box.dataset.nonce});
    bar.max = Math.max(1, box.dataset.waiting);
    for (;;) {
        let problem;
        try {
            const response = await fetch(window.ajaxurl, {method: 'POST', body});
            if (!response.ok) throw new Error(`WordPress answered ${response.status}`);
            const state = await response.json();
            bar.max = Math.max(bar.max, state.waiting);
            bar.value = bar.max - state.waiting;
            box.querySelector('[role=status]').textContent = state.text;
            problem = state.problem;
            if (!state.waiting) break;
        } catch (error) {
            problem = error.message;
        }
        warning.hidden = !problem;
        warning.firstElementChild.textContent = problem;
        await new Promise((resume) => setTimeout(resume, problem ? 10000 : 500));
    }
    warning.hidden = true;
})();
