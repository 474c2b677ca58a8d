// biome-ignore lint/suspicious/noControlCharactersInRegex: a style is the one escape sequence that may pass
const CONTROLS = /(\u001b\[[\d;]*m|\n)|\p{Cc}/gu;

/** Views hand Ink only printable text, so no parser is needed to keep all but styles and line breaks out. */
export default function sanitizeAnsi(text: string): string {
  return text.replace(CONTROLS, '$1');
}
