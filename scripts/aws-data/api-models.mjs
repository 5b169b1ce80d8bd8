// Reads the limits in botocore's models of AWS's APIs.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

/** The services that we serve, and that refuse what breaks their model in AWS's standard words. */
const VALIDATING = ['autoscaling', 'cloudformation', 'elb', 'elbv2', 'iam', 'secretsmanager', 'ssm', 'sts'];

const plain = (name) => name.toLowerCase().replace(/[^a-z\d]/g, '');

export class ApiModels {
  #models = new Map();
  #members = new Map();

  constructor(folder) {
    for (const name of readdirSync(folder).filter((entry) => !entry.includes('.'))) {
      const file = join(folder, name, readdirSync(join(folder, name)).sort().at(-1) ?? '', 'service-2.json');
      if (existsSync(file)) this.#models.set(name, readJson(file));
    }
  }

  shape(service, name) {
    return this.#models.get(service).shapes[name];
  }

  /** Lists the shapes of the members that have a property's name, in the APIs that a type's namespace may stand for. */
  shapesOf(namespace, property, depth) {
    if (!this.#members.has(namespace)) this.#members.set(namespace, this.#membersOf(namespace));
    return (this.#members.get(namespace).get(plain(property)) ?? []).flatMap(({ shapes, name }) => {
      let shape = shapes[name];
      for (let level = 0; level < depth; level++) shape = shapes[(shape?.member ?? shape?.value)?.shape];
      return shape ?? [];
    });
  }

  #membersOf(namespace) {
    const members = new Map();
    const wanted = plain(namespace === 'CertificateManager' ? 'acm' : namespace);
    for (const [folder, { metadata, shapes }] of this.#models) {
      const names = [folder, metadata.serviceId, metadata.endpointPrefix, metadata.signingName ?? ''];
      if (!names.some((name) => plain(name) === wanted)) continue;
      for (const [member, { shape }] of Object.values(shapes).flatMap((each) => Object.entries(each.members ?? {}))) {
        members.set(plain(member), [...(members.get(plain(member)) ?? []), { shapes, name: shape }]);
      }
    }
    return members;
  }

  /** Returns the limits on what requests hold, by signing name and API version, structure and member. */
  inputLimits() {
    return Object.fromEntries(
      VALIDATING.map((service) => {
        const { metadata, operations, shapes } = this.#models.get(service);
        const structures = {};
        const limitsOf = (name) => {
          const { type, min, max, enum: oneOf, sensitive: secret, member, members } = shapes[name];
          if (members && !structures[name]) {
            structures[name] = {};
            for (const [key, { shape }] of Object.entries(members)) structures[name][key] = limitsOf(shape);
          }
          const least = min === 0 && ['string', 'list'].includes(type) ? undefined : min;
          const limits = { min: least, max, oneOf, items: member && limitsOf(member.shape) };
          return Object.values(limits).some((limit) => limit !== undefined) ? { ...limits, secret } : undefined;
        };
        for (const { input } of Object.values(operations)) if (input) limitsOf(input.shape);
        const limited = Object.entries(structures).filter(([, members]) => Object.values(members).some(Boolean));
        return [`${metadata.endpointPrefix}-${metadata.apiVersion}`, Object.fromEntries(limited)];
      }),
    );
  }
}
