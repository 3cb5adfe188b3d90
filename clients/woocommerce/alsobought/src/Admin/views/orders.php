<?php

use Alsobought\WooCommerce\Sending\Statuses;
use Alsobought\WooCommerce\Service;

defined('ABSPATH') || exit;

$statuses = Statuses::all();
[$counted, $leftOut] = [0, []];
foreach ($statuses as ['name' => $name, 'orders' => $orders, 'counts' => $counts]) {
    if ($counts) {
        $counted += $orders;
    } else {
        $leftOut[$name] = ($leftOut[$name] ?? 0) + $orders;
    }
}
?>
<h2><?php esc_html_e('Orders', 'alsobought'); ?></h2>
<p><?php echo esc_html(Service::messages()->countedOrders($counted, $leftOut)); ?></p>
<form method="post">
    <input type="hidden" name="_wpnonce" value="<?php echo esc_attr($args['nonce']); ?>">
    <table class="form-table" role="presentation">
        <tr>
            <th><?php esc_html_e('Statuses that count', 'alsobought'); ?></th>
            <td>
                <?php foreach ($statuses as $status => ['name' => $name, 'orders' => $orders, 'counts' => $counts]) : ?>
                    <p>
                        <input name="statuses[<?php echo esc_attr($status); ?>]" type="hidden" value="0">
                        <label>
                            <input name="statuses[<?php echo esc_attr($status); ?>]" type="checkbox" value="1" <?php checked($counts); ?>>
                            <?php echo esc_html("$name (" . number_format_i18n($orders) . ')'); ?>
                        </label>
                    </p>
                <?php endforeach; ?>
            </td>
        </tr>
    </table>
    <p>
        <button class="button button-primary" name="alsobought_action" value="statuses">
            <?php esc_html_e('Save statuses', 'alsobought'); ?>
        </button>
    </p>
</form>
