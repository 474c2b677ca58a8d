/** What a story's status says, in the words of the trackers that people use. */

const DONE =
  /^(1|x|true|yes|done|complete|completed|passe[ds]|passing|finished|closed|resolved|fixed|merged|shipped|released|implemented|verified|delivered)$/;
const LEFT_OUT =
  /^(cancell?ed|wont(fix|do)|notplanned|deferred|skip(ped)?|dropped|rejected|abandoned|obsolete|duplicate|invalid|archived|postponed|onhold|icebox|outofscope|superseded|removed|deleted|tombstone)$/;
const OPEN =
  /^(0|false|no|todo|open|opened|reopened|pending|new|ready|draft|backlog|planned|notstarted|notdone|unstarted|incomplete|started|inprogress|doing|wip|active|blocked|review|inreview|failed|failing|triage|approved)$/;

type Standing = 'done' | 'left out' | 'open' | 'unknown';

/** Signs and letter case do not count, so "✅ Done" and "Won't fix" are known. */
export function standingOf(status: string): Standing {
  const word = status
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
  if (!status.trim()) return 'open';
  if (!word && /[✅✔✓☑]/u.test(status)) return 'done';
  if (DONE.test(word)) return 'done';
  if (LEFT_OUT.test(word)) return 'left out';
  return OPEN.test(word) ? 'open' : 'unknown';
}
