import { lenient } from '../../common/resources/notices.ts';
import type { Tagged } from '../../common/resources/tags.ts';
import { deleteListener, type ListenerRequest, putListener, putRule, type RuleRequest } from '../listeners.ts';
import type { Listener, Rule } from '../model.ts';
import { balancingHandler } from './lifecycle.ts';
import { noteActions, noteCertificate } from './notices.ts';

export const listener = balancingHandler<
  ListenerRequest & Tagged & { MutualAuthentication?: { Mode?: string } },
  Listener
>({
  table: (region) => region.listeners,
  put: (region, { properties }, id) => putListener(region, properties, id),

  describe(_region, { id, certificateArn, actions }, resource) {
    if (resource.properties.Protocol?.includes('QUIC')) {
      const message = "QUIC is carried as UDP: a flow keeps its target by its addresses, and not by the server's id.";
      resource.notice({ kind: 'note', message, path: ['Properties', 'Protocol'] });
    }
    if (certificateArn) noteCertificate(resource, 'Certificates');
    if ((resource.properties.MutualAuthentication?.Mode ?? 'off') !== 'off') {
      lenient(resource, 'mutual-tls', 'MutualAuthentication', 'Clients are not asked for a certificate.');
    }
    noteActions(resource, 'DefaultActions', actions);
    return { ListenerArn: id };
  },

  remove: deleteListener,
});

export const listenerRule = balancingHandler<RuleRequest & Tagged & { Transforms?: unknown[] }, Rule>({
  table: (region) => region.rules,
  put: (region, { properties }, id) => putRule(region, properties, id),

  describe(_region, { id, actions }, resource) {
    if (resource.properties.Transforms?.length)
      lenient(resource, 'rule-transforms', 'Transforms', 'Requests are not rewritten.');
    noteActions(resource, 'Actions', actions);
    return { RuleArn: id, IsDefault: false };
  },

  remove: (region, id) => region.rules.delete(id),
});
