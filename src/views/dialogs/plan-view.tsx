import { type ReactElement, useEffect } from 'react';
import { type PlanFile, planPaths } from '../../domain/plan';
import { withTilde } from '../../domain/text';
import { firstLines, type Line, listRow, span, type Tone, wrap } from '../parts/line';
import { pathLine } from '../parts/paths';
import { useWindow, windowAt } from '../parts/scroll';
import { describe } from '../requests';
import type { Place, ViewProps } from '../ui';
import { Modal, modalRoom } from './modal';
import { asking, wayForward } from './question';

const FILE_TONES: Record<PlanFile['action'], Tone> = {
  restore: 'accent',
  change: 'accent',
  add: 'good',
  delete: 'bad',
  conflict: 'bad',
  keep: 'faint',
};
const LEAST_FILE_ROWS = 3;

function fileLine({ action, note }: PlanFile, path: string, width: number): Line {
  const shown = pathLine(path, Math.max(4, width - 9 - (note ? 2 : 0)));
  const remark = note ? [span(` ! ${note}`, action === 'keep' ? 'faint' : 'warn')] : [];
  return [span(action.padEnd(9), FILE_TONES[action]), ...shown, ...remark];
}

export function PlanView({ ui, place, ...size }: ViewProps & { place: Place }): ReactElement {
  const { question, plan, loading, at } = asking.of(ui);
  const room = modalRoom(ui, place, size);
  const { width } = room;
  const files = plan?.files ?? [];
  const short = (text: string): string => withTilde(text, ui.settings.home);
  const title = short(plan?.title ?? describe(ui, question));
  const titleFits = span(title).width <= width;
  const above = [
    ...(titleFits ? [] : wrap(short(plan?.title ?? ''), width, 'strong')),
    ...(plan?.lines ?? ['Working out what this would do…']).flatMap((line) => wrap(short(line), width)),
  ];
  const lastWords = plan?.closing ? wrap(plan.closing, width, 'faint') : [];
  const below = plan?.blocked
    ? wrap(`${short(plan.blocked.message)} ${wayForward(question, plan.blocked, plan)}`, width, 'bad')
    : lastWords;

  const forText = room.height - Math.min(files.length, LEAST_FILE_ROWS);
  const bottom = firstLines(below, Math.max(forText - above.length, plan?.blocked ? Math.ceil(forText / 2) : 0));
  const forTop = Math.max(1, forText - bottom.length);
  const text = files.length ? undefined : windowAt(above, at, forTop, (line) => line);
  const unseen = text ? above.length - text.first - forTop : 0;
  const more: Line = [span(`↓ ${unseen + 1} more lines: j scrolls`, 'accent')];
  const top =
    text && unseen > 0 && forTop > 1
      ? text.lines.with(-1, more)
      : (text?.lines ?? firstLines(above, forText - bottom.length));
  const end = text && !loading ? Math.max(0, above.length - forTop) : undefined;
  useEffect(() => asking.set(ui, { end }), [ui, end]);
  const forFiles = room.height - top.length - bottom.length;
  const paths = plan ? planPaths(plan) : [];
  const isChosen = question.action === 'rollback' || files.length > forFiles;
  const { lines: rows, aside } = windowAt(files, useWindow(at, files.length, forFiles), forFiles, (file, index) =>
    listRow(fileLine(file, paths[index] ?? '', width - 2), width, isChosen && index === at, false),
  );
  const air: Line[] = rows.length && forFiles - rows.length >= 2 ? [[]] : [];
  return (
    <Modal
      room={room}
      title={titleFits ? title : describe(ui, question)}
      aside={loading ? [span('◌', 'accent')] : (text?.aside ?? aside)}
      lines={[...top, ...air, ...rows, ...(bottom.length ? air : []), ...bottom]}
    />
  );
}
