if vim.g.loaded_waypost then
  return
end
vim.g.loaded_waypost = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('waypost: the plugin needs Neovim 0.11 or later', vim.log.levels.WARN)
  return
end

-- Merged over `lsp/waypost.lua`. The capability belongs here, beside the handler: without one,
-- the server's plain messages are all that a person sees of a run.
vim.lsp.config('waypost', {
  capabilities = { experimental = { waypostRunEvents = true } },
  handlers = {
    ['waypost/runEvent'] = function(_, event, context)
      require('waypost.events').handle(event, context.client_id)
    end,
  },
  commands = {
    ['waypost.run'] = function(command, context)
      require('waypost').run_lens(command, context.bufnr)
    end,
  },
})

---@param name string
---@param action 'run'|'cancel'|'resume'|'answer'
---@param options vim.api.keyset.user_command
local function define(name, action, options)
  vim.api.nvim_create_user_command(name, function(call)
    require('waypost')[action](call.args ~= '' and call.args or nil)
  end, options)
end

define('WaypostRun', 'run', { nargs = '?', desc = 'Save and run this workflow' })
define('WaypostCancel', 'cancel', { desc = 'Stop the latest run that is going on' })
define('WaypostResume', 'resume', { nargs = '?', desc = 'Go on with a run, by default the last' })
define('WaypostAnswer', 'answer', { desc = 'Answer the oldest open question' })

local group = vim.api.nvim_create_augroup('waypost', {})

-- Not `on_attach`, which a user's own would replace.
vim.api.nvim_create_autocmd('LspAttach', {
  group = group,
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if not client or client.name ~= 'waypost' then
      return
    elseif vim.bo[event.buf].filetype == 'ruby' then
      require('waypost.lenses').show_once_offered(client, event.buf)
    else
      require('waypost.lenses').show(event.buf)
    end
  end,
})

-- Neovim only logs a missing binary, which looks like a server that finds nothing wrong.
vim.api.nvim_create_autocmd('FileType', {
  group = group,
  pattern = { 'yaml', 'markdown' },
  callback = function()
    require('waypost.server').warn_if_missing()
  end,
})
