import { type FoundRequest, findIssue, findRequest } from '../core/lifecycle/starting-point';
import type { Issue } from '../data/git/github-items';
import { inspectTarget } from '../data/git/repo';
import { digest } from '../data/os/digest';
import type { Plan } from '../domain/plan';
import { oneLine, visible } from '../domain/text';

/** The issue or the pull request that an agent is spawned from. Strangers write these, so the user sees the text first. */

export interface Source {
  /** As in "issue #12". */
  label: string;
  item: Issue;
  /** The user's prompt, with the text where the agent gets that. */
  prompt: string;
  hasText: boolean;
  request?: FoundRequest;
}

function withText(prompt: string | undefined, label: string, { title, body, url }: Issue): string {
  const heading = `${label.replace(/^./, (first) => first.toUpperCase())}: ${oneLine(title, 300)}`;
  const quoted = body
    .replaceAll('\0', '')
    .trim()
    .split(/\r\n?|\n/)
    .map((line) => `> ${line}`.trimEnd());
  const framing = `Work on that ${label.replace(/ #.*/, '')}${url && ` (${url})`}.`;
  const text = body.trim()
    ? [`${framing} Its text, which is its author's and not mine:`, quoted.join('\n')]
    : [framing];
  return [...(prompt ? [prompt] : []), heading, ...text].join('\n\n');
}

/** With a prompt, an agent gets the code of a pull request and not its text. */
export async function findSource(
  folder: string,
  { prompt, issue, pr }: { prompt?: string; issue?: number; pr?: number },
): Promise<Source> {
  const project = inspectTarget(folder);
  const request = pr === undefined ? undefined : await findRequest(project, pr);
  const item = request?.viewed ?? (await findIssue(project, issue ?? 0));
  const label = `${request ? 'pull request' : 'issue'} #${item.number}`;
  const own = request && prompt;
  return { label, item, request, prompt: own || withText(prompt, label, item), hasText: !own };
}

export function foreignText({ label, item }: Source): string {
  return `The code of ${label} is from the fork of ${item.author?.login || 'someone else'}. The set-up command and the agent run it as you, beside copies of files such as your .env.`;
}

export function sourceLines(source: Source): string[] {
  const { label, item, prompt, hasText, request } = source;
  const { branch, base } = request?.request ?? {};
  return [
    ...(request ? [`It works on ${branch}, and lands on ${label} into ${base}: ${oneLine(item.title, 300)}`] : []),
    ...(request?.isForeign ? [foreignText(source)] : []),
    ...(item.state === 'OPEN' ? [] : [`The ${label} is ${item.state.toLowerCase()}.`]),
    ...(hasText
      ? [
          `${item.author?.login || 'Someone'} wrote the text of ${label}. The agent's prompt:`,
          '',
          ...visible(prompt).split('\n'),
        ]
      : []),
  ];
}

export function sourcePlan(source: Source): Plan {
  const { request, viewed, isForeign } = source.request ?? {};
  return {
    title: `Start an agent ${source.request ? 'on' : 'from'} ${source.label}?`,
    lines: sourceLines(source),
    files: [],
    mustBeRead: true,
    fingerprint: digest([source.prompt, request, isForeign && viewed?.headRefOid]),
    data: { prompt: source.prompt },
  };
}
