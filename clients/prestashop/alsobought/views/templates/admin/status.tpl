{$styles = ['current' => 'success', 'sending' => 'info', 'copy' => 'warning', 'question' => 'warning', 'problem' => 'danger']}
<div class="alert alert-{$styles[$alsobought.state]}" data-state="{$alsobought.state}">
  {$alsobought.sentence|escape:'html':'UTF-8'}
</div>
{if $alsobought.question}
  <form class="panel" method="post" action="{$alsobought.action|escape:'html':'UTF-8'}">
    {foreach $alsobought.question.lines as $line}
      <p>{$line|escape:'html':'UTF-8'}</p>
    {/foreach}
    <input type="hidden" name="alsobought_form" value="answer">
    <input type="hidden" name="alsobought_question" value="{$alsobought.question.id|escape:'html':'UTF-8'}">
    {foreach $alsobought.question.answers as $answer => $label}
      <button class="btn btn-default" name="alsobought_answer" value="{$answer|escape:'html':'UTF-8'}">{$label|escape:'html':'UTF-8'}</button>
    {/foreach}
  </form>
{/if}
{if $alsobought.earnings}
  <div class="panel">
    <div class="panel-heading">{l s='The last 30 days' d='Modules.Alsobought.Admin'}</div>
    <table class="table">
      <thead>
        <tr>
          <th>{l s='Place' d='Modules.Alsobought.Admin'}</th>
          <th>{l s='Clicks' d='Modules.Alsobought.Admin'}</th>
          <th>{l s='Orders' d='Modules.Alsobought.Admin'}</th>
          <th>{l s='Revenue' d='Modules.Alsobought.Admin'}</th>
        </tr>
      </thead>
      <tbody>
        {foreach $alsobought.earnings as $row}
          <tr>
            <td>{include file='./place.tpl' place=$row.placement}</td>
            <td>{$row.clicks|escape:'html':'UTF-8'}</td>
            <td>{$row.orders|escape:'html':'UTF-8'}</td>
            <td>{$row.revenue|escape:'html':'UTF-8'}</td>
          </tr>
        {/foreach}
      </tbody>
    </table>
    <p class="help-block">
      {l s='Revenue is what shoppers paid for products that they reached through a list, before tax and after refunds. Some would have bought them anyway.' d='Modules.Alsobought.Admin'}
    </p>
  </div>
{/if}
