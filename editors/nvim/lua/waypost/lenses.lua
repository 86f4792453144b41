-- Shows code lenses, which Neovim leaves off by default.

local M = {}

-- Typed loosely, since 0.11 has only `refresh` and 0.12 deprecates it.
local codelens = vim.lsp.codelens --[[@as table]]

---@type table<integer, true> The buffers whose lenses Neovim leaves to us.
local refreshed = {}

---@param bufnr integer
function M.show(bufnr)
  if codelens.enable then
    return codelens.enable(true, { bufnr = bufnr })
  end
  refreshed[bufnr] = true
  local function refresh()
    codelens.refresh({ bufnr = bufnr })
  end
  vim.api.nvim_create_autocmd({ 'BufEnter', 'InsertLeave', 'TextChanged' }, {
    group = vim.api.nvim_create_augroup('waypost.lenses.' .. bufnr, {}),
    buffer = bufnr,
    callback = refresh,
  })
  refresh()
end

---@param client vim.lsp.Client
---@param bufnr integer
---@param on_lenses fun(lenses: lsp.CodeLens[])
local function request(client, bufnr, on_lenses)
  local params = { textDocument = vim.lsp.util.make_text_document_params(bufnr) }
  client:request('textDocument/codeLens', params, function(_, lenses)
    if lenses and vim.api.nvim_buf_is_valid(bufnr) then
      on_lenses(lenses)
    end
  end, bufnr)
end

--- Hiding lenses makes the text jump, so it is done only if they are out of date.
---@param client vim.lsp.Client
---@param bufnr integer
local function show_afresh(client, bufnr)
  request(client, bufnr, function(lenses)
    local shown = {}
    for _, entry in ipairs(codelens.get({ bufnr = bufnr, client_id = client.id })) do
      shown[vim.inspect(entry.lens)] = true
    end
    local is_current = vim.tbl_count(shown) == #lenses
      and vim.iter(lenses):all(function(lens)
        return shown[vim.inspect(lens)]
      end)
    if not is_current then
      codelens.enable(false, { bufnr = bufnr })
      codelens.enable(true, { bufnr = bufnr })
    end
  end)
end

--- When a server says that its lenses have changed, 0.11 does not listen, and 0.12 listens only
--- until the buffer's first edit.
---@param client vim.lsp.Client
function M.refresh(client)
  for bufnr in pairs(client.attached_buffers) do
    if refreshed[bufnr] then
      codelens.refresh({ bufnr = bufnr })
    elseif codelens.enable and codelens.is_enabled({ bufnr = bufnr }) then
      show_afresh(client, bufnr)
    end
  end
end

--- Showing lenses shows those of every server, so an ordinary Ruby file is left as it is.
---@param client vim.lsp.Client
---@param bufnr integer
function M.show_once_offered(client, bufnr)
  local group = vim.api.nvim_create_augroup('waypost.lenses.' .. bufnr, {})
  local function ask()
    request(client, bufnr, function(lenses)
      if #lenses > 0 then
        vim.api.nvim_clear_autocmds({ group = group })
        M.show(bufnr)
      end
    end)
  end
  vim.api.nvim_create_autocmd('BufWritePost', { group = group, buffer = bufnr, callback = ask })
  ask()
end

return M
