<?php

// Updates::earnings() passes $args.

use Alsobought\WooCommerce\Lists\Block;
use Alsobought\WooCommerce\Service;

defined('ABSPATH') || exit;

$names = [
    'related' => __('Related products', 'alsobought'),
    'product' => __('Bought together, on the product page', 'alsobought'),
    'cart' => __('Cross-sells in the cart', 'alsobought'),
] + Block::titles();
?>
<h2><?php esc_html_e('The last 30 days', 'alsobought'); ?></h2>
<?php if (!$args['earnings']['placements']) : ?>
    <p><?php esc_html_e('No list has been shown yet.', 'alsobought'); ?></p>
<?php else : ?>
    <table class="widefat striped" style="max-width: 50em">
        <thead>
            <tr>
                <th><?php esc_html_e('Place', 'alsobought'); ?></th>
                <th><?php esc_html_e('Clicks', 'alsobought'); ?></th>
                <th><?php esc_html_e('Orders', 'alsobought'); ?></th>
                <th><?php esc_html_e('Revenue', 'alsobought'); ?></th>
            </tr>
        </thead>
        <tbody>
        <?php foreach ($args['earnings']['placements'] as $row) : ?>
            <tr>
                <td><?php echo esc_html($names[$row['placement']] ?? $row['placement']); ?></td>
                <td><?php echo esc_html(number_format_i18n($row['clicks'])); ?></td>
                <td><?php echo esc_html(number_format_i18n($row['orders'])); ?></td>
                <td>
                    <?php foreach ($row['revenue'] ?: [['amount' => 0, 'currency' => null]] as $sum) : ?>
                        <div><?php echo wp_kses_post(wc_price($sum['amount'], ['currency' => $sum['currency'] ?? ''])); ?></div>
                    <?php endforeach; ?>
                </td>
            </tr>
        <?php endforeach; ?>
        </tbody>
    </table>
    <p class="description">
        <?php esc_html_e('Revenue is what shoppers paid for products that they reached through a list, before tax and after refunds. Some would have bought them anyway.', 'alsobought'); ?>
    </p>
<?php endif; ?>
<?php if ($args['earnings']['comparisons']) : ?>
    <h2><?php esc_html_e('Compared with WooCommerce\'s own lists', 'alsobought'); ?></h2>
    <?php foreach ($args['earnings']['comparisons'] as $comparison) : ?>
        <p>
            <strong><?php echo esc_html($names[$comparison['placement']] ?? $comparison['placement']); ?>:</strong>
            <?php echo esc_html(Service::messages()->verdict($comparison)); ?>
        </p>
    <?php endforeach; ?>
<?php endif; ?>
