import { answerWorkJob, type WorkJob } from '../dashboard/work-jobs';
import { logError } from '../data/os/debug-log';

// It ends when the dashboard lets go of it, after the job at hand, so no scratch folder is left behind.
process.on('message', (job: WorkJob) => {
  process.send?.(answerWorkJob(job), (error: Error | null) => error && logError('answering the dashboard', error));
});
