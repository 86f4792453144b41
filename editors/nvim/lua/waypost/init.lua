-- What the user commands and the Run lens do.

local buffers = require('waypost.buffers')
local questions = require('waypost.questions')
local runs = require('waypost.runs')
local server = require('waypost.server')

local M = {}

---@param bufnr integer
---@param argument table The argument of `waypost.run`.
local function start(bufnr, argument)
  local client = server.attached_to(bufnr)
  if not client then
    server.complain(server.missing_binary() or server.NOT_ATTACHED)
  elseif buffers.save_workflow(vim.uri_to_fname(argument.uri)) then
    server.execute(client, 'waypost.run', argument)
  end
end

--- Saves and runs the workflow that the current buffer is part of.
---@param input? string
function M.run(input)
  local bufnr = vim.api.nvim_get_current_buf()
  start(bufnr, { uri = vim.uri_from_bufnr(bufnr), input = input })
end

---@param command lsp.Command
---@param bufnr integer
function M.run_lens(command, bufnr)
  start(bufnr, assert(command.arguments)[1] --[[@as table]])
end

--- Stops the latest run that is going on.
function M.cancel()
  local run = runs.latest(runs.is_live)
  local client = run and vim.lsp.get_client_by_id(run.client_id)
  if not (run and client) then
    return server.complain('no run is going on')
  end
  server.execute(client, 'waypost.cancel', { runId = run.id })
end

--- Saves the workflow of a stopped run, and goes on with it.
---@param id? string By default, the last run.
function M.resume(id)
  local run = runs.latest(function(candidate)
    return id == nil or candidate.id == id
  end)
  id = run and run.id or id
  if not id then
    return server.complain('nothing has run in this editor; give an id from `waypost runs`')
  end
  local client = run and vim.lsp.get_client_by_id(run.client_id)
    or server.attached_to(0)
    or vim.lsp.get_clients({ name = 'waypost' })[1]
  if not client then
    server.complain(server.missing_binary() or server.NOT_ATTACHED)
  elseif not run or buffers.save_workflow(run.workflow) then
    server.execute(client, 'waypost.resume', { runId = id })
  end
end

--- Puts the oldest open question again.
function M.answer()
  if not questions.ask_again() then
    server.complain('no question is open')
  end
end

return M
