import * as v from 'valibot';
import { parseJson } from '../../domain/events';
import { messageOf, Refusal } from '../../domain/refusal';
import { gh, type RepoPlace, requireGh } from './github';

/** The issues and pull requests that an agent can start from. */

const OTHERWISE = 'start from a branch with --from';
const MOST_LISTED = 100;

const ListedSchema = v.object({ number: v.number(), title: v.string() });
const text = v.nullish(v.string(), '');
const IssueSchema = v.object({
  ...ListedSchema.entries,
  body: text,
  url: text,
  state: v.optional(v.string(), 'OPEN'),
  author: v.nullish(v.object({ login: text })),
});
export type Issue = v.InferOutput<typeof IssueSchema>;

const ViewedRequestSchema = v.object({
  ...IssueSchema.entries,
  headRefName: v.string(),
  headRefOid: v.string(),
  baseRefName: v.string(),
  isCrossRepository: v.optional(v.boolean(), false),
  maintainerCanModify: v.optional(v.boolean(), true),
  headRepository: v.nullish(v.object({ name: text })),
  headRepositoryOwner: v.nullish(v.object({ login: text })),
});
export type ViewedRequest = v.InferOutput<typeof ViewedRequestSchema>;

async function ask<T>(
  place: RepoPlace,
  args: string[],
  fields: object,
  schema: v.GenericSchema<unknown, T>,
): Promise<T> {
  requireGh(OTHERWISE);
  const lines = await gh(place, [...args, '--json', Object.keys(fields).join()]);
  // Warnings may stand beside it.
  const answer = lines.map((line) => v.safeParse(schema, parseJson(line))).find(({ success }) => success);
  if (answer?.success) return answer.output;
  throw new Refusal(
    'gh_failed',
    `\`gh ${args.join(' ')}\` gave an answer that we cannot read.`,
    'Upgrade gh, then try again.',
  );
}

function refuseUnknown(error: unknown, kind: 'issue' | 'pr', number: number, { repo }: RepoPlace): never {
  if (!/Could not resolve to an? (issue|pull)|no pull requests? found/i.test(messageOf(error))) throw error;
  const message = `${repo ?? 'The repo'} has no ${kind === 'pr' ? 'pull request' : kind} #${number}.`;
  throw new Refusal(`unknown_${kind}`, message, `\`gh ${kind} list\` shows the open ones.`);
}

export function viewIssue(place: RepoPlace, number: number): Promise<Issue> {
  const asked = ask(place, ['issue', 'view', String(number)], IssueSchema.entries, IssueSchema);
  return asked.catch((error) => refuseUnknown(error, 'issue', number, place));
}

export function viewRequest(place: RepoPlace, number: number): Promise<ViewedRequest> {
  const asked = ask(place, ['pr', 'view', String(number)], ViewedRequestSchema.entries, ViewedRequestSchema);
  return asked.catch((error) => refuseUnknown(error, 'pr', number, place));
}

/** The newest that are open. */
export function listOpen(place: RepoPlace, kind: 'issue' | 'pr'): Promise<v.InferOutput<typeof ListedSchema>[]> {
  return ask(place, [kind, 'list', '--limit', String(MOST_LISTED)], ListedSchema.entries, v.array(ListedSchema));
}
