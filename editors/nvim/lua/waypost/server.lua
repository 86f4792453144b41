-- Finds the language server, sends it commands, and says what went wrong.

local M = {}

M.NOT_ATTACHED =
  "the server is not attached here; open a workflow, after `vim.lsp.enable('waypost')`"

---@param message string
function M.complain(message)
  -- From a command, a bare error notification would come with a Lua stack trace.
  vim.schedule(function()
    vim.notify('waypost: ' .. message, vim.log.levels.ERROR)
  end)
end

---@return string? message
function M.missing_binary()
  local cmd = (vim.lsp.config.waypost or {}).cmd
  if type(cmd) == 'table' and vim.fn.executable(cmd[1]) == 0 then
    return ('cannot find `%s`; install it, or add its folder to PATH'):format(cmd[1])
  end
end

function M.warn_if_missing()
  local message = M.missing_binary()
  if message then
    vim.schedule(function()
      vim.notify_once('waypost: ' .. message, vim.log.levels.WARN)
    end)
  end
end

---@param bufnr integer
---@return vim.lsp.Client?
function M.attached_to(bufnr)
  return vim.lsp.get_clients({ name = 'waypost', bufnr = bufnr })[1]
end

--- Results are not needed: whatever a command sets going arrives as events.
---@param client vim.lsp.Client
---@param command string
---@param argument table
function M.execute(client, command, argument)
  local params = { command = command, arguments = { argument } }
  local is_sent = client:request('workspace/executeCommand', params, function(failure)
    if failure then
      M.complain(failure.message)
    end
  end)
  if not is_sent then
    M.complain('the server has stopped')
  end
end

return M
