import rollingUpdate from '../../../examples/rolling-update.yaml';
import webServer from '../../../examples/web-server.yaml';

export const EXAMPLES = { 'web-server.yaml': webServer, 'rolling-update.yaml': rollingUpdate };
