import { contextText, isNearlyFull } from '../../domain/context-use';
import type { FeedAgent } from '../../domain/feed';
import { type Line, type Span, spaced, span, widthOf } from '../parts/line';

/** What an agent's harness tells of itself. Where it gives no figure, these are empty. */

export function modeSpan({ mode }: FeedAgent): Span {
  return span(mode ?? '', mode === 'plan' ? 'special' : 'faint');
}

/** Without its provider. */
export function modelSpan({ model }: FeedAgent): Span {
  return span(model?.split('/').at(-1) ?? '', 'faint');
}

export function contextSpan({ context }: FeedAgent, label = ''): Span {
  return span(context ? label + contextText(context) : '', isNearlyFull(context) ? 'warn' : 'faint');
}

/** For the bottom border of a pane about the agent. The model gives way first. */
export function readingsLine(agent: FeedAgent, width: number): Line {
  const [mode, model] = [modeSpan(agent), modelSpan(agent)];
  const [context, short] = [contextSpan(agent, 'context '), contextSpan(agent, 'ctx ')];
  const choices = [[mode, model, context], [mode, model, short], [mode, context], [mode, short], [short]];
  return choices.map((parts) => spaced(parts)).find((line) => widthOf(line) <= width) ?? [];
}
