import fc from 'fast-check';
import type { Json } from '../../lib/json.ts';
import { type Diagnostic, TemplateError } from '../../template/diagnostic.ts';
import { type Use, usesOf } from '../../template/functions/uses.ts';
import type { AccountLookups, ParameterDeclaration, Template } from '../../template/model.ts';
import { checkConstraints } from '../../template/parameter-constraints.ts';
import { parameterKind } from '../../template/parameter-types.ts';
import { checkRules } from '../../template/rules.ts';
import { objectOf, own, textOf, walk } from '../../template/values.ts';
import { type Guess, type Guesser, PASSWORDS, type Slot } from './guesses.ts';
import { placeOf, valueAt } from './places.ts';
import { NAME } from './prerequisites.ts';
import type { Names } from './reading.ts';

/** What an author writes where the user's own id goes: `vpc-xxxxxxxx`. A well-formed id is made, and so stays. */
const PLACEHOLDER_ID = /^(vpc|subnet|sg|rtb|ami)-(?!([\da-f]{8}|[\da-f]{17})(,|$))[\w.]*(,|$)|^<.*>$/;
/** The places and parameter types that take only one form, and what a value for them must hold. */
const FORMS: [place: RegExp, form: RegExp][] = [
  [/^(VpcId|AWS::EC2::VPC::Id)$/, /vpc-/],
  [/^(SubnetIds?|Subnets|VPCZoneIdentifier|AWS::EC2::Subnet::Id)$/, /subnet-/],
  [/^(SecurityGroupIds|GroupSet|AWS::EC2::SecurityGroup::Id)$/, /sg-/],
  [/^CidrIp$/, /\d\.\d+\/\d/],
];
/** RDS takes none shorter. */
const SHORTEST_PASSWORD = 8;
const MOST_RULE_TRIES = 20;
const NO_LOOKUPS: AccountLookups = {
  ssmParameter: () => undefined,
  exists: () => true,
  describe: () => undefined,
  all: () => [],
};
const SAMPLES = 50;
const LONGEST_SAMPLE = 100_000;
const PATTERN_MILLISECONDS = 2000;

/** The parameters of one template, as things that need values. */
export class ParameterSlots {
  private readonly uses = new Map<string, Use[]>();
  /** The parameters that a condition compares with the empty text, which therefore means "none". */
  private readonly optional = new Set<string>();
  private readonly deadline = performance.now() + PATTERN_MILLISECONDS;

  constructor(
    private readonly template: Template,
    private readonly accountId: string,
  ) {
    const { document } = template;
    for (const section of ['Resources', 'Outputs', 'Conditions']) {
      for (const use of usesOf(document[section], [section])) {
        if (use.kind !== 'ref') continue;
        if (!this.uses.get(use.name)?.push(use)) this.uses.set(use.name, [use]);
      }
    }
    walk(document.Conditions ?? {}, [], (value) => {
      const sides = objectOf(value)['Fn::Equals'];
      if (!Array.isArray(sides) || !sides.includes('')) return;
      for (const { name } of usesOf(sides, [])) this.optional.add(name);
    });
  }

  slot(name: string, { type }: ParameterDeclaration): Slot {
    const { item, list } = parameterKind(type);
    const places = (this.uses.get(name) ?? []).map((use) => placeOf(this.template.document, use));
    const isSplit = places.some(({ items }) => items !== undefined);
    return { name, type: item.includes('::') ? item : undefined, places, list: list || isSplit };
  }

  /** If nothing fits, the deployment says what is wrong with the first. */
  choose(name: string, declared: ParameterDeclaration, guesser: Guesser, mayBeEmpty = true): Guess {
    const slot = this.slot(name, declared);
    const {
      allowedValues = [],
      minLength = 0,
      maxLength = Infinity,
      minValue = -Infinity,
      maxValue = Infinity,
    } = declared;
    const fits = ({ value }: Guess): boolean => this.fits(name, declared, value);
    if (mayBeEmpty && this.optional.has(name) && !slot.type && fits({ value: '' })) return { value: '' };

    const guesses = guesser.guess(slot);
    const number = Math.min(Math.max(Number(guesses[0]?.value) || 1, minValue), maxValue);
    const word = `${NAME}${name.toLowerCase()}`.slice(0, Math.min(16, maxLength));
    const texts = [...(declared.noEcho ? PASSWORDS : []), word].map((text) =>
      text.padEnd(Math.min(minLength, 4096), 'x'),
    );
    const items = slot.list ? Math.max(1, ...slot.places.map((place) => Math.min(place.items ?? 1, 16))) : 1;
    const plain = [...allowedValues, ...(declared.type.includes('Number') ? [] : texts), String(number)].map(
      (value) => ({ value: Array(items).fill(value).join() }),
    );
    return (
      [...guesses, ...plain].find(fits) ??
      guesser.ofEveryKind(slot).find(fits) ??
      samplesOf(declared.allowedPattern).find(fits) ??
      plain[0]!
    );
  }

