-- The scratch window that shows runs.

local format = require('waypost.format')
local scratch = require('waypost.scratch')

local api = vim.api

local M = {}

local HEIGHT = 14
local MAX_LINES = 5000

local namespace = api.nvim_create_namespace('waypost.output')
local bufnr = -1
local is_blank = true

---@return integer bufnr
local function buffer()
  if not api.nvim_buf_is_loaded(bufnr) then
    bufnr, is_blank = scratch.create('output', 'waypost-output'), true
  end
  return bufnr
end

--- Opens the window if need be, without entering it, and scrolls to the end.
function M.open()
  local window = vim.fn.bufwinid(buffer())
  if window == -1 then
    local height = math.min(HEIGHT, math.floor(vim.o.lines / 2))
    local config = { split = 'below', win = -1, height = height, style = 'minimal' }
    -- There may be no room, or the command-line window may be open. The text is kept anyway.
    local is_open, opened = pcall(api.nvim_open_win, bufnr, false, config)
    if not is_open then
      return
    end
    window = opened
    vim.wo[window][0].winfixheight = true
    vim.wo[window][0].linebreak = true
  end
  api.nvim_win_set_cursor(window, { api.nvim_buf_line_count(bufnr), 0 })
end

--- Windows whose cursor is on the last line follow the text; the others are being read.
---@param lines string[]
---@param highlight? string
---@param prefix? string
function M.append(lines, highlight, prefix)
  if #lines == 0 then
    return
  end
  lines = vim.tbl_map(function(line)
    return (prefix or '') .. format.printable(line)
  end, vim.list_slice(lines, math.max(1, #lines - MAX_LINES + 1)))
  local count = api.nvim_buf_line_count(buffer())
  local followers = vim.tbl_filter(function(window)
    return api.nvim_win_get_cursor(window)[1] == count
  end, vim.fn.win_findbuf(bufnr))

  local first = is_blank and 0 or count
  count, is_blank = first + #lines, false
  scratch.set_lines(bufnr, first, -1, lines)
  if highlight then
    local range = { end_row = count - 1, end_col = #lines[#lines], hl_group = highlight }
    range.invalidate, range.undo_restore = true, false
    api.nvim_buf_set_extmark(bufnr, namespace, first, 0, range)
  end
  if count > MAX_LINES then
    scratch.set_lines(bufnr, 0, count - MAX_LINES, {})
  end

  for _, window in ipairs(followers) do
    api.nvim_win_set_cursor(window, { math.min(count, MAX_LINES), 0 })
  end
end

--- Leaves a gap after what is already there.
function M.separate()
  if api.nvim_buf_is_loaded(bufnr) and not is_blank then
    M.append({ '' })
  end
end

return M
