-- Neovim's own client against the real server. The test that runs this checks the store afterwards.
local function await(what, condition)
  assert(vim.wait(90000, condition, 20), "timed out waiting for " .. what)
end

vim.lsp.config("engmem", { cmd = { arg[1], "lsp" }, root_markers = { ".git" } })
vim.lsp.enable("engmem")
vim.cmd("filetype on | edit pool.py")
local code = vim.api.nvim_get_current_buf()
await("the server", function()
  return #vim.lsp.get_clients({ bufnr = code }) > 0
end)

vim.api.nvim_win_set_cursor(0, { 3, 0 })
local position = vim.lsp.util.make_position_params(0, "utf-16")
local _, hover = next(vim.lsp.buf_request_sync(code, "textDocument/hover", position, 90000))
assert(hover.result.contents.value:find("as the proxy allows"), vim.inspect(hover))

vim.api.nvim_buf_set_text(code, 2, 13, 2, 17, { "512" })
await("the diagnostic", function()
  return #vim.diagnostic.get(code) == 1
end)
local diagnostic = vim.diagnostic.get(code)[1]
assert(vim.bo.modified and diagnostic.lnum == 2 and diagnostic.message:find("outdated"), vim.inspect(diagnostic))

vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.title:find("Correct") ~= nil
  end,
})
await("the file to write in", function()
  return vim.api.nvim_get_current_buf() ~= code
end)
assert(vim.fn.getline(1):find("is 512"), "the correction is filled in")
vim.cmd("1s/allows/asks/ | write")
await("the diagnostic to go", function()
  return #vim.diagnostic.get(code) == 0
end)
vim.cmd("wall")

vim.cmd("edit AGENTS.md")
local document = vim.api.nvim_get_current_buf()
local function await_claims(count)
  await(count .. " outdated claims", function()
    return #vim.diagnostic.get(document) == count
  end)
end
await_claims(3)

-- The fix is for the text as it is typed, before the next check too.
vim.api.nvim_buf_set_lines(document, 0, 0, false, { "# Größe 🦀", "" })
vim.api.nvim_win_set_cursor(0, { 3, 0 })
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.title:find("4096 → 512") ~= nil
  end,
})
await_claims(2)
vim.lsp.buf.code_action({ apply = true, context = { only = { "source.fixAll" }, diagnostics = {} } })
await_claims(0)
vim.cmd("write")
