import * as v from 'valibot';
import { unknownFormat } from '../../core/runtime/conversation';
import type { Harness, Launch } from '../../core/runtime/harness';
import { bundlePath } from '../../data/store/paths';
import type { Conversation } from '../../domain/checkpoint';
import { parseJson } from '../../domain/events';
import { PI_INSTALLER } from './installer';

const HeaderSchema = v.object({ type: v.literal('session') });
export const EntrySchema = v.object({ id: v.string(), parentId: v.nullable(v.string()) });

/** A session is a tree of entries. The cut is its header and the path from the root to the marked leaf. */
function cut([header = '', ...lines]: string[], { mark }: Conversation): string[] {
  if (!mark) return [];
  if (!v.is(HeaderSchema, parseJson(header))) throw unknownFormat('pi');
  const path: string[] = [];
  let wanted: string | null = mark;
  for (const line of lines.toReversed()) {
    const entry = parseJson(line);
    if (!v.is(EntrySchema, entry) || entry.id !== wanted) continue;
    path.push(line);
    wanted = entry.parentId;
  }
  if (wanted !== null) throw unknownFormat('pi');
  return [header, ...path.reverse()];
}

export const pi: Harness = {
  name: 'pi',
  program: { name: 'pi', install: 'npm install -g @earendil-works/pi-coding-agent', least: '0.73.1' },
  installer: PI_INSTALLER,
  reportsCost: true,
  steersItself: true,
  launch({ spec, prompt, conversation }): Launch {
    // `--session` on a copy would work in the folder that its header names, so a cut is forked.
    const session = conversation ? [conversation.origin ? '--fork' : '--session', conversation.file] : [];
    const model = spec.model ? ['--model', spec.model] : [];
    const argv = ['pi', '-e', bundlePath('pi-extension.js'), ...session, ...model, ...spec.args];
    return { argv: spec.headless ? [...argv, '-p'] : argv, input: prompt };
  },
  cut,
};
