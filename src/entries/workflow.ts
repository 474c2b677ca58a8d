export { storyRun } from '../features/stories/temporal/workflow';
