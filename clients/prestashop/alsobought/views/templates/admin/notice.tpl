<div class="bootstrap">
  <div class="alert alert-warning" role="status">
    <p class="alert-text">
      {$alsobought.sentence|escape:'html':'UTF-8'}
      <a href="{$alsobought.action|escape:'html':'UTF-8'}">{l s='Open its page' d='Modules.Alsobought.Admin'}</a>
    </p>
  </div>
</div>
