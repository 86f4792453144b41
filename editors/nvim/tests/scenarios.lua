-- Usage, in an empty project with `waypost` on PATH: nvim --clean --headless -l scenarios.lua NAME

local plugin = vim.fs.dirname(vim.fs.dirname(vim.fs.abspath(arg[0])))
local t = dofile(plugin .. '/tests/support.lua')

local function load_plugin()
  vim.opt.runtimepath:prepend(plugin)
  vim.cmd.runtime('plugin/waypost.lua')
  vim.lsp.enable('waypost')
end

local function script(body)
  return 'states:\n  START:\n    sh: |\n      ' .. body:gsub('\n', '\n      ')
end

local scenarios = {}

function scenarios.edit_and_run()
  load_plugin()
  local client = t.open(
    'flow.yaml',
    [[
states:
  START:
    sh: |
      printf 'warming '; echo up
      echo "<print>Hello, $RAYMOND_INPUT</print>"
      echo "café"; echo '<goto>CHO</goto>'
  CHOOSE:
    sh: echo '<ask next="DONE">Which colour?</ask>'
  DONE:
    sh: echo "<result>painted $RAYMOND_INPUT</result>"
]]
  )
  local window = vim.api.nvim_get_current_win()
  local diagnostic = t.await('a diagnostic', function()
    return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })[1]
  end)
  t.equal(diagnostic.code, 'missing-target')
  t.equal(vim.fn.getline(diagnostic.lnum + 1):sub(diagnostic.col + 1, diagnostic.end_col), 'CHO')

  t.move_to('</goto>')
  local position = vim.lsp.util.make_position_params(0, client.offset_encoding)
  local offered = client:request_sync('textDocument/completion', position, 60000, 0).result
  local item = vim.iter(offered.items or offered):find(function(candidate)
    return candidate.label == 'CHOOSE'
  end)
  vim.lsp.util.apply_text_edits({ item.textEdit }, vim.fn.bufnr(), client.offset_encoding)
  t.await('the diagnostics go', function()
    return #vim.diagnostic.get(0, { severity = { min = vim.diagnostic.severity.WARN } }) == 0
  end)

  t.move_to('CHOOSE</goto>')
  vim.lsp.buf.definition()
  t.await('the jump', function()
    return vim.api.nvim_get_current_line() == '  CHOOSE:'
  end)

  vim.cmd('WaypostRun dear reader')
  assert(t.read('flow.yaml'):find('<goto>CHOOSE</goto>', 1, true), 'the buffer was not saved')
  t.await_prompt().reply(nil)
  vim.cmd('WaypostAnswer')
  local box = t.await_prompt()
  t.equal(box.prompt, 'Which colour? ')
  box.reply('teal')
  t.await_output('✓ Completed\npainted teal')
  for _, text in ipairs({ '▶ START', '│ warming up', '  Hello, dear reader', '? Which colour?' }) do
    t.await_output(text)
  end
  t.equal(t.output():match('<.*'), nil)
  t.equal(vim.api.nvim_get_current_win(), window)
  t.equal(#vim.api.nvim_list_wins(), 2)
  t.equal(t.messages, {})
end

function scenarios.cancel_and_resume()
  load_plugin()
  t.open(
    'flow.yaml',
    [[
states:
  START:
    sh: echo once >>log; echo '<goto>WAIT</goto>'
  WAIT:
    sh: echo waiting; sleep 600; echo '<result>through</result>'
]]
  )
  vim.cmd('WaypostRun')
  t.await_output('│ waiting')
  vim.cmd('WaypostCancel')
  t.await_output('Cancelled')

  t.replace('sleep 600', 'exit 3')
  vim.cmd('WaypostResume')
  t.await_output('✗ Failed\nflow.yaml:4: ')

  t.replace('exit 3', 'true')
  vim.cmd('WaypostResume ' .. t.output():match('%(run (.-)%)'))
  t.await_output('✓ Completed\nthrough')
  t.equal(t.read('log'), 'once')
  t.equal(#vim.api.nvim_list_wins(), 2)
end

function scenarios.parallel_questions()
  load_plugin()
  t.open(
    'flow.yaml',
    [[
states:
  START:
    sh: echo '<fork next="ASK">ASK</fork>'
  ASK:
    sh: echo "<ask next='NOTE'>$RAYMOND_AGENT_ID</ask>"
  NOTE:
    sh: echo "$RAYMOND_INPUT" >"$RAYMOND_AGENT_ID.txt"; echo '<result></result>'
]]
  )
  vim.cmd('WaypostRun')
  t.await_prompt().reply(nil)
  -- Without its step, this answer would go to the dismissed question.
  local second = t.await_prompt()
  second.reply('second')
  local path = vim.trim(second.prompt) .. '.txt'
  t.await(path, function()
    return vim.fn.getfsize(path) > 0
  end)
  t.equal(t.read(path), 'second')
  vim.cmd('WaypostAnswer')
  t.await_prompt().reply('first')
  t.await_output('✓ Completed')
end

function scenarios.late_answer()
  load_plugin()
  t.open('flow.yaml', script([[echo '<ask next="START">Again?</ask>']]))
  vim.cmd('WaypostRun')
  local stale = t.await_prompt()
  vim.cmd('WaypostCancel')
  t.await_output('Cancelled')
  stale.reply('yes')
  t.await_message('that question is no longer open')
  vim.cmd('WaypostResume')
  t.equal(t.await_prompt().prompt, 'Again? ')
end

function scenarios.lens_saves_a_folder()
  load_plugin()
  t.open('notes.md', 'old')
  t.replace('old', 'new')
  t.write('flow/START.sh', "echo '<goto>END</goto>'")
  t.open('flow/END.sh', "echo '<result>old</result>'")
  t.replace('old', 'new')
  t.open('flow/START.sh', "echo '<goto>END</goto>'")
  t.await_lens()
  vim.lsp.codelens.run()
  t.await_output('✓ Completed\nnew')
  t.equal(t.read('notes.md'), 'old')
end

function scenarios.roast()
  load_plugin()
  t.open('flow.rb', 'execute do\ncmd(:hi) { ["echo", target!] }\nruby { puts cmd!(:ho).out }\nend')
  local diagnostic = t.await('a diagnostic', function()
    return vim.diagnostic.get(0)[1]
  end)
  t.equal(diagnostic.code, 'missing-target')
  t.await_lens()
  t.replace(':ho', ':hi')
  vim.cmd('WaypostRun dear reader')
  t.await_output('▶ hi')
  t.await_output('  dear reader\n✓ Completed')
end

function scenarios.bounded_output()
  load_plugin()
  t.open('flow.yaml', script("seq 20000\nprintf '%0100000d\\n' 0\necho '<result>end</result>'"))
  vim.cmd('WaypostRun')
  t.await_output('✓ Completed\nend')
  t.await_output('│ 20000\n')
  t.equal(#t.output_lines(), 5000)
  for _, line in ipairs(t.output_lines()) do
    assert(#line < 2100, 'a line was not cut')
  end
  t.equal(vim.fn.line('.', vim.fn.bufwinid('waypost://output')), 5000)
end

function scenarios.plain_errors()
  load_plugin()
  for _, case in ipairs({
    { 'WaypostRun', 'the server is not attached' },
    { 'WaypostCancel', 'no run is going on' },
    { 'WaypostResume', 'nothing has run' },
    { 'WaypostAnswer', 'no question is open' },
  }) do
    vim.cmd(case[1])
    t.await_message('waypost: ' .. case[2])
  end
  t.open('flow.yaml', script('true') .. '\n    prompt: both')
  vim.cmd('WaypostRun')
  t.await_message('waypost: cannot run: ')
  vim.cmd('WaypostResume nonesuch')
  t.await_message('waypost: no run has the id `nonesuch`')
  t.replace('both', 'either')
  vim.bo.readonly = true
  vim.cmd('WaypostRun')
  t.await_message('waypost: cannot save flow.yaml: E45')
  t.equal(#t.messages, 7)
end

function scenarios.missing_binary()
  vim.lsp.config('waypost', { cmd = { 'waypost-absent', 'lsp' } })
  load_plugin()
  for _, path in ipairs({ 'a.md', 'b.md', 'c.yaml' }) do
    vim.cmd.edit(path)
  end
  vim.cmd('WaypostCancel')
  t.await_message('no run is going on')
  t.equal(t.messages, {
    'waypost: cannot find `waypost-absent`; install it, or add its folder to PATH',
    'waypost: no run is going on',
  })
end

function scenarios.config_alone()
  t.write(vim.env.HOME .. '/lsp/waypost.lua', t.read(plugin .. '/lsp/waypost.lua'))
  vim.opt.runtimepath:prepend(vim.env.HOME)
  vim.lsp.enable('waypost')
  local shown = {}
  vim.lsp.handlers['window/showMessage'] = function(_, params)
    table.insert(shown, params.message)
  end

  local client = t.open('flow.yaml', script("echo '<result>plain</result>'") .. '\n    timeuot: 5')
  t.await('a diagnostic', function()
    return vim.iter(vim.diagnostic.get(0)):any(function(diagnostic)
      return diagnostic.code == 'unknown-field'
    end)
  end)
  client:exec_cmd({ command = 'waypost.run', arguments = { { uri = vim.uri_from_bufnr(0) } } })
  t.await('the result as a message', function()
    return table.concat(shown):find('completed: plain', 1, true)
  end)
  t.equal(vim.fn.exists(':WaypostRun'), 0)
end

assert(scenarios[arg[1]], 'there is no such scenario')()
io.write('passed\n')
