import { applyEvent, newSummary, type Summary } from '../domain/summary';
import { eventFold, type Fold } from './audit-tail';

export const summaryFold: Fold<Summary> = eventFold(newSummary, applyEvent, (summary) => {
  summary.badLines++;
});
