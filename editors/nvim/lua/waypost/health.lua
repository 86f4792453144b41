-- `:checkhealth waypost`

local server = require('waypost.server')

local health = vim.health

local M = {}

local function check_binary()
  local cmd, missing = vim.lsp.config.waypost.cmd, server.missing_binary()
  if missing then
    return health.error(missing, 'For a binary elsewhere, see :help waypost-setup')
  elseif type(cmd) ~= 'table' then
    return health.info('a function of your config starts the server')
  end
  local answer = vim.system({ cmd[1], '--version' }, { text = true }):wait(5000)
  if answer.code == 0 then
    health.ok(('%s at %s'):format(vim.trim(answer.stdout), vim.fn.exepath(cmd[1])))
  else
    health.error(('`%s --version` failed: %s'):format(cmd[1], vim.trim(answer.stderr or '')))
  end
end

local function check_clients()
  -- The first releases of 0.11 cannot tell.
  if not vim.lsp.is_enabled then
    health.info("the server starts after `vim.lsp.enable('waypost')`")
  elseif vim.lsp.is_enabled('waypost') then
    health.ok('the server is enabled')
  else
    health.warn('the server is not enabled', "Add `vim.lsp.enable('waypost')` to your config")
  end
  for _, client in ipairs(vim.lsp.get_clients({ name = 'waypost' })) do
    health.info('it is running in ' .. (client.root_dir or 'no workspace folder'))
  end
end

function M.check()
  health.start('Language server')
  check_binary()
  check_clients()

  health.start('Programs that some workflows run')
  for program, use in
    vim.spairs({
      bash = 'scripts',
      claude = 'steps for Claude Code',
      pi = 'steps for pi',
      ruby = 'Roast workflows',
    })
  do
    if vim.fn.executable(program) == 1 then
      health.ok(('`%s`, for %s'):format(program, use))
    else
      health.info(('`%s` is not on PATH; only %s need it'):format(program, use))
    end
  end
end

return M
