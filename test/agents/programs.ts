import { chmodSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { startModel } from '../support/model';
import { makeWorld, write } from '../support/world';
import { chooseProvider } from './providers';

export const PROGRAMS = join(import.meta.dirname, 'programs');
export const NODE_24 = join(PROGRAMS, '.tools/bin/node');
const MODULES = join(PROGRAMS, 'node_modules');
/** The system's tmux is the one on the PATH. `TEST_TMUX` names another in the place of the newest. */
export const TMUXES = {
  oldest: join(PROGRAMS, '.tools/tmux-oldest/bin/tmux'),
  system: undefined,
  newest: process.env.TEST_TMUX ?? join(PROGRAMS, '.tools/tmux-newest/bin/tmux'),
};
export const API_KEY = 'sk-ant-made-up-for-the-tests-0000000000';

const PI = {
  new: `"${NODE_24}" "${MODULES}/@earendil-works/pi-coding-agent/dist/bundle/cli.js"`,
  old: `"${process.execPath}" "${MODULES}/@mariozechner/pi-coding-agent/dist/cli.js"`,
};

/** The arguments with which each harness runs the scripted commands without asking. */
export const UNATTENDED = {
  pi: [],
  claude: ['--permission-mode', 'acceptEdits', '--allowedTools', 'Bash'],
  codex: ['-s', 'workspace-write'],
  opencode: [],
};

/** With these arguments, Codex runs a model that it does not know. That gets plain function tools in place of `exec`. */
export const PLAIN_CODEX = ['-m', 's1'];

/** OpenCode would otherwise fetch models, plugins and updates. */
export const QUIET_OPENCODE = {
  npm_config_offline: 'true',
  OPENCODE_DISABLE_AUTOUPDATE: '1',
  OPENCODE_DISABLE_MODELS_FETCH: '1',
  // Half of its start would go into the list of models that it ships.
  OPENCODE_MODELS_PATH: join(PROGRAMS, 'no-models.json'),
  OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
  OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
};

/** OpenCode tells of a reply's tokens only once its tools have ended, so those of a turn that is cut short are lost. */
function tokensNeverTold(events: { event: string; tokens?: object }[]) {
  const letters = { turn_start: 'S', tool_call: 'c', turn_end: 'e', usage: 'e' };
  return (
    1100 *
    (events
      .map(({ event }) => letters[event] ?? '')
      .join('')
      .match(/Sc+(?=S|$)/g)?.length ?? 0)
  );
}

/**
 * A world whose harnesses are the copies that the tests install, talking to a scripted model.
 * With `comparesTokens`, the tokens recorded by the test's end must equal those that the model served.
 * With a `provider`, pi and OpenCode use that one of their own, with its default model.
 */
export async function makeAgentWorld({
  pi = 'new',
  stepsFor = undefined,
  comparesTokens = false,
  provider = undefined,
} = {}) {
  const model = await startModel(stepsFor);
  // The old line of pi reports a compaction's tokens nowhere.
  const paidTokens = () =>
    model.served
      .filter(({ kind }) => kind !== 'compaction' || pi !== 'old')
      .reduce((total, { tokens }) => total + tokens, 0);
  let recorded = 0;
  // Registered first, so it runs after the world was cleaned up.
  onTestFinished(() => {
    expect(model.refused, 'requests that a real API would refuse').toEqual([]);
    if (comparesTokens)
      expect(recorded, `tokens recorded for ${model.served.map(({ kind }) => kind)}`).toBe(paidTokens());
  });
  const world = makeWorld();
  world.onCleanup(async () => {
    if (comparesTokens) {
      await world.stopAgents();
      const { tokens, agents = [] } = JSON.parse((await world.run(['status', '--json'])).stdout);
      const untold = agents
        .filter(({ harness }) => harness === 'opencode')
        .map(({ name }) => tokensNeverTold(world.events(name)));
      recorded = untold.reduce((sum, count) => sum + count, tokens ?? 0);
    }
    model.close();
  });
  const bin = join(world.base, 'bin');
  const commands = {
    pi: PI[pi],
    claude: `"${MODULES}/.bin/claude"`,
    codex: `"${MODULES}/.bin/codex"`,
    opencode: `"${MODULES}/.bin/opencode"`,
  };
  for (const [name, command] of Object.entries(commands)) {
    write(bin, { [name]: `#!/bin/sh\nexec ${command} "$@"\n` });
    chmodSync(join(bin, name), 0o755);
  }
  Object.assign(world.env, {
    PATH: [bin, dirname(process.execPath), '/usr/local/bin', '/usr/bin', '/bin'].join(':'),
    PI_OFFLINE: '1',
    CLAUDE_CONFIG_DIR: join(world.home, '.claude'),
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: API_KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_TELEMETRY: '1',
    DISABLE_AUTOUPDATER: '1',
    DISABLE_ERROR_REPORTING: '1',
    CODEX_HOME: join(world.home, '.codex'),
    SCRIPTED_KEY: 'made-up',
    ...QUIET_OPENCODE,
  });
  const scripted = {
    baseUrl: `${model.url}/v1`,
    api: 'openai-completions',
    apiKey: 'made-up',
    models: [{ id: 's1', input: ['text', 'image'], cost: { input: 3, output: 15, cacheRead: 0, cacheWrite: 0 } }],
  };
  // Where `world.repo()` puts a repo by default. In any other, a harness in a pane asks whether to trust it.
  const project = join(world.base, 'project');
  write(world.home, {
    // pi finds Claude Code's key and offers Anthropic's models, which must lead to the scripted one too.
    '.pi/agent/models.json': JSON.stringify({ providers: { scripted, anthropic: { baseUrl: model.url } } }),
    '.pi/agent/settings.json': JSON.stringify({
      defaultProvider: 'scripted',
      defaultModel: 's1',
      quietStartup: true,
      compaction: { keepRecentTokens: 1 },
    }),
    '.claude/.claude.json': JSON.stringify({
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [API_KEY.slice(-20)], rejected: [] },
      projects: { [world.base]: { hasTrustDialogAccepted: true }, [project]: { hasTrustDialogAccepted: true } },
    }),
    '.config/opencode/opencode.json': JSON.stringify({
      $schema: 'https://opencode.ai/config.json',
      model: 'scripted/s1',
      // With no provider of its own to fall back on, it asks nobody but the scripted model.
      enabled_providers: ['scripted'],
      compaction: { tail_turns: 0 },
      provider: {
        scripted: {
          npm: '@ai-sdk/openai-compatible',
          options: { baseURL: `${model.url}/v1`, apiKey: '{env:SCRIPTED_KEY}' },
          models: {
            s1: {
              cost: { input: 3, output: 15 },
              limit: { context: 200_000, output: 8000 },
              modalities: { input: ['text', 'image'], output: ['text'] },
            },
          },
        },
      },
    }),
    // It takes these for its package of plugin helpers, and does not try to install that at each start.
    '.config/opencode/node_modules/.keep': '',
    '.config/opencode/package-lock.json': JSON.stringify({
      packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } },
    }),
    '.codex/config.toml': `model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "${model.url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

[projects."${project}"]
trust_level = "trusted"
`,
  });
  if (provider) chooseProvider(world, model.url, provider);
  return { ...world, model, paidTokens };
}
