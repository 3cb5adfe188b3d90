<?php

// Updates::status() passes $args.

defined('ABSPATH') || exit;
?>
<?php foreach ($args['lines'] as $line) : ?>
    <p><?php echo esc_html($line); ?></p>
<?php endforeach; ?>
<?php if (!$args['mayConnect']) : ?>
    <p><?php esc_html_e('Only an administrator can answer.', 'alsobought'); ?></p>
    <?php return; ?>
<?php endif; ?>
<form method="post">
    <input type="hidden" name="_wpnonce" value="<?php echo esc_attr($args['nonce']); ?>">
    <input type="hidden" name="alsobought_action" value="answer">
    <input type="hidden" name="question" value="<?php echo esc_attr($args['id']); ?>">
    <p>
        <?php foreach ($args['answers'] as $answer => $label) : ?>
            <button class="button" name="answer" value="<?php echo esc_attr($answer); ?>"><?php echo esc_html($label); ?></button>
        <?php endforeach; ?>
    </p>
</form>
