import { setImmediate as nextTick } from 'node:timers/promises';
import { logError } from '../data/os/debug-log';
import { AgentPaths } from '../data/store/paths';
import type { AgentRef } from '../domain/agent';
import { checkpointId } from '../domain/checkpoint';
import type { FeedData, Focus, TurnRef } from '../domain/feed';
import { messageOf } from '../domain/refusal';
import { CommitReader } from './commit-reader';
import { ShownReader } from './shown-reader';
import type { Source, SourceContext } from './source';

interface Followed {
  name: string;
  turns: ShownReader;
  reader: CommitReader;
  unwatch(): void;
  /** What the published log and patch answer. */
  asked: { log?: string; patch?: string; checkpoints?: string };
}

function noteOn(error: unknown): string {
  logError('reading commits', error);
  return messageOf(error);
}

/** Follows the one agent whose turns are on screen. */
export class TurnsSource implements Source {
  private readonly context: SourceContext;
  private wanted: Focus | null = null;
  private followed: Followed | undefined;
  private asking = false;
  private showsCheckpoints = false;

  constructor(context: SourceContext) {
    this.context = context;
  }

  focus(focus: Focus | null): void {
    this.wanted = focus;
    if (focus?.agent.name !== this.followed?.name) this.follow(focus?.agent);
    this.poll();
  }

  focusWords(turn: TurnRef): void {
    if (this.followed?.turns.readWords(turn)) this.context.publish({ words: this.followed.turns.words });
  }

  show(part: keyof FeedData | null): void {
    this.showsCheckpoints = part === 'checkpoints';
    this.poll();
  }

  poll(): void {
    if (!this.followed) return;
    const { turns } = this.followed;
    if (turns.refresh(this.wanted?.whole === 'now')) this.context.publish({ shown: turns.shown, words: turns.words });
    if (this.showsCheckpoints) this.readCheckpoints(this.followed);
    if (this.asking) return;
    this.asking = true;
    // The frame that shows the selection comes first.
    setImmediate(() => void this.ask());
  }

  close(): void {
    this.followed = undefined;
  }

  private readCheckpoints({ reader, asked }: Followed): void {
    const { stamp } = reader;
    if (asked.checkpoints === stamp) return;
    const checkpoints = reader
      .checkpoints()
      .flatMap(({ kind, turn, at, ...checkpoint }) =>
        checkpoint.commit && (kind === 'manual' || kind === 'safety' || kind === 'stop')
          ? { id: checkpointId(checkpoint), kind, turn, ts: at }
          : [],
      );
    asked.checkpoints = stamp;
    this.context.publish({ checkpoints: checkpoints.reverse() });
  }

  private follow(ref: AgentRef | undefined): void {
    this.followed?.unwatch();
    this.followed = undefined;
    if (ref) {
      const { workspace, name } = ref;
      const agent = new AgentPaths(workspace, name);
      const unwatch = this.context.watch(agent.audit, () => this.poll());
      this.followed = {
        name,
        turns: new ShownReader({ workspace, name }, agent),
        reader: new CommitReader(agent),
        unwatch,
        asked: {},
      };
    }
    this.context.publish({
      shown: this.followed?.turns.shown ?? null,
      words: {},
      log: null,
      patch: null,
      checkpoints: [],
    });
  }

  /** One git at a time, always for the newest focus, so a held key queues nothing. */
  private async ask(): Promise<void> {
    while (this.followed && this.wanted) {
      const { followed } = this;
      const answer = await this.nextAnswer(followed, this.wanted).catch((error) => logError('reading commits', error));
      if (!answer) break;
      if (followed === this.followed && Object.keys(answer).length) this.context.publish(answer);
    }
    this.asking = false;
  }

  private async nextAnswer(
    { reader, asked, turns }: Followed,
    { turn, commits, whole }: Focus,
  ): Promise<Partial<FeedData> | null> {
    if (whole && !turns.shown.isWhole) {
      await nextTick();
      return turns.readMore() ? { shown: turns.shown } : {};
    }
    const { stamp } = reader;
    if (turn !== null && asked.patch !== `${stamp} ${turn}`) {
      asked.patch = `${stamp} ${turn}`;
      return { patch: await reader.patch(turn).catch((error) => ({ turn, text: '', note: noteOn(error) })) };
    }
    if (commits && asked.log !== `${stamp} ${commits}`) {
      asked.log = `${stamp} ${commits}`;
      const log = reader.log(commits);
      return { log: await log.catch((error) => [{ graph: '', commit: '', refs: '', subject: noteOn(error) }]) };
    }
    return null;
  }
}
