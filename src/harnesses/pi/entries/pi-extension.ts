import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { realPath } from '../../../data/os/files';
import { bundlePath } from '../../../data/store/paths';
import type { AgentState } from '../../../domain/agent-state';
import type { Pi, PiContext } from '../api';
import { relayDialogs } from '../asking';
import { addBuiltIns } from '../built-ins';
import { watchHeadlessCommand } from '../command-failures';
import { addCommands } from '../commands';
import { recordEvents } from '../events';
import { finishPrompt, keepModel } from '../handing';
import type { Link } from '../link';
import { publishOffer } from '../readings';
import { obeyActions } from '../steering';

function footer(link: Link): (context: PiContext, state: AgentState) => void {
  let shown = '';
  return (context, { head, stats }) => {
    const { agent } = link;
    if (!agent || !context.hasUI) return;
    const parts = [
      agent.name,
      head === null ? 'start' : `turn ${head}`,
      existsSync(agent.file('killswitch')) && 'recording off',
      stats.commitErrors > 0 && `${stats.commitErrors} checkpoints failed`,
    ];
    const text = parts.filter(Boolean).join(' · ');
    if (text !== shown) context.ui.setStatus('shadow-git', text);
    shown = text;
  };
}

/** The extension that `setup` added stands back for one that is given on the command line. */
function isDisplaced(): boolean {
  const isOurs = (path: string): boolean =>
    basename(path) === 'pi-extension.js' && existsSync(join(dirname(path), 'supervisor.js'));
  const given = process.argv.find((word, at) => /^(-e|--extension)$/.test(process.argv[at - 1] ?? '') && isOurs(word));
  return given !== undefined && realPath(given) !== realPath(bundlePath('pi-extension.js'));
}

function extendPi(pi: Pi): void {
  if (isDisplaced()) return;
  const link: Link = {};
  recordEvents(pi, link);
  obeyActions(pi, link, footer(link));
  relayDialogs(pi, link);
  addCommands(pi, link);
  addBuiltIns(pi, (error) => finishPrompt(link, error));
  watchHeadlessCommand(pi, link, (error) => finishPrompt(link, error));
  keepModel(pi, link);
  publishOffer(pi, link);
}

// pi's loader does not find the `default` of a bundled module.
export = extendPi;
