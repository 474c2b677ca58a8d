// Stands in for pi at a fraction of its start-up time: it loads the real extension, and does what a script says.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');

const USUAL = {
  tests: (id) => ({
    sh: `mkdir -p test; echo 'grep -qx ok src/${id} || { echo "FAIL ${id}"; exit 1; }' > test/${id}.sh`,
  }),
  implement: (id) => ({ sh: `mkdir -p src; echo ok > src/${id}` }),
  review: () => ({ say: '1. Yes. 2. Yes. 3. Yes.' }),
  judge: () => ({ say: '{"verdict": "pass", "reason": "It does what the story asks."}' }),
};

async function main([, , scriptFile, , extension]) {
  const prompt = fs.readFileSync(0, 'utf8');
  const script = JSON.parse(fs.readFileSync(scriptFile, 'utf8'));
  // As in g1-A-implement-2, or g1-plan.
  const [, id, stage, attempt] = process.env.PI_AGENT_NAME.split('-');
  const own =
    script[process.env.PI_AGENT_NAME.replace(/^g1-|(?<=-v\d)-\d+$/g, '')] ??
    script[`${id}-${stage}-${attempt}`] ??
    script[`${id}-${stage}`] ??
    script[id];
  if (script.waitMs) await new Promise((resolve) => setTimeout(resolve, script.waitMs));
  const { sh, say = 'Done.', error, echo } = { ...USUAL[stage]?.(id), ...own };
  const handlers = [];
  const loaded = require(extension);
  (loaded.default ?? loaded)({
    on: (name, handler) => handlers.push([name, handler]),
    registerCommand() {},
    sendMessage() {},
  });
  const sessionManager = { getSessionFile: () => undefined, getLeafId: () => null };
  const context = { cwd: process.cwd(), hasUI: false, isIdle: () => false, sessionManager, ui: {} };
  const emit = async (event, fields = {}) => {
    for (const [name, handler] of handlers) if (name === event) await handler(fields, context);
  };
  await emit('session_start');
  await emit('input', { text: prompt });
  await emit('turn_start');
  await emit('context');
  const printed = sh ? spawnSync('sh', ['-c', sh], { encoding: 'utf8' }).stdout : '';
  const text = echo ? printed : say;
  const usage = { input: 10, output: 10, cost: { total: own?.cost ?? 0.01 } };
  const ending = error && { stopReason: 'error', errorMessage: error };
  await emit('turn_end', { message: { content: [{ text }], usage, ...ending } });
  await emit('agent_end');
  await emit('session_shutdown');
  console.log(text);
}

main(process.argv);
