import type { Offer } from './offer';
import type { Mode } from './prompt';

/** What a prompt box asks of the machine. As with the feed, all that passes either way survives JSON. */

/** Whom a prompt is for: an agent, a branch of it in another harness, or an agent that is yet to be spawned. */
export interface Addressee {
  workspace: string;
  agent?: string;
  harness: string;
  /** For a spawn: its repo, as typed. */
  target?: string;
  headless?: boolean;
}

/** The files are listed once for each `visit`, which is one opening of a form. */
export type Lookup = Addressee &
  ({ find: 'offer' | 'branches' | 'hub' } | { find: 'paths'; query: string; visit: string });

export interface Found {
  offer?: Offer;
  /** The best first, as seen from where the agent works. A folder ends in a slash. */
  paths?: string[];
  /** What an agent can start from, each as it is typed. `hub` finds the open issues and pull requests. */
  starts?: { name: string; detail: string }[];
  problem?: string;
}

/** `issue 12` or `pr 34`. No branch has a space in its name. */
export function hubItemIn(text: string): { issue: string } | { pr: string } | undefined {
  const [, kind = '', number] = /^(issue|pr) +#?(\d+)$/i.exec(text.trim()) ?? [];
  if (!number) return undefined;
  return kind.toLowerCase() === 'pr' ? { pr: number } : { issue: number };
}

export interface SentPrompt {
  text: string;
  isCommand: boolean;
  /** It is deleted when this agent is purged. */
  agent?: string;
}

export interface Lookups {
  /** It may take seconds, and is never rejected. */
  find(lookup: Lookup): Promise<Found>;
  modesOf(harness: string): Mode[];
  /** The whole path of an image that a model can take. Throws a refusal for anything else. */
  imageAt(path: string, to: Addressee): string;
  /** Newest first. */
  sentIn(workspace: string): SentPrompt[];
  keepSent(workspace: string, prompt: SentPrompt): void;
}
