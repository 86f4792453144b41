-- The scenarios in which Neovim's own client shows or applies what the server sends.

local t = require('support')

local scenarios = {}

function scenarios.snippet()
  t.write('rig.yaml', 'name: a\nsteps:\n    - { name: a, command: ls }\n    - ')
  -- A script cannot stay in Insert mode while it waits, so it types into a second Neovim.
  local child = vim.fn.jobstart({ 'nvim', '--clean', '--headless', '--embed' }, { rpc = true })
  local function evaluate(code, ...)
    return vim.rpcrequest(child, 'nvim_exec_lua', code, { ... })
  end
  local function press(keys, outcome)
    vim.rpcrequest(child, 'nvim_input', keys)
    t.await(outcome, function()
      return evaluate('return ' .. outcome)
    end)
  end
  evaluate("vim.opt.runtimepath:prepend(...); vim.lsp.enable('waypost')", t.plugin)
  press(':edit rig.yaml<CR>', '#vim.lsp.get_clients({ bufnr = 0 }) == 1')
  evaluate("vim.o.completeopt = 'menuone,noinsert'; vim.lsp.completion.enable(true, 1, 0)")
  press('GA<C-x><C-o>', 'vim.fn.pumvisible() == 1')
  local rank = evaluate([[
    for rank, item in ipairs(vim.fn.complete_info().items) do
      if item.abbr == 'bash step' then
        return rank
      end
    end
  ]])
  press(('<Down>'):rep(rank - 1) .. '<C-y>', "vim.fn.line('$') > 4")
  t.equal(evaluate("return vim.fn.getline(4, '$')"), {
    '    - name: name',
    '      command: make test',
  })
  vim.fn.jobstop(child)
end

function scenarios.rename_in_a_folder()
  t.load_plugin()
  t.write('flow/END.sh', "echo '<result>done</result>'")
  t.open('flow/START.sh', "echo '<goto>END</goto>'")
  t.move_to('END')
  vim.lsp.buf.rename('FINISH')
  t.await_text('<goto>FINISH</goto>')
  t.await('the file move', function()
    return vim.deep_equal(vim.fn.readdir('flow'), { 'FINISH.sh', 'START.sh' })
  end)
  vim.cmd('WaypostRun')
  t.await_output('✓ Completed\ndone')
end

function scenarios.overlays()
  t.load_plugin()
  t.write('.raymond/config.toml', '[raymond]\nmodel = "haiku"')
  t.open(
    'flow.yaml',
    [[
states:
  START:
    prompt: Think, then say <goto>DONE</goto>
  DONE:
    sh: echo '<result>all over</result>'
]]
  )
  vim.lsp.inlay_hint.enable()
  t.await('a hint', function()
    return vim.inspect(vim.lsp.inlay_hint.get({ bufnr = 0 })):find('haiku')
  end)

  t.move_to('ONE<')
  local token = t.await('a token', function()
    return (vim.lsp.semantic_tokens.get_at_pos() or {})[1]
  end)
  t.equal(token.type, 'function')

  vim.lsp.buf.hover()
  local window = t.await('the hover', function()
    return vim.b.lsp_floating_preview
  end)
  vim.api.nvim_set_current_win(window)
  t.await_text('all over')
end

return scenarios
