import { once } from 'node:events';
import { createServer } from 'node:http';
import { createGateway } from '../../src/api/gateway.ts';
import { createServices } from '../../src/aws/services.ts';
import { requestListener } from '../../src/lib/node-http.ts';
import { scratchContext } from './context.ts';

/**
 * Serves these APIs on loopback, over services that boot nothing. Call `dispose` when done.
 * `new SSMClient(gateway.settings())` calls as the account; pass `{region}` or `{credentials}` to change that.
 */
export async function startGateway(...apis) {
  const logged = [];
  const context = { ...scratchContext(), log: (message) => logged.push(message) };
  const services = createServices(context, { compute: undefined, imageOverrides: new Map() });
  const handler = createGateway(services, Object.fromEntries(apis.map((api) => [api.name, async () => api])));
  const server = createServer(requestListener(handler)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const endpoint = `http://127.0.0.1:${server.address().port}`;
  return {
    context,
    services,
    handler,
    endpoint,
    logged,
    settings: (overrides = {}) => ({
      endpoint,
      region: 'us-east-1',
      credentials: { ...context.rootKey },
      maxAttempts: 1,
      ...overrides,
    }),
    dispose: async () => {
      server.closeAllConnections();
      server.close();
      await context.dispose();
    },
  };
}
