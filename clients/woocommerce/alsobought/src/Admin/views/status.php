<?php

defined('ABSPATH') || exit;
?>
<div id="alsobought-status" class="notice inline notice-info" data-nonce="<?php echo esc_attr($args['nonce']); ?>"
    data-failed="<?php esc_attr_e('WordPress did not answer. Reload this page.', 'alsobought'); ?>">
    <p role="status"><?php esc_html_e('Asking the service…', 'alsobought'); ?></p>
    <p><progress hidden></progress></p>
    <div class="alsobought-question"></div>
</div>
<form method="post">
    <input type="hidden" name="_wpnonce" value="<?php echo esc_attr($args['nonce']); ?>">
    <button class="button" name="alsobought_action" value="compare">
        <?php esc_html_e('Compare with the service now', 'alsobought'); ?>
    </button>
</form>
<div id="alsobought-earnings"></div>
