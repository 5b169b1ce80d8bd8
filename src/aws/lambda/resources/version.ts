import { type Attributes, type Resource, ResourceFailure } from '../../../engine/contract.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { ignoredIfSet } from '../../common/resources/notices.ts';
import type { Services } from '../../services.ts';
import { invalid } from '../errors.ts';

const qualifierOf = (arn: string): string => arn.slice(arn.lastIndexOf(':') + 1);

export const version: Handler<{ FunctionName: string; Description?: string; CodeSha256?: string }> = {
  create(resource, { lambda: { functions } }) {
    const { FunctionName, Description, CodeSha256 } = resource.properties;
    const publish = (): string => {
      const { fn } = functions.get(resource.stack.region, FunctionName);
      const { code } = fn.latest;
      if (CodeSha256 && code.kind === 'archive' && CodeSha256 !== code.sha256) {
        throw invalid(
          `CodeSHA256 (${CodeSha256}) is different from current CodeSHA256 in $LATEST (${code.sha256}). Please try again with the CodeSHA256 in $LATEST.`,
        );
      }
      const published = functions.publish(fn, Description);
      const number = published.version.version;
      if (published.isNew) return resource.identify(`${fn.arn}:${number}`);
      throw new ResourceFailure(
        `A version for this Lambda function exists ( ${number} ). Modify the function to create a new version.`,
      );
    };
    const arn = resource.physicalId ?? publish();
    return { FunctionArn: arn, Version: qualifierOf(arn) };
  },

  update: ({ attributes }) => attributes,

  delete({ stack, physicalId }, { lambda }) {
    const target = lambda.functions.find(stack.region, physicalId);
    if (target) lambda.functions.deleteVersion(target.fn, qualifierOf(physicalId));
    return lambda.archives.discardUnused();
  },
};

interface AliasProperties {
  FunctionName: string;
  FunctionVersion: string;
  Name: string;
  Description?: string;
}

const IGNORED = new Map([['RoutingConfig', 'an alias sends every event to its FunctionVersion']]);

function putAlias(resource: Resource<AliasProperties>, { lambda: { functions } }: Services): Attributes {
  const { FunctionName, FunctionVersion, Name: name, Description: description } = resource.properties;
  const { fn } = functions.get(resource.stack.region, FunctionName);
  functions.putAlias(fn, { name, version: FunctionVersion, description }, { isNew: !resource.physicalId });
  ignoredIfSet(resource, resource.properties, IGNORED);
  return { AliasArn: resource.physicalId ?? resource.identify(`${fn.arn}:${name}`) };
}

export const alias: Handler<AliasProperties> = {
  create: putAlias,
  update: putAlias,

  delete({ stack, physicalId }, { lambda: { functions } }) {
    const target = functions.find(stack.region, physicalId);
    if (target) functions.deleteAlias(target.fn, qualifierOf(physicalId));
  },
};
