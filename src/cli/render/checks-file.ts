// Writes the checks file of `stackyard init`. `testing/read-given.ts` reads the same shapes.
import { basename, dirname, relative } from 'node:path';
import { Document, isCollection, isMap, isScalar, visit } from 'yaml';
import { DEFAULT_REGION } from '../../lib/regions.ts';
import type { ChecksDraft } from '../../operations/assume/checks-draft.ts';
import type { DeployRequest } from '../../protocol/control/control.ts';
import type { Given } from '../../protocol/control/given.ts';
import type { Need } from '../testing/checks-file.ts';
import { oneLine } from './text.ts';

type Section = keyof Given;

const LONGEST_COMMENT = 110;

const COMMENTS: Record<string, string> = {
  needs: 'These stacks are deployed first, because they export what the template imports.',
  parameters: 'Values that were not set, or whose defaults could not work, are made up.',
  given: "What the template expects of the account. Put your account's ids and settings here.",
  http: 'Each URL must answer with 200. Add `contains: TEXT` to check what it says.',
};

const SECTION_COMMENTS: Partial<Record<Section, string>> = {
  securityGroups: 'These admit everything. Give them their real rules, and the test will find what those keep out.',
  roles: 'These allow everything. Name their real policies, and the test will find what those refuse.',
  launchTemplates: 'An image id that is not known boots a stand-in.',
  customResources: 'Their providers do not run.',
  secrets: 'Never put a real secret here.',
};

/** How the sections are written whose items are not written as they are held. */
function shapesFrom(folder: string): { [S in Section]?: (item: Given[S][number]) => unknown } {
  return {
    subnets: ({ vpc, cidr, zone, wayOut }) => ({
      vpc,
      cidr,
      zone,
      ...{ gateway: { public: true }, nat: { nat: true }, none: {} }[wayOut],
    }),
    securityGroups: ({ vpc, groupName, ingress }) => ({
      vpc,
      name: groupName,
      ingress: ingress.map(({ protocol, from }) => ({ protocol, from })),
    }),
    launchTemplates: ({ templateName, imageId, instanceType }) => ({ name: templateName, imageId, instanceType }),
    hostedZones: ({ domain }) => ({ name: domain }),
    ssmParameters: ({ type, value }) => (type === 'String' ? value : { type, value }),
    secrets: ({ value }) => value,
    exports: ({ value }) => value,
    buckets: ({ objects }) => ({
      objects: mapping(
        objects.map((each) => [each.name, 'file' in each ? { file: relative(folder, each.file) } : each.text]),
      ),
    }),
    customResources: ({ physicalId, attributes }) => ({ physicalId, attributes: mapping(Object.entries(attributes)) }),
  };
}

function mapping(entries: [string, unknown][]): Record<string, unknown> | undefined {
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function checksFileText(
  { file: template, region }: DeployRequest,
  draft: ChecksDraft,
  needs: Omit<Need, 'at'>[],
): string {
  const folder = dirname(template);
  const shapes = shapesFrom(folder);
  const written = <S extends Section>(section: S): unknown =>
    mapping(
      draft.given[section].map((item) => {
        const { name, at: _, ...rest } = item;
        return [name, shapes[section]?.(item) ?? rest];
      }),
    );
  const sections = (Object.keys(draft.given) as Section[]).filter((section) => draft.given[section].length > 0);
  const document = new Document(
    {
      matrix: region === DEFAULT_REGION ? undefined : { regions: [region] },
      needs:
        needs.length > 0
          ? needs.map((need) => ({
              template: relative(folder, need.template),
              name: need.name,
              parameters: mapping(Object.entries(need.parameters)),
            }))
          : undefined,
      parameters: mapping(draft.parameters.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value]]))),
      given: mapping(sections.map((section) => [section, written(section)])),
      http: draft.urls.length > 0 ? draft.urls.map((output) => ({ output })) : undefined,
    },
    { aliasDuplicateObjects: false },
  );

  visit(document, {
    Pair(_, { key, value }, ancestors) {
      if (!isScalar(key)) return;
      const [name, depth] = [String(key.value), ancestors.filter(isMap).length];
      const isParameter = depth === 2 && ancestors.at(-1) === document.get('parameters');
      const comment = isParameter
        ? draft.parameters.find((each) => each.name === name)?.description
        : [COMMENTS[name], SECTION_COMMENTS[name as Section]][depth - 1];
      if (comment) key.commentBefore = ` ${oneLine(comment).slice(0, LONGEST_COMMENT).trim()}`;
      if (depth === 1) key.spaceBefore = true;
      if (depth === 3 && isCollection(value)) value.flow = true;
    },
  });
  const unset = draft.parameters
    .filter(({ value }) => value === undefined)
    .map(({ name }) => `# ${name} is left unset, and gets the default VPC.\n`);
  const body =
    isMap(document.contents) && document.contents.items.length > 0
      ? document.toString({ lineWidth: 120 }).trimStart()
      : '{}\n';
  const hint = '# To check more:\n# commands:\n#   - run: systemctl is-active httpd\n#     equals: active\n';
  return [`# What \`stackyard test\` checks of ${oneLine(basename(template))}.\n${unset.join('')}`, body, hint].join(
    '\n',
  );
}
