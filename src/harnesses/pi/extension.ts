import { existsSync } from 'node:fs';
import type { RecorderState } from '../../recorder/state';
import type { Pi, PiContext } from './api';
import { addCommands } from './commands';
import { recordEvents } from './events';
import type { Link } from './link';
import { obeyActions } from './steering';

function footer(link: Link): (context: PiContext, state: RecorderState) => void {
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

export function extendPi(pi: Pi): void {
  const link: Link = {};
  recordEvents(pi, link);
  obeyActions(pi, link, footer(link));
  addCommands(pi, link);
}
