import { bareName } from '../../lib/dns-zones.ts';
import type { GivenRequest } from '../../protocol/control/given.ts';
import { eachGiven, type PreparedGivens } from '../common/given.ts';
import type { Services } from '../services.ts';
import { CERTIFICATE_ARN } from './acm.ts';

/** Prepares the given certificates. ACM has no API here by which to remove one, so the file's domains replace earlier ones. */
export function prepareGivens({ given }: GivenRequest, { acm }: Services): PreparedGivens {
  return {
    make: () =>
      eachGiven(given.certificates, ({ name, domains }) => {
        if (!CERTIFICATE_ARN.test(name)) throw new Error('Write its ARN: arn:aws:acm:REGION:ACCOUNT:certificate/ID.');
        const wrong = domains.find((domain) => !/^(\*\.)?([\w-]+\.)*[\w-]+\.?$/.test(domain));
        if (wrong !== undefined) throw new Error(`${wrong} is not a domain name.`);
      }),
    commit() {
      for (const { name, domains } of given.certificates) acm.save({ arn: name, domains: domains.map(bareName) });
    },
  };
}
