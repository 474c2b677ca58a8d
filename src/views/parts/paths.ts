import type { AgentView } from '../../domain/agent-view';
import { withTilde } from '../../domain/text';
import { clip, type Line, span, type Tone, widthOf } from './line';

/** Text with the agent's own folders left off the paths in it, and the user's home as ~. */
export function withShortPaths(text: string, { targets, dir }: AgentView, home: string): string {
  const relative = text.replaceAll(`${targets[0] ?? dir}/`, '');
  return withTilde(relative, home);
}

/** A path that is too long loses its beginning, so that the file's name stays. */
export function pathLine(path: string, width: number, tone: Tone = 'plain'): Line {
  const parts = path.split('/');
  for (let first = 0; first < parts.length; first++) {
    const line = [span([...(first ? ['…'] : []), ...parts.slice(first)].join('/'), tone)];
    if (widthOf(line) <= width) return line;
  }
  return clip([span(parts.at(-1) ?? '', tone)], width);
}

/** What a tool is about: a path keeps its end, and anything else its beginning. */
export function subjectLine(subject: string, width: number): Line {
  return /^[^\s:]*\/[^:]*$/.test(subject) && !/ -|[|&;]/.test(subject)
    ? pathLine(subject, width)
    : clip([span(subject)], width);
}
