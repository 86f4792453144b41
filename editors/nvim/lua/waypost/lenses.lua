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

return M
