export const PIPELINE_CONFIG = {};
