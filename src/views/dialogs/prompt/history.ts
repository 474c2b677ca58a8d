import { textOf, typed } from '../../parts/typing';
import type { Ui } from '../../ui';
import { filling, type Page, showing, typedHere, update } from '../filling';

/** Goes to an older prompt for 1, and to a newer one for -1. Returns whether there was one. */
export function turnPage(ui: Ui, by: number): boolean {
  const filled = filling.of(ui);
  const { form, draft, page, extras } = filled;
  // Sending it uses up the comments, so no other prompt may take their place.
  if (!draft || form?.comments || page + by < 0) return false;
  const here = { ...filled.pages[page], text: typedHere(ui), isOwn: extras.isOwn };
  const sent = (): Page[] =>
    ui.lookups
      .sentIn(draft.workspace)
      .filter(({ text }) => text !== textOf(here.text))
      .map(({ text, isCommand }) => ({
        text: typed(text),
        isOwn: isCommand,
        isAsSent: true,
      }));
  const pages = filled.pages.length ? filled.pages.map((each, at) => (at === page ? here : each)) : [here, ...sent()];
  const next = pages[page + by];
  if (next) update(ui, { pages, page: page + by, ...showing(filled, next), row: 'closed' });
  return next !== undefined;
}

/** A long prompt that was just brought back is passed in one key, and not line by line. */
export function isBrowsing(ui: Ui): boolean {
  const { pages, page } = filling.of(ui);
  return pages[page]?.isAsSent === true && !typedHere(ui).after;
}
