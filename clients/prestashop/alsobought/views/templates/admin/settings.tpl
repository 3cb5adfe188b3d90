{if $alsobought.problem}
  <div class="alert alert-danger">
    {l s='Nothing was changed.' d='Modules.Alsobought.Admin'} {$alsobought.problem|escape:'html':'UTF-8'}
  </div>
{elseif $alsobought.isSaved}
  <div class="alert alert-success">{l s='The settings have been saved.' d='Modules.Alsobought.Admin'}</div>
{/if}

{if $alsobought.isConnected}
  <div id="alsobought-status" role="status" data-url="{$alsobought.action|escape:'html':'UTF-8'}&amp;ajax=1&amp;action=Status">
    <div class="alert alert-info">{l s='Asking the service…' d='Modules.Alsobought.Admin'}</div>
  </div>
  <template id="alsobought-no-status">
    <div class="alert alert-danger">{l s='The shop did not say how sending stands. Reload this page, and if that does not help, look in the error log of PHP.' d='Modules.Alsobought.Admin'}</div>
  </template>
{/if}

{if $alsobought.otherShops !== ''}
  <div class="alert alert-warning">
    {l s='Only the default shop is connected. These shops show no lists, and their products and orders are not sent:' d='Modules.Alsobought.Admin'}
    {$alsobought.otherShops|escape:'html':'UTF-8'}
  </div>
{/if}

<form class="panel form-horizontal" method="post" action="{$alsobought.action|escape:'html':'UTF-8'}">
  <div class="panel-heading">{l s='Connection' d='Modules.Alsobought.Admin'}</div>
  {include file='./field.tpl' name='url' type='text'
    label={l s='Address of the service' d='Modules.Alsobought.Admin'}
    help={l s='As this web server reaches it, such as http://127.0.0.1:8080.' d='Modules.Alsobought.Admin'}}
  {capture assign='keyHelp'}
    {if $alsobought.isConnected}{l s='Leave this empty to keep the saved key.' d='Modules.Alsobought.Admin'}{/if}
    {$alsobought.keyHelp|escape:'html':'UTF-8'}
  {/capture}
  {include file='./field.tpl' name='key' type='password' label={l s='API key' d='Modules.Alsobought.Admin'} help=$keyHelp}
  <div class="panel-footer">
    <button class="btn btn-primary pull-right" name="alsobought_form" value="connection">{l s='Test and save' d='Modules.Alsobought.Admin'}</button>
  </div>
</form>

<form class="panel form-horizontal" method="post" action="{$alsobought.action|escape:'html':'UTF-8'}">
  <div class="panel-heading">{l s='Lists and guests' d='Modules.Alsobought.Admin'}</div>
  <p>{l s='Choose how many products each list shows. With 0 it is off.' d='Modules.Alsobought.Admin'}</p>
  {foreach ['together', 'similar', 'cart', 'home'] as $place}
    {include file='./place.tpl' assign='label'}
    {include file='./field.tpl' name=$place type='number'}
  {/foreach}
  <p>{l s='Guests see the lists, and their clicks and purchases are counted, with no cookie of ours. To make their home page personal, name the cookie in which your consent banner keeps their choice.' d='Modules.Alsobought.Admin'}</p>
  {include file='./field.tpl' name='consent_cookie' type='text' label={l s='Name of the consent cookie' d='Modules.Alsobought.Admin'}}
  {include file='./field.tpl' name='consent_text' type='text'
    label={l s='Text that it holds only after consent' d='Modules.Alsobought.Admin'}
    help={l s='For example, marketing:true' d='Modules.Alsobought.Admin'}}
  {include file='./field.tpl' name='all_guests' type='checkbox'
    label={l s='Recognise guests who have made no choice' d='Modules.Alsobought.Admin'}
    help={l s='Turn this on only if your law allows a cookie without consent.' d='Modules.Alsobought.Admin'}}
  <div class="panel-footer">
    <button class="btn btn-primary pull-right" name="alsobought_form" value="options">{l s='Save' d='Modules.Alsobought.Admin'}</button>
  </div>
</form>

<form class="panel" id="alsobought-statuses" method="post" action="{$alsobought.action|escape:'html':'UTF-8'}">
  <div class="panel-heading">{l s='Orders that count' d='Modules.Alsobought.Admin'}</div>
  <p><strong>{$alsobought.countedOrders|escape:'html':'UTF-8'}</strong></p>
  <p>{l s='An order counts while it has a status that is ticked here. A checkout that was split into several orders is sent as one.' d='Modules.Alsobought.Admin'}</p>
  {foreach $alsobought.statuses as $id => $status}
    <div class="checkbox">
      <label>
        <input type="checkbox" name="alsobought_statuses[]" value="{$id}"{if $status.counts} checked{/if}>
        {$status.name|escape:'html':'UTF-8'} ({$status.orders})
      </label>
    </div>
  {/foreach}
  <div class="panel-footer">
    <button class="btn btn-primary pull-right" name="alsobought_form" value="statuses">{l s='Save' d='Modules.Alsobought.Admin'}</button>
  </div>
</form>
