import { type Action, defineApi, type SchemaApi } from '../../../api/service-api.ts';
import { balancerActions } from './balancers.ts';
import { classicActions } from './classic.ts';
import { classicInstanceActions } from './classic-instances.ts';
import { listenerActions } from './listeners.ts';
import { classicTagActions, tagActions } from './tags.ts';
import { targetGroupActions } from './target-groups.ts';

function apiOf(version: string, actions: Action[]): SchemaApi {
  const xmlNamespace = `http://elasticloadbalancing.amazonaws.com/doc/${version}/`;
  return defineApi({ name: 'elasticloadbalancing', protocol: 'query', version, xmlNamespace, actions });
}

const classic = apiOf('2012-06-01', [...classicActions, ...classicInstanceActions, ...classicTagActions]);
const current = apiOf('2015-12-01', [...balancerActions, ...listenerActions, ...targetGroupActions, ...tagActions]);

/** The AWS CLI's `elbv2` and `elb`, which share a host and a signing name. */
export const loadBalancingApi: SchemaApi = {
  ...current,
  earlier: classic,
  actionNames: [...new Set([...current.actionNames, ...classic.actionNames])],
};
