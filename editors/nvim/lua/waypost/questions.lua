-- Puts the open questions of runs to the person, one at a time.

local runs = require('waypost.runs')
local server = require('waypost.server')

local M = {}

---@class waypost.Question
---@field run waypost.Run
---@field step integer
---@field prompt string
---@field was_put? boolean

---@type waypost.Question[] Oldest first.
local open = {}
local is_prompting = false

---@param is_kept fun(question: waypost.Question): boolean
local function keep(is_kept)
  open = vim.tbl_filter(is_kept, open)
end

local function forget_dead_runs()
  keep(function(question)
    return runs.is_live(question.run)
  end)
end

--- An input box has one line. The whole question is in the output window.
---@param prompt string
---@return string
local function label(prompt)
  local line = vim.trim(vim.trim(prompt):match('[^\n]*$'))
  local fits = line ~= '' and vim.fn.strdisplaywidth(line) <= vim.o.columns - 20
  return fits and line .. ' ' or 'Answer: '
end

local function put_next()
  forget_dead_runs()
  ---@type waypost.Question?
  local question = vim.iter(open):find(function(candidate)
    return not candidate.was_put
  end)
  if is_prompting or not question then
    return
  end
  -- Keys meant for a buffer or a command must not land in the answer.
  if vim.fn.mode() ~= 'n' then
    vim.api.nvim_create_autocmd('ModeChanged', {
      pattern = '*:n',
      once = true,
      callback = vim.schedule_wrap(put_next),
    })
    return
  end
  is_prompting, question.was_put = true, true
  vim.cmd.redraw()
  vim.ui.input({ prompt = label(question.prompt) }, function(input)
    is_prompting = false
    local client = vim.lsp.get_client_by_id(question.run.client_id)
    forget_dead_runs()
    if input and not vim.list_contains(open, question) then
      -- The server would take an answer for a stopped run as a wish to resume it.
      server.complain('that question is no longer open')
    elseif input and client then
      local argument = { runId = question.run.id, step = question.step, input = input }
      server.execute(client, 'waypost.answer', argument)
    end
    vim.schedule(put_next)
  end)
end

---@param question waypost.Question
function M.add(question)
  table.insert(open, question)
  vim.schedule(put_next)
end

---@param run waypost.Run
---@param step integer
function M.close(run, step)
  keep(function(question)
    return question.run ~= run or question.step ~= step
  end)
end

---@return boolean is_any_open
function M.ask_again()
  forget_dead_runs()
  if not open[1] then
    return false
  end
  -- An input box that was closed by force may never have called back.
  is_prompting, open[1].was_put = false, false
  vim.schedule(put_next)
  return true
end

return M
