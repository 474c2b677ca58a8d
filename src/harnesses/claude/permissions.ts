import { join } from 'node:path';
import type { Permissions } from '../../core/harness/harness';
import { readText } from '../../data/os/files';
import { readTimeline } from '../../data/store/audit-tail';
import { folders } from './folders';

const EDITING_ARGS = /acceptEdits|auto|bypassPermissions|allowed-?tools|skip-permissions|--settings/i;
const EDITING_SETTINGS = /"(acceptEdits|auto|bypassPermissions|Edit|Write|Bash|PermissionRequest)\b/;
const DENIAL = /permissions? to (write|edit|use (Write|Edit))/;

export const CLAUDE_PERMISSIONS: Permissions = {
  grant: ['--permission-mode', 'acceptEdits'],
  setting: '"permissions": {"defaultMode": "acceptEdits"} in its settings.json',
  seemsReadOnly: (args, project) =>
    !EDITING_ARGS.test(args) &&
    ![folders().settings, join(project, '.claude/settings.json')].some((file) =>
      EDITING_SETTINGS.test(readText(file) ?? ''),
    ),
  wasDenied: (agent, seemsReadOnly) =>
    seemsReadOnly ||
    readTimeline(agent.audit).turns.some(({ tools }) => tools.some(({ message }) => DENIAL.test(message ?? ''))),
};
