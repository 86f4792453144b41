-- Saves a workflow's buffers, since a run reads the files on disk.

local format = require('waypost.format')
local server = require('waypost.server')

local M = {}

local STATE_EXTENSIONS = { 'md', 'sh', 'ps1', 'bat' }

--- Whether the file's name is one that a folder workflow reads.
---@param path string
---@return boolean
local function is_folder_member(path)
  local name = vim.fs.basename(path):lower()
  return name == 'workflow.yaml'
    or name ~= 'readme.md' and vim.list_contains(STATE_EXTENSIONS, name:match('%.(%w+)$'))
end

--- Leaves every other buffer as it is.
---@param path string A workflow, or one of its files.
---@return boolean is_saved
function M.save_workflow(path)
  path = vim.fs.normalize(path, { expand_env = false })
  local folder = vim.fn.isdirectory(path) == 1 and path
    or is_folder_member(path) and vim.fs.dirname(path)
  for _, buffer in ipairs(vim.fn.getbufinfo({ bufmodified = 1 })) do
    local name = vim.fs.normalize(buffer.name, { expand_env = false })
    if name == path or vim.fs.dirname(name) == folder and is_folder_member(name) then
      local failure = vim.api.nvim_buf_call(buffer.bufnr, function()
        local is_written, reason = pcall(vim.api.nvim_command, 'silent update')
        return not is_written and reason
      end)
      if failure then
        local reason = failure:match('E%d+: .*') or failure
        server.complain(('cannot save %s: %s'):format(format.path(name), reason))
        return false
      end
    end
  end
  return true
end

return M
