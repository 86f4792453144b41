-- What the scenarios share. Each runs in a Neovim of its own, in a scratch project.

local M = {}

---@type string[] What `vim.notify` was given.
M.messages = {}

---@type { prompt: string, reply: fun(input: string?) }[] The input boxes that were opened.
M.prompts = {}

vim.notify = function(message)
  table.insert(M.messages, message)
end

vim.ui.input = function(options, reply)
  table.insert(M.prompts, { prompt = options.prompt, reply = reply })
end

function M.output_lines()
  local bufnr = vim.fn.bufnr('waypost://output')
  return bufnr == -1 and {} or vim.api.nvim_buf_get_lines(bufnr, 0, -1, true)
end

function M.output()
  return table.concat(M.output_lines(), '\n')
end

function M.equal(actual, expected)
  local message = ('expected %s, got %s'):format(vim.inspect(expected), vim.inspect(actual))
  assert(vim.deep_equal(actual, expected), message)
end

--- Gives the first true value of `probe`. The limit only keeps a broken test from hanging.
function M.await(what, probe)
  local found
  vim.wait(60000, function()
    found = probe()
    return found and true or false
  end, 10)
  local report = 'never saw %s\noutput:\n%s\nmessages: %s'
  return found or error(report:format(what, M.output(), vim.inspect(M.messages)), 2)
end

function M.await_output(text)
  M.await(text, function()
    return M.output():find(text, 1, true)
  end)
end

function M.await_message(text)
  M.await(text, function()
    return table.concat(M.messages, '\n'):find(text, 1, true)
  end)
end

function M.await_lens()
  M.await('the lens', function()
    return vim.lsp.codelens.get(vim.fn.has('nvim-0.12') == 1 and { bufnr = 0 } or 0)[1]
  end)
end

function M.await_prompt()
  return M.await('an input box', function()
    return table.remove(M.prompts, 1)
  end)
end

function M.write(path, text)
  vim.fn.mkdir(vim.fs.dirname(path), 'p')
  vim.fn.writefile(vim.split(text, '\n', { trimempty = true }), path)
end

function M.read(path)
  return table.concat(vim.fn.readfile(path), '\n')
end

--- Writes a file and edits it. Gives the client, once that has attached.
function M.open(path, text)
  M.write(path, text)
  vim.cmd.edit(path)
  return M.await('the server attach', function()
    return vim.lsp.get_clients({ name = 'waypost', bufnr = 0 })[1]
  end)
end

--- Puts the cursor at the start of `text`.
function M.move_to(text)
  assert(vim.fn.search('\\V' .. text, 'cw') > 0, 'the buffer lacks ' .. text)
end

function M.replace(old, new)
  M.move_to(old)
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  vim.api.nvim_buf_set_text(0, row - 1, column, row - 1, column + #old, { new })
end

return M
