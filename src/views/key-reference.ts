import { CONFIRM } from './dialogs/confirm';
import { FORM } from './dialogs/form';
import { PAGER } from './dialogs/pager';
import { EVERYWHERE } from './global-keys';
import { keyName, type Place } from './keys';
import { SCREENS } from './screens';

function section({ title, bindings }: Place): string {
  const rows = bindings.map(({ keys, help }) => `| ${keys.map((key) => `\`${keyName(key)}\``).join(' ')} | ${help} |`);
  return [`### ${title}`, '', '| Key | Does |', '|---|---|', ...rows].join('\n');
}

/** Every key as Markdown tables, for docs/commands.md. */
export function keyReference(): string {
  const dialogs = [CONFIRM, FORM, PAGER].map(({ place }) => place);
  return [EVERYWHERE, ...SCREENS.flatMap(({ places }) => places), ...dialogs].map(section).join('\n\n');
}
