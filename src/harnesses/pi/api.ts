import * as v from 'valibot';
import { text } from '../../core/harness/parsing';
import { logError } from '../../data/os/debug-log';
import { lenient, TokensSchema } from '../../domain/events';

/** The part of pi's extension interface that we use. It is the same on both lines. */

/** A signal closes the dialog, as if the user had dismissed it. */
export interface DialogOptions {
  signal?: AbortSignal;
}

export interface PiModel {
  provider: string;
  id: string;
  name?: string;
  input: string[];
}

export interface PiImage {
  type: 'image';
  mimeType: string;
  data: string;
}

export interface PiContext {
  cwd: string;
  model?: PiModel;
  modelRegistry: { getAvailable(): PiModel[] };
  /** `tokens` is null just after a compaction. */
  getContextUsage(): { tokens: number | null; contextWindow: number } | undefined;
  compact(options: {
    customInstructions?: string;
    onComplete(result: unknown): void;
    onError(error: Error): void;
  }): void;
  hasUI: boolean;
  signal?: AbortSignal;
  isIdle(): boolean;
  abort(): void;
  ui: {
    notify(text: string, level: 'info' | 'warning' | 'error'): void;
    confirm(title: string, text: string, options?: DialogOptions): Promise<boolean>;
    select(title: string, labels: string[], options?: DialogOptions): Promise<string | undefined>;
    input(title: string, hint?: string, options?: DialogOptions): Promise<string | undefined>;
    setStatus(key: string, text: string | undefined): void;
    setWidget(key: string, lines: string[] | undefined): void;
  };
  sessionManager: {
    getSessionFile(): string | undefined;
    getLeafId(): string | null;
    branch(id: string): void;
    resetLeaf(): void;
    buildSessionContext(): { messages: unknown[] };
  };
}

export interface CommandContext extends PiContext {
  newSession(): Promise<{ cancelled: boolean }>;
  waitForIdle(): Promise<void>;
}

export interface Pi {
  on(event: string, handler: (event: unknown, context: PiContext) => unknown): void;
  registerCommand(
    name: string,
    command: { description: string; handler(args: string, context: CommandContext): Promise<void> },
  ): void;
  getCommands(): { name: string; description?: string }[];
  setModel(model: PiModel): Promise<boolean>;
  setThinkingLevel(level: string): void;
  sendUserMessage(
    content: string | ({ type: 'text'; text: string } | PiImage)[],
    options: { deliverAs: 'followUp' | 'steer'; expandPromptTemplates?: boolean },
  ): void;
  sendMessage(message: { customType: string; content: string; display: boolean }): void;
  appendEntry(customType: string, data: unknown): void;
}

const ContentSchema = v.fallback(
  v.pipe(
    v.array(v.object({ text })),
    v.transform((parts) => parts.flatMap((part) => part.text ?? []).join('\n')),
  ),
  '',
);

export const UsageSchema = v.object({ ...TokensSchema.entries, cost: v.optional(v.object({ total: v.number() })) });

const MessageSchema = v.object({
  role: text,
  content: ContentSchema,
  model: text,
  stopReason: text,
  errorMessage: text,
  usage: lenient(UsageSchema),
});

/** Every field that we read from any event. One that is missing or odd costs only itself. */
const EventSchema = v.object({
  text,
  title: text,
  kind: text,
  source: text,
  /** Only the new line has it, in `turn_end`. */
  messageEntryId: text,
  headers: v.fallback(v.record(v.string(), v.string()), {}),
  toolName: text,
  toolCallId: text,
  args: v.optional(v.unknown()),
  isError: v.fallback(v.boolean(), false),
  result: lenient(v.object({ content: ContentSchema })),
  message: lenient(MessageSchema),
  messages: v.fallback(v.array(v.unknown()), []),
  toolResults: v.fallback(v.array(v.unknown()), []),
});
export type PiEvent = v.InferOutput<typeof EventSchema>;

/** Registers a handler that can never throw into pi. */
export function listen(pi: Pi, name: string, handler: (event: PiEvent, context: PiContext) => unknown): void {
  pi.on(name, async (event, context) => {
    try {
      return await handler(v.parse(EventSchema, event), context);
    } catch (error) {
      logError(`handling pi's ${name}`, error);
      // After shutdown the old line's context throws on every use. What had to be recorded was recorded first.
      return undefined;
    }
  });
}
