import { queuedMessages } from '../core/agent/inbox';
import type { AgentPaths } from '../data/store/paths';
import type { ShownAgent } from '../domain/feed';
import type { Message } from '../domain/message';
import type { Turn } from '../domain/timeline';
import { TimelineReader } from './timeline-reader';

/** Follows one agent's turns, their words and its queue. */
export class ShownReader {
  shown: ShownAgent;
  private readonly agent: AgentPaths;
  private readonly turns: TimelineReader;

  constructor(agent: AgentPaths) {
    this.agent = agent;
    this.turns = new TimelineReader(agent.audit);
    this.shown = this.read();
  }

  /** Both return whether `shown` was replaced. */
  refresh(needsAll: boolean): boolean {
    return this.renewIf(needsAll ? this.turns.readAll() : this.turns.refresh());
  }

  readMore(): boolean {
    return this.renewIf(this.turns.readMore());
  }

  private renewIf(hasChanged: boolean): boolean {
    if (hasChanged) this.shown = this.read();
    return hasChanged;
  }

  private messagesOf(turn: Turn): readonly Message[] {
    return [
      ...(turn.prompt ? [{ role: 'user' as const, text: turn.prompt }] : []),
      ...(turn.reply ? [{ role: 'assistant' as const, text: turn.reply }] : []),
      ...turn.tools.map((use) => ({
        role: 'tool' as const,
        tool: use.tool,
        input: use.subject,
        text: use.message ?? '',
        error: use.state === 'failed',
      })),
    ];
  }

  private read(): ShownAgent {
    const { timeline, isWhole } = this.turns;
    return {
      agent: this.agent.name,
      timeline,
      isWhole,
      messagesOf: (turn) => this.messagesOf(turn),
      queue: queuedMessages(this.agent),
    };
  }
}
