import { quote } from 'shell-quote';

/** A command of ours as a person would paste it, for a hint or for `next`. */
export function command(...argv: (string | number)[]): string {
  return `mission-control ${quote(argv.map(String))}`;
}
