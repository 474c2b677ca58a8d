import { quote } from 'shell-quote';
import * as v from 'valibot';
import { viewAgent } from '../core/fleet/agent-reader';
import { readState } from '../core/fleet/state';
import { specOf } from '../core/record/recording';
import { reopen } from '../core/runtime/resume';
import { readEnd } from '../data/os/files';
import { currentPane, focusPane, paneExists } from '../data/os/tmux';
import { findAgent } from '../data/store/workspace';
import { lastLines } from '../domain/text';
import { defineAction } from './action';
import { command, flag } from './inputs';

export const attach = defineAction({
  usage: 'attach <agent>',
  summary: "Go to an agent's tmux pane, or show the last output of one that has none",
  examples: ['attach auth'],
  options: { '--reopen': 'if it has exited, open it in a new pane on its conversation' },
  effect: 'reads',
  input: v.object({ agent: v.string(), reopen: flag }),
  apply({ agent: name, reopen: mayReopen }, { root, harnesses }) {
    const agent = findAgent(root, name);
    if (mayReopen && !viewAgent(agent).alive && !specOf(agent).headless) reopen(agent, harnesses);
    const { pane } = readState(agent).launch;
    const { alive } = viewAgent(agent);
    if (alive && paneExists(pane)) {
      focusPane(pane);
      const isHere = currentPane()?.socket === pane.socket;
      const enter = quote(['tmux', '-S', pane.socket, 'attach', '-t', pane.id]);
      const message = isHere
        ? `Went to ${name}. To come back, press tmux's prefix and then l.`
        : `${name} is in another tmux. Enter it with: ${enter}`;
      return { message, data: { agent: name, pane: pane.id, socket: pane.socket } };
    }
    const output = lastLines(readEnd(agent.file('output.log'), 65_536), 200);
    const state = alive ? 'runs headless' : `has exited; \`${command('send', name)} "…"\` starts it again`;
    const headline = `${name} has no pane: it ${state}.${output.length ? ' Its last output:' : ''}`;
    return { message: [headline, ...output].join('\n'), data: { agent: name, pane: null, output: output.join('\n') } };
  },
});
