// The hook's bundle loads this file by its path, so that it needs nothing else of the harness.
export { CLAUDE_HOOKS as adapter } from './events';
