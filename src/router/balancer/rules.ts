import type { IncomingMessage } from 'node:http';
import { addressMatcher } from '../../lib/addresses.ts';
import type { ConditionPlan, ListenerPlan, RedirectPlan, RulePlan } from '../../protocol/router/balancer-plan.ts';

/** The parts of a request's URL, as a redirect names them. */
type Parts = Record<'protocol' | 'host' | 'port' | 'path' | 'query', string>;

/** The action of the first rule that matches. */
export function actionFor(listener: ListenerPlan, request: IncomingMessage): RulePlan['action'] | undefined {
  const holds = (condition: ConditionPlan): boolean => matches(condition, request, partsOf(listener, request));
  return listener.rules.find(({ conditions }) => conditions.every(holds))?.action;
}

export function locationOf(redirect: RedirectPlan, listener: ListenerPlan, request: IncomingMessage): string {
  const parts = partsOf(listener, request);
  const fill = (text: string): string =>
    text.replace(/#\{(protocol|host|port|path|query)\}/g, (_, name: keyof Parts) => parts[name]);
  const query = fill(redirect.query);
  const origin = `${fill(redirect.protocol).toLowerCase()}://${fill(redirect.host)}:${fill(redirect.port)}`;
  const location = origin + fill(redirect.path) + (query && `?${query}`);
  return location.replace(/[^!-~]+/g, (text) => Buffer.from(text).toString('hex').replace(/../g, '%$&'));
}

function partsOf(listener: ListenerPlan, { headers, url = '/' }: IncomingMessage): Parts {
  // The port that the client asked for differs from the listener's when the host forwards it.
  const [host = '', port = `${listener.port}`] = String(headers[':authority'] ?? headers.host ?? '').split(':');
  const [path = '', ...query] = url.split('?');
  return { protocol: listener.secure ? 'https' : 'http', host, port, path: path.slice(1), query: query.join('?') };
}

function matches(condition: ConditionPlan, request: IncomingMessage, { host, path, query }: Parts): boolean {
  const anyMatch = (patterns: string[], text: string, flags = ''): boolean =>
    patterns.some((pattern) => new RegExp(pattern, flags).test(text));
  switch (condition.field) {
    case 'host':
      return anyMatch(condition.patterns, host, 'i');
    case 'path':
      return anyMatch(condition.patterns, `/${path}`);
    case 'method':
      return anyMatch(condition.patterns, request.method ?? '');
    case 'header':
      return request.rawHeaders.some(
        (value, index, raw) =>
          index % 2 === 1 &&
          raw[index - 1]?.toLowerCase() === condition.name &&
          anyMatch(condition.patterns, value, 'i'),
      );
    case 'query':
      return [...new URLSearchParams(query)].some(([key, value]) =>
        condition.pairs.some((pair) => anyMatch([pair.key], key, 'i') && anyMatch([pair.value], value, 'i')),
      );
    case 'source':
      return addressMatcher(condition.cidrs)(request.socket.remoteAddress ?? '');
  }
}
