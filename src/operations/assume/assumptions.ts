import { readFileSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { parseS3Url } from '../../aws/s3/urls.ts';
import { machinesOf } from '../../check/machines.ts';
import { ChildAllowance } from '../../check/nested.ts';
import { agentParameters } from '../../check/rules/cloudwatch-agent.ts';
import { providerFaults } from '../../check/rules/providers.ts';
import { Stack } from '../../check/stack.ts';
import type { JsonObject } from '../../lib/json.ts';
import { STACK_TYPE } from '../../lib/statuses.ts';
import type { Given } from '../../protocol/control/given.ts';
import { isCustomType } from '../../template/checks/resources.ts';
import type { Use } from '../../template/functions/uses.ts';
import { QUOTAS } from '../../template/limits.ts';
import { type ParameterDeclaration, type Template, UNKNOWN } from '../../template/model.ts';
import { parameterKind, splitList } from '../../template/parameter-types.ts';
import { parseTemplate } from '../../template/parse.ts';
import { objectOf, own, pointer, textOf } from '../../template/values.ts';
import type { Account } from './account.ts';
import { type Guess, Guesser, type Slot } from './guesses.ts';
import { blockFor, objectionTo, supplyNamed, textsOf } from './named.ts';
import { ParameterSlots } from './parameters.ts';
import { placeOf, valueAt } from './places.ts';
import { ANY_SECRET, NAME, Prerequisites } from './prerequisites.ts';
import { attempt, type Names, Reading } from './reading.ts';
import { withoutMacros } from './without-macros.ts';

export interface Subject {
  file: string;
  texts: Record<string, string>;
  /** Finds the file that `template` expects under an S3 key. It is absent if the templates are not on this disk. */
  uploadedAs?: (key: string, template: string) => string | undefined;
  stackName: string;
  region: string;
  /** The values that are settled. */
  parameters: Record<string, string>;
  boot: boolean;
}

export interface AssumedParameter {
  name: string;
  value: string;
  noEcho: boolean;
  /** It has a default, which no deployment could use. */
  replacesDefault: boolean;
}

/** What a template expects of an account that lacks it. */
export interface Assumptions {
  parameters: AssumedParameter[];
  given: Given;
  /** A sentence for each name that was not made up, because it looks like the template's own fault. */
  withheld: string[];
}

/** Works out the assumptions. It changes nothing. */
export function assumptionsFor(subject: Subject, account: Account): Assumptions {
  return new Assumer(subject, account).assume();
}

/** A template of the family. `prefix` has the logical ids of the nested stacks that it is in. */
interface Member {
  file: string;
  text: string;
  parameters: Record<string, string>;
  prefix: string;
  lineage: string[];
}

class Assumer {
  private readonly made: Prerequisites;
  private readonly guesser: Guesser;
  private readonly names: Names;

  constructor(
    private readonly subject: Subject,
    private readonly account: Account,
  ) {
    const { region, stackName } = subject;
    this.made = new Prerequisites(account, region, stackName);
    this.guesser = new Guesser(this.made);
    this.names = { accountId: account.id, region, stackName };
  }

  assume(): Assumptions {
    const { made, subject } = this;
    const root = { file: subject.file, text: subject.texts[subject.file] ?? '', prefix: '', lineage: [] };
    const text = this.readable({ ...root, parameters: subject.parameters }, false);
    const template = attempt(() => parseTemplate(text));
    if (!template) return { parameters: [], given: made.given, withheld: [] };
    const inDefaultVpc = usesDefaultVpc(template);
    this.learnFrom(template, text, inDefaultVpc);

    // What a value names is made only once the template's own names are known, and those may depend on the values.
    const later: (() => void)[] = [];
    const parameters = this.chooseParameters(template, text, later);
    const values = { ...subject.parameters, ...Object.fromEntries(parameters.map(({ name, value }) => [name, value])) };
    const settled = { ...root, parameters: values };
    made.objection = objectionTo(this.family(settled, false, new ChildAllowance()), this.account);
    for (const make of later) make();
    const resources = this.family(settled, true, new ChildAllowance()).flatMap((each) => each.resources);
    supplyNamed(made, this.guesser, resources);
    return { parameters, given: made.finish(inDefaultVpc, blockFor(resources)), withheld: [...made.withheld] };
  }

  /** What is made up has to agree with the values that are settled. */
  private learnFrom(template: Template, text: string, inDefaultVpc: boolean): void {
    const { made, account } = this;
    const settled = [...template.parameters].map(([name, declared]) => {
      return { name, value: own(this.subject.parameters, name) ?? declared.default ?? '' };
    });
    const reading = Reading.of(text, this.subject.parameters, this.names);
    const imported = reading ? [...importsOf(reading).keys()].flatMap((name) => account.exports.get(name) ?? []) : [];
    const known = [...settled.map(({ value }) => account.ssmValue(value) ?? value), ...imported].flatMap(splitList);
    made.knownVpc =
      known.find((value) => /^vpc-([\da-f]{8}|[\da-f]{17})$/.test(value) || account.has('vpcs', value)) ??
      known.map((value) => account.vpcOf(value)).find(Boolean) ??
      (inDefaultVpc ? account.defaultVpc : undefined);
    made.zones.sort((a, b) => Number(known.includes(b)) - Number(known.includes(a)));
    const blocks = [
      ...(reading?.resources ?? []).flatMap(
        ({ type, properties }) => (type === 'AWS::EC2::VPC' && textOf(properties.CidrBlock)) || [],
      ),
      ...settled.filter(({ name }) => /(Vpc|Subnet).*Cidr/i.test(name)).map(({ value }) => value),
    ];
    made.network = blocks.flatMap((block) => /^(10|172|192)\.\d+(?=\.)/.exec(block)?.[0] ?? [])[0] ?? made.network;
  }

  private chooseParameters(template: Template, text: string, later: (() => void)[]): AssumedParameter[] {
    const slots = new ParameterSlots(template, this.account.id);
    const values = { ...this.subject.parameters };
    const chosen: AssumedParameter[] = [];
    const choose = (name: string, declared: ParameterDeclaration, guess?: Guess): void => {
      const isPath = declared.type.startsWith('AWS::SSM::');
      const { value, make } = isPath
        ? { value: `/${NAME}/${name}`, make: undefined }
        : (guess ?? slots.choose(name, declared, this.guesser));
      if (make) later.push(make);
      values[name] = value;
      chosen.push({ name, value, noEcho: declared.noEcho, replacesDefault: declared.default !== undefined });
    };
    const open = [...template.parameters].filter(([name]) => !Object.hasOwn(values, name));
    const unset = open.filter(([, declared]) => declared.default === undefined);
    const isInstanceType = ([name]: [string, unknown]): boolean => /Instance_?Type/i.test(name);
    for (const [name, declared] of unset.filter((each) => !isInstanceType(each))) choose(name, declared);
    // An instance type must suit the image, which the other values decide. An SSM parameter stands as its path here.
    const reading = Reading.of(text, values, this.names);
    const images = reading?.resources.flatMap(textsOf).filter(({ place }) => place.endsWith('.ImageId')) ?? [];
    this.made.arm = images.some(({ text: image }) => /arm64|aarch64/.test(image));
    for (const [name, declared] of unset.filter(isInstanceType)) choose(name, declared);
    const active = new Set(reading?.uses.map(({ path }) => pointer(path)));
    for (const [name, declared] of open) {
      if (declared.default === undefined) continue;
      if (slots.isPlaceholder(name, declared, declared.default, ({ path }) => active.has(pointer(path))))
        choose(name, declared);
    }
    for (const [name, value] of slots.satisfyRules(values, open, this.names, this.guesser)) {
      const earlier = chosen.findIndex((each) => each.name === name);
      if (earlier >= 0) chosen.splice(earlier, 1);
      choose(name, template.parameters.get(name)!, value);
    }
    return chosen;
  }

  /** Reads a template and those that it nests. With `supply`, what they read from outside is made up on the way. */
  private family(member: Member, supply: boolean, allowance: ChildAllowance): Reading[] {
    if (!allowance.admits(member.text)) return [];
    const text = this.readable(member, supply);
    const template = attempt(() => parseTemplate(text));
    if (!template) return [];
    const names = { ...this.names, stackName: member.prefix ? UNKNOWN : this.names.stackName };
    const reading = Reading.of(text, this.valuesOf(template, member.parameters, supply), names);
    if (!reading) return [];
    if (supply) {
      if (text.includes('amazon-cloudwatch-agent-ctl')) this.supplyAgentConfigurations(reading);
      const [exports, answers] = [this.supplyExports(reading), this.supplyAnswers(reading, member.prefix)];
      reading.resolve({
        ref: (logicalId) => textOf(answers.get(logicalId)?.Ref) ?? UNKNOWN,
        attribute: (logicalId, name) => own(answers.get(logicalId) ?? {}, name) ?? UNKNOWN,
        importValue: (name) => exports.get(name) ?? UNKNOWN,
      });
    }
    const children = reading.resources.flatMap(({ logicalId, type, properties }) => {
      const child = type === STACK_TYPE && this.fileAt(textOf(properties.TemplateURL) ?? '', member, supply);
      if (!child || member.lineage.includes(child.file)) return [];
      const passed = Object.entries(objectOf(properties.Parameters)).map(
        ([name, value]) => [name, textOf(value) ?? UNKNOWN] as const,
      );
      const lineage = [...member.lineage, member.file];
      return { ...child, parameters: Object.fromEntries(passed), prefix: `${member.prefix}${logicalId}/`, lineage };
    });
    return [reading, ...children.flatMap((child) => this.family(child, supply, allowance))];
  }

  private readable(member: Member, supply: boolean): string {
    const read = (location: string): string | undefined => this.fileAt(location, member, supply)?.text;
    return withoutMacros(member.text, member.parameters, this.names, read);
  }

  /** What `Ref` gives for each parameter. With `supply`, what the parameters name is made. */
  private valuesOf(template: Template, given: Record<string, string>, supply: boolean): Record<string, string> {
    const { made } = this;
    const slots = new ParameterSlots(template, this.account.id);
    const values = [...template.parameters].map(([name, declared]) => {
      const { fromSsm, item, list } = parameterKind(declared.type);
      let value = own(given, name) ?? declared.default ?? UNKNOWN;
      if (declared.type.startsWith('AWS::SSM::')) {
        const [path, type] = [value, list ? 'StringList' : 'String'];
        let stored = this.account.ssmValue(path) ?? made.given.ssmParameters.find((each) => each.name === path)?.value;
        if (stored === undefined && supply && /^(?!\/?(aws|ssm))[\w./-]+$/i.test(path)) {
          const item = { name: path, type, value: '' };
          stored = this.supplyValue({ ...slots.slot(name, declared) }, (each) =>
            made.add('ssmParameters', { ...item, value: each }),
          );
        }
        if (fromSsm) value = stored ?? UNKNOWN;
      }
      for (const each of supply && value !== UNKNOWN ? splitList(value) : []) {
        if (item === 'AWS::EC2::KeyPair::KeyName') made.keyPair(each);
        if (item === 'AWS::EC2::SecurityGroup::GroupName') made.groupCalled(each);
        if (item === 'AWS::Route53::HostedZone::Id' && !made.given.hostedZones.some((zone) => zone.name === each))
          made.hostedZone('example.com', each);
        // A script may be all that reads an id. An ARN is often only named in a policy.
        if (!each.startsWith('arn:') || each.endsWith(ANY_SECRET)) made.identified(each);
      }
      return [name, value] as const;
    });
    return Object.fromEntries(values);
  }

  /** Makes up a value for a slot, and what it names, if `add` takes it. */
  private supplyValue(slot: Slot, add: (value: string) => boolean): string | undefined {
    const [guess] = this.guesser.guess(slot);
    const items = Math.max(1, ...slot.places.map((place) => Math.min(place.items ?? 1, 16)));
    const value = guess?.value ?? Array(items).fill(NAME).join();
    if (!add(value)) return undefined;
    guess?.make?.();
    for (const each of splitList(value)) this.made.identified(each);
    return value;
  }

  private supplyExports(reading: Reading): Map<string, string> {
    const { made } = this;
    const values = new Map([
      ...this.account.exports,
      ...made.given.exports.map(({ name, value }) => [name, value] as const),
    ]);
    for (const [name, uses] of importsOf(reading)) {
      if (values.has(name) || !/^[\w:${}.-]{1,255}$/.test(name)) continue;
      const value = this.supplyValue(slotOf(reading, name, uses), (each) => made.add('exports', { name, value: each }));
      if (value !== undefined) values.set(name, value);
    }
    return values;
  }

  /** A bootstrap fails if the parameter that holds the CloudWatch agent's configuration is missing. */
  private supplyAgentConfigurations({ template, scope, values }: Reading): void {
    const inputs = { parameters: values, region: this.names.region };
    const names = attempt(() => agentParameters(machinesOf(new Stack(template, inputs, scope.conditions)))) ?? [];
    for (const name of names) this.made.add('ssmParameters', { name, value: '{}', type: 'String' });
  }

  /** Answers for the custom resources whose providers cannot run. `Ref` holds a physical id. */
  private supplyAnswers(reading: Reading, prefix: string): Map<string, JsonObject> {
    const { template, scope, values } = reading;
    const customs = reading.resources.filter(({ type }) => isCustomType(type));
    const answers = new Map<string, JsonObject>();
    if (customs.length === 0) return answers;
    // On AWS, reading an attribute that the provider never sends fails the stack.
    const faults = attempt(() =>
      providerFaults(new Stack(template, { parameters: values, region: this.names.region }, scope.conditions)),
    );
    const unsent = new Set(
      faults?.filter(({ rule }) => rule === 'unsent-attribute').map(({ place }) => pointer(place.path)),
    );
    for (const { logicalId } of customs) {
      const name = prefix + logicalId;
      if (this.account.has('customResources', name) || (this.subject.boot && !this.lacksProvider(reading, logicalId)))
        continue;
      const token = pointer(['Resources', logicalId, 'Properties', 'ServiceToken']);
      const provider = reading.uses.find(({ path }) => pointer(path).startsWith(`${token}/`))?.name;
      const broken = faults?.find(
        ({ rule, certain, place }) => rule === 'missing-handler' && certain && place.path[1] === provider,
      );
      if (broken) {
        this.made.withheld.add(`${name} was not answered, because ${provider} fails on AWS. ${broken.message}`);
        continue;
      }
      const uses = reading.uses.filter((use) => use.name === logicalId && !unsent.has(pointer(use.path)));
      const keyOf = ({ attribute, path }: Use): string =>
        attribute === undefined ? 'Ref' : (reading.textOf(attribute, path) ?? '');
      const answer: JsonObject = {};
      for (const key of new Set(uses.filter(({ kind }) => kind !== 'condition').map(keyOf))) {
        const own = uses.filter((use) => keyOf(use) === key);
        const slot = slotOf(reading, key === 'Ref' ? logicalId : key, own);
        const value = this.supplyValue(slot, () => true) ?? NAME;
        const isSplit = own.some(({ path }) => path.at(-3) === 'Fn::Split');
        answer[key] = slot.list && !isSplit && key !== 'Ref' ? splitList(value) : value;
      }
      const { Ref, ...attributes } = answer;
      this.made.add('customResources', { name, physicalId: textOf(Ref), attributes, assumed: true });
      answers.set(logicalId, answer);
    }
    return answers;
  }

  /** Whether a custom resource's provider is another stack's, and was itself made up. */
  private lacksProvider(reading: Reading, logicalId: string): boolean {
    const path = ['Resources', logicalId, 'Properties', 'ServiceToken'];
    const token = valueAt(reading.template.document, path);
    const imports = [...importsOf(reading)].filter(([, uses]) =>
      uses.some((use) => pointer(use.path).startsWith(pointer(path))),
    );
    return (
      imports.some(([name]) => this.made.given.exports.some((each) => each.name === name)) ||
      reading.textOf(token, path) === this.made.arn('lambda', `function:${NAME}`)
    );
  }

  /** What is to be nested or included from S3 is taken from the file of that name, and with `supply` put there. */
  private fileAt(url: string, parent: Member, supply: boolean): Pick<Member, 'file' | 'text'> | undefined {
    const address = parseS3Url(url);
    if (!address) {
      const file = resolve(dirname(parent.file), url);
      const text = own(this.subject.texts, file);
      return text === undefined ? undefined : { file, text };
    }
    const file = !this.account.has('buckets', address.bucket) && this.subject.uploadedAs?.(address.key, parent.file);
    if (!file || statSync(file).size > QUOTAS.templateBytes) return undefined;
    if (supply) this.made.upload(address.bucket, address.key, file);
    return { file, text: readFileSync(file, 'utf8') };
  }
}

/** The uses of each export that a template imports. */
function importsOf(reading: Reading): Map<string, Use[]> {
  const imports = new Map<string, Use[]>();
  for (const use of reading.uses.filter(({ kind }) => kind === 'import')) {
    const name = reading.textOf(valueAt(reading.template.document, use.path), use.path);
    if (name !== undefined && !imports.get(name)?.push(use)) imports.set(name, [use]);
  }
  return imports;
}

function slotOf({ template }: Reading, name: string, uses: Use[]): Slot {
  const places = uses.map((use) => placeOf(template.document, use));
  return { name, places, list: places.some(({ items }) => items !== undefined) };
}

/** A group with no VPC, or an instance with no subnet, is in the default VPC, so the rest must be there too. */
function usesDefaultVpc({ document }: Template): boolean {
  return Object.values(objectOf(document.Resources)).some((resource) => {
    const { Type, Properties } = objectOf(resource);
    const lacks = (...keys: string[]): boolean => keys.every((key) => !(key in objectOf(Properties)));
    if (Type === 'AWS::EC2::SecurityGroup') return lacks('VpcId');
    if (Type === 'AWS::AutoScaling::AutoScalingGroup') return lacks('VPCZoneIdentifier');
    if (Type === 'AWS::RDS::DBInstance')
      return lacks('DBSubnetGroupName', 'DBClusterIdentifier', 'SourceDBInstanceIdentifier');
    if (Type === 'AWS::ElasticLoadBalancing::LoadBalancer') return lacks('Subnets');
    return Type === 'AWS::EC2::Instance' && lacks('SubnetId', 'NetworkInterfaces', 'LaunchTemplate');
  });
}
