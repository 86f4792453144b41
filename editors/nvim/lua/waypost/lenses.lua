-- Shows code lenses, which Neovim leaves off by default.

local M = {}

---@param bufnr integer
function M.show(bufnr)
  -- Typed loosely, since 0.11 has only `refresh` and 0.12 deprecates it.
  local codelens = vim.lsp.codelens --[[@as table]]
  if codelens.enable then
    return codelens.enable(true, { bufnr = bufnr })
  end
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

--- Showing lenses shows those of every server, so an ordinary Ruby file is left as it is.
---@param client vim.lsp.Client
---@param bufnr integer
function M.show_once_offered(client, bufnr)
  local group = vim.api.nvim_create_augroup('waypost.lenses.' .. bufnr, {})
  local function ask()
    local params = { textDocument = vim.lsp.util.make_text_document_params(bufnr) }
    client:request('textDocument/codeLens', params, function(_, lenses)
      if lenses and #lenses > 0 and vim.api.nvim_buf_is_valid(bufnr) then
        vim.api.nvim_clear_autocmds({ group = group })
        M.show(bufnr)
      end
    end, bufnr)
  end
  vim.api.nvim_create_autocmd('BufWritePost', { group = group, buffer = bufnr, callback = ask })
  ask()
end

return M
