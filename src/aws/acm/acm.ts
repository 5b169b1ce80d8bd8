import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';

export const CERTIFICATE_ARN = /^arn:[\w-]+:acm:[\w-]+:\d{12}:certificate\/[\w-]+$/;

export interface Certificate {
  arn: string;
  domains: string[];
}

/** ACM's certificates, by ARN. They are records: a listener presents their names under the home's authority. */
export class Acm {
  private readonly certificates: Collection<Certificate>;

  constructor(store: Store) {
    this.certificates = store.collection('acm.certificates');
  }

  find(arn: string): Certificate | undefined {
    return this.certificates.get('', arn);
  }

  save(certificate: Certificate): void {
    this.certificates.put('', certificate.arn, certificate);
  }

  delete(arn: string): void {
    this.certificates.delete('', arn);
  }

  /** Says why an ARN of ACM's cannot be used from a region. IAM's server certificates are not looked up. */
  whyUnusable(region: string, arn: string): string | undefined {
    const home = /^arn:[\w-]+:acm:([\w-]*):/.exec(arn)?.[1];
    if (home === undefined) return undefined;
    if (home !== region) return `The certificate is in ${home}, and only one in ${region} can be used.`;
    if (this.find(arn)) return undefined;
    return 'There is no such certificate. Declare it in a template, or list its ARN under certificates in a --given file.';
  }
}
