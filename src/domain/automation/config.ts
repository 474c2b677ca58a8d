export const AUTOMATION_CONFIG = {};
