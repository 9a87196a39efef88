// How each client is run without a terminal against a stand-in model, and what it calls its tools.
// `files` go into its scratch home. `edit` changes one piece of text in a file.

export const clients = {
  claude: {
    args: (prompt) => [
      ...["-p", prompt, "--allowedTools", "Read,Edit,Bash,mcp__engmem"],
      ...["--settings", '{"enableAllProjectMcpServers":true}'],
    ],
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "none",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    }),
    read: (file_path) => ({ name: "Read", input: { file_path } }),
    edit: (file_path, old_string, new_string) => ({
      name: "Edit",
      input: { file_path, old_string, new_string },
    }),
    shell: (command) => ({ name: "Bash", input: { command } }),
    tool: (name, input) => ({ name: `mcp__engmem__${name}`, input }),
  },

  codex: {
    args: (prompt) => [
      ...["exec", "--trust", "--dangerously-bypass-hook-trust"],
      ...["--sandbox", "danger-full-access", prompt],
    ],
    files: (url) => ({
      ".codex/config.toml": `model = "gpt-5.5"
model_provider = "stand-in"
analytics.enabled = false
check_for_update_on_startup = false
features.plugins = false
model_providers.stand-in = { name = "stand-in", base_url = "${url}/v1" }
`,
    }),
    read: (path) => clients.codex.shell(`sed -n 1,80p ${path}`),
    edit: (path, old, replacement) => ({
      name: "apply_patch",
      input: `*** Begin Patch\n*** Update File: ${path}\n@@\n-${old}\n+${replacement}\n*** End Patch\n`,
    }),
    shell: (cmd) => ({ name: "exec_command", input: { cmd, login: false } }),
    tool: (name, input) => ({ namespace: "mcp__engmem", name, input }),
  },

  copilot: {
    args: (prompt) => ["-p", prompt],
    env: (url) => ({
      COPILOT_OFFLINE: "true",
      COPILOT_ALLOW_ALL: "true",
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_MODEL: "stand-in",
    }),
    read: (path) => ({ name: "view", input: { path } }),
    edit: (path, old_str, new_str) => ({ name: "edit", input: { path, old_str, new_str } }),
    shell: (command) => ({ name: "bash", input: { command, description: "Run it" } }),
    tool: (name, input) => ({ name: `engmem-${name}`, input }),
  },

  gemini: {
    args: (prompt) => ["--yolo", "--model", "gemini-2.5-pro", "-p", prompt],
    env: (url) => ({
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_API_KEY: "none",
      GEMINI_CLI_TRUST_WORKSPACE: "true",
    }),
    files: () => ({
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false },
      }),
    }),
    read: (file_path) => ({ name: "read_file", input: { file_path } }),
    edit: (file_path, old_string, new_string) => ({
      name: "replace",
      input: { file_path, old_string, new_string, instruction: "Change it" },
    }),
    shell: (command) => ({ name: "run_shell_command", input: { command } }),
    tool: (name, input) => ({ name: `mcp_engmem_${name}`, input }),
  },

  opencode: {
    args: (prompt) => ["run", prompt],
    env: (url) => ({
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      npm_config_offline: "true",
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        model: "stand-in/model",
        provider: {
          "stand-in": {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1` },
            models: { model: {} },
          },
        },
      }),
    }),
    read: (filePath) => ({ name: "read", input: { filePath } }),
    edit: (filePath, oldString, newString) => ({
      name: "edit",
      input: { filePath, oldString, newString },
    }),
    shell: (command) => ({ name: "bash", input: { command, description: "Run it" } }),
    tool: (name, input) => ({ name: `engmem_${name}`, input }),
  },
};
