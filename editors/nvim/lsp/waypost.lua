-- Needs nothing else of the plugin, so it can be copied alone into a config's `lsp/` folder.

---@type vim.lsp.Config
return {
  cmd = { 'waypost', 'lsp' },
  filetypes = { 'yaml', 'json', 'markdown', 'sh', 'ps1', 'dosbatch', 'ruby' },
  -- Runs start in this folder.
  root_markers = { '.git' },
}
