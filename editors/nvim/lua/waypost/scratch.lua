-- The plugin's own buffers, which are only for reading.

local api = vim.api

local M = {}

--- Takes the place of a buffer with that name, which even `:bdelete` leaves behind.
---@param name string What follows `waypost://`.
---@param filetype string
---@return integer bufnr
function M.create(name, filetype)
  name = 'waypost://' .. name
  for _, old in ipairs(api.nvim_list_bufs()) do
    if api.nvim_buf_get_name(old) == name then
      api.nvim_buf_delete(old, { force = true })
    end
  end
  local bufnr = api.nvim_create_buf(false, true)
  api.nvim_buf_set_name(bufnr, name)
  vim.bo[bufnr].undolevels = -1
  vim.bo[bufnr].modifiable = false
  -- A model's reply must not set options.
  vim.bo[bufnr].modeline = false
  vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = bufnr, desc = 'Close this window' })
  vim.bo[bufnr].filetype = filetype
  return bufnr
end

--- Enters a new buffer in a new window. The buffer goes when the window does.
---@param name string
---@param filetype string
---@return integer bufnr
function M.open(name, filetype)
  local bufnr = M.create(name, filetype)
  vim.bo[bufnr].bufhidden = 'wipe'
  local side = api.nvim_win_get_width(0) >= 100 and 'right' or 'below'
  api.nvim_open_win(bufnr, true, { split = side, style = 'minimal' })
  vim.wo[0][0].linebreak = true
  return bufnr
end

---@param bufnr integer
---@param first integer From 0.
---@param last integer Exclusive.
---@param lines string[]
function M.set_lines(bufnr, first, last, lines)
  vim.bo[bufnr].modifiable = true
  api.nvim_buf_set_lines(bufnr, first, last, false, lines)
  vim.bo[bufnr].modifiable = false
end

return M