  /** Whether a default is one that the template's user is meant to replace, because no deployment could use it. */
  isPlaceholder(name: string, declared: ParameterDeclaration, value: string, isActive: (use: Use) => boolean): boolean {
    const uses = this.uses.get(name) ?? [];
    const places = uses.filter(isActive).map((use) => ({ ...placeOf(this.template.document, use), use }));
    const { type } = this.slot(name, declared);
    if (value === '' && (type || !this.fits(name, declared, value))) return true;
    if (type && /x{5}/i.test(value)) return true;
    const hints = places.flatMap(({ whole, hint, use }) => (whole && !this.isPassedOn(use) ? hint : []));
    if (value !== '' && !value.includes('resolve:') && !declared.type.startsWith('AWS::SSM::')) {
      const isAt = (place: RegExp): boolean => [type ?? '', ...hints].some((hint) => place.test(hint));
      if (FORMS.some(([place, form]) => isAt(place) && !form.test(value))) return true;
      const owner = /^arn:[\w-]+:iam::(\d+):/.exec(value)?.[1] ?? this.accountId;
      if (owner !== this.accountId && isAt(/Profile\.Arn$|^(IamInstanceProfile|Role)$/)) return true;
    }
    if (PLACEHOLDER_ID.test(value)) return type !== undefined || places.some(({ hint }) => NEVER_EMPTY.test(hint));
    if (places.some(({ hint }) => hint === 'MasterUserPassword')) return value.length < SHORTEST_PASSWORD;
    if (value !== '' || this.optional.has(name)) return false;
    return places.some(({ whole, hint, use }) => whole && NEVER_EMPTY.test(hint) && !this.isPassedOn(use));
  }

  /**
   * Finds other values for the `open` parameters, where the template's Rules refuse the present ones, as they do until
   * a licence is accepted. It changes one at a time, and keeps each change that leaves fewer refusals.
   */
  satisfyRules(
    present: Record<string, string>,
    open: [string, ParameterDeclaration][],
    names: Names,
    guesser: Guesser,
  ): Map<string, Guess> {
    const { template } = this;
    const changes = new Map<string, Guess>();
    const refusals = (trial: Map<string, Guess>): Diagnostic[] => {
      const values = [...template.parameters].map(([name, declared]) => {
        const value = trial.get(name)?.value ?? own(present, name) ?? declared.default ?? '';
        return [name, { value, noEcho: false }] as const;
      });
      try {
        checkRules(template, Object.fromEntries(values), { ...names, stackId: '', notificationArns: [] }, NO_LOOKUPS);
        return [];
      } catch (error) {
        if (!(error instanceof TemplateError)) throw error;
        // What the account has cannot be judged before it is made.
        return error.diagnostics.filter(
          ({ path }) => !/Fn::(ValueOf|RefAll)/.test(JSON.stringify(valueAt(template.document, path) ?? '')),
        );
      }
    };
    // Only the Rules of a template without macros have been checked, and so can be evaluated.
    if (template.transforms.length > 0) return changes;
    for (let refused = refusals(changes), tries = 0; refused.length > 0 && tries < MOST_RULE_TRIES; tries++) {
      const read = new Set(
        refused.flatMap(({ path }) => usesOf(valueAt(template.document, path), []).map(({ name }) => name)),
      );
      const trials = open
        .filter(([name, { type }]) => read.has(name) && !changes.has(name) && !type.startsWith('AWS::SSM::'))
        .flatMap(([name, declared]) => {
          const listed = declared.allowedValues?.slice(0, MOST_RULE_TRIES).map((value) => ({ value }));
          const others = listed ?? [this.choose(name, declared, guesser, false), { value: '' }];
          return others.filter(({ value }) => this.fits(name, declared, value)).map((guess) => [name, guess] as const);
        });
      const better = trials.find((trial) => refusals(new Map([...changes, trial])).length < refused.length);
      if (!better) break;
      refused = refusals(changes.set(...better));
    }
    return changes;
  }

  /** A nested stack or a provider may take the empty text for "none". */
  private isPassedOn({ path }: Use): boolean {
    const type: Json | undefined = valueAt(this.template.document, [...path.slice(0, 2), 'Type']);
    return /^(Custom|AWS::CloudFormation)::/.test(textOf(type) ?? '');
  }

  private fits(name: string, declared: ParameterDeclaration, value: string): boolean {
    try {
      checkConstraints(name, declared, value, this.deadline);
      return true;
    } catch (error) {
      if (error instanceof TemplateError) return false;
      throw error;
    }
  }
}

/** The properties that name something, or hold an address or a secret. */
const NEVER_EMPTY =
  /(Ids?|Arns?|ARNs?|Subnets|SecurityGroups|Groups|GroupSet|Roles?|VPCZoneIdentifier|Cidr(Ip|Block)|Bucket|Password|Username|Endpoint|HostedZoneName)$/;

/** The library cannot look ahead, so such parts are left out, and the caller tests each sample. */
function samplesOf(pattern = '.*'): Guess[] {
  const repeats = Array.from(pattern.matchAll(/\{(\d+)/g), ([, count]) => Number(count) || 1);
  if (repeats.reduce((product, count) => product * count, 1) > LONGEST_SAMPLE) return [];
  try {
    const plain = new RegExp(`^(?:${pattern.replace(/\(\?<?[=!](?:\\.|[^()\\])*\)/g, '')})$`);
    const samples = fc.sample(fc.stringMatching(plain), { seed: 1, numRuns: SAMPLES });
    return samples.filter((value) => /^[ -~]+$/.test(value)).map((value) => ({ value }));
  } catch {
    // Nor can it generate from every other pattern.
    return [];
  }
}
