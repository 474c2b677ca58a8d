import type { Conversation } from '../../domain/checkpoint';
import type { CommonCall, ModelMessage, TranscriptItem } from '../../domain/message';

/** How a harness stores a conversation. No harness knows another: a conversation moves as neutral entries. */
export interface TranscriptFormat {
  /**
   * What any run of lines holds, in order, be it one line or a whole cut. Thinking, the context that the harness adds
   * by itself, and lines that it does not know give nothing.
   */
  read(lines: readonly string[]): TranscriptItem[];
  /** The transcript's lines up to `place`. It refuses with `no_conversation` when the format is unknown. */
  cut(lines: string[], place: Conversation): string[];
  /**
   * The lines of a cut that `launch` can go on from. Each carries `timestamp` as its time.
   * As in any cut, `cwd` is where the conversation was held, and a branch is launched in another folder.
   * `agent` is the one that goes on.
   */
  write(
    messages: readonly ModelMessage[],
    session: { cwd: string; timestamp: string },
    agent?: { model?: string; args?: readonly string[] },
  ): string[];
  /** One of its own calls in the form that other harnesses understand. A patch can be several. */
  toCommon(tool: string, input: unknown): CommonCall | CommonCall[] | undefined;
  /** Its own call for the same. Where the run's model has no such tool, the call becomes text. */
  fromCommon(
    call: CommonCall,
    run: { model?: string; args?: readonly string[] },
  ): { tool: string; input: object } | undefined;
  /** How many tokens a model can take in, as far as its settings tell. Without `model`, its default one. */
  contextWindow(model: string | undefined): number;
  /** The longest side of an image that its models take, where none of them is Anthropic's. */
  mostPixels?: number;
  /** It keeps conversations in a database. A place's `file` then only names one, and `extendTranscript` writes our copy. */
  hasNoFile?: boolean;
}
