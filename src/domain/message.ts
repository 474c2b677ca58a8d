/** One part of a conversation, in the same form for every harness. */
export interface Message {
  role: 'user' | 'assistant' | 'tool';
  /** A tool's text is its output. */
  text: string;
  tool?: string;
  input?: unknown;
  error?: boolean;
}
