// How long a huge conversation, reply and diff take to open and to scroll in real tmux, each against a small one.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { lengthenConversation } from './long-conversation.mjs';
import { CLI, median, report, scratch } from './measure.mjs';
import { openPane } from './pane.mjs';

const ROUNDS = 5;
const { base, root, run, cli } = scratch();
const project = join(base, 'project');
const paragraph = (at) =>
  `Part ${at} is **done**, as \`src/part-${at}.js\` shows.\n\n\`\`\`js\nif (done) report(${at});\n\`\`\`\n\n`;
const reply = (count) => `${Array.from({ length: count }, (_, at) => paragraph(at)).join('')}The-last-word.`;

/** For each agent: how many turns it has, how many paragraphs its last reply, and how many files it changed. */
const AGENTS = {
  small: { turns: 100, paragraphs: 1, files: 1 },
  turns: { turns: 10_000, paragraphs: 1, files: 1 },
  page: { turns: 5, paragraphs: 200, files: 1 },
  reply: { turns: 5, paragraphs: 11_500, files: 1 },
  files: { turns: 5, paragraphs: 1, files: 500 },
};

function makeAgent(name, { turns, paragraphs, files }) {
  const { cwd } = JSON.parse(cli(['spawn', name, 'Take notes', '--harness', 'demo', '--target', project, '--json']));
  cli(['wait', name]);
  const code = Array.from({ length: 100 }, (_, at) => `export const value${at} = compute('first-line', ${at});\n`).join(
    '',
  );
  for (let at = 0; at < files; at++) writeFileSync(join(cwd, `0-part-${at}.ts`), `${code}// ${at}\n`);
  lengthenConversation(root, name, { turns, lastReply: reply(paragraphs) });
}

/** Each round has a new dashboard that rests on an agent with no turns, so nothing of the measured one is read yet. */
async function measure({ send, time, usage }, name, key, text, step) {
  await time('1 Agents', () => send(`respawn-pane -k '${process.execPath}' '${CLI}' -w '${root}'`));
  await delay(1000);
  const open = await time(text, () => send(`send-keys / ${name} Enter ${key}`));
  await delay(2000);
  const steps = [];
  for (let count = 0; count < 20; count++) {
    steps.push(await time('┃', () => send(`send-keys ${step}`)));
    await delay(40);
  }
  return { open, step: median(steps), megabytes: usage().megabytes };
}

async function compare(pane, what, [small, large], ...keys) {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++)
    rounds.push([await measure(pane, small, ...keys), await measure(pane, large, ...keys)]);
  const of = (side, figure) => median(rounds.map((pair) => pair[side][figure]));
  report(`${what}, to open`, of(1, 'open'), of(0, 'open'), 2);
  report(`${what}, a key`, of(1, 'step'), of(0, 'step'));
  console.log(`${what}, memory: ${of(1, 'megabytes')} MB (must stay under 250 MB)`);
}

mkdirSync(project);
const git = (...args) =>
  run(['git', '-C', project, '-c', 'user.name=a', '-c', 'user.email=a@example.invalid', ...args]);
git('init', '-q');
git('commit', '-q', '--allow-empty', '-m', 'First');
cli(['record', '0-empty'], { input: '{"event":"agent_end"}\n' });
for (const [name, size] of Object.entries(AGENTS)) makeAgent(name, size);
const pane = openPane(base);
try {
  await compare(pane, '10,000 turns against 100', ['small', 'turns'], 'Enter', 'The-last-word', 'k');
  await compare(pane, 'a reply of 1 MB against 17 kB', ['page', 'reply'], 'Enter', 'The-last-word', 'k');
  await compare(pane, 'a diff of 500 files against 1', ['page', 'files'], 'd', 'first-line', 'j');
} finally {
  pane.tmux('kill-server');
  await delay(1000);
}
