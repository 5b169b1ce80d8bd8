import * as sdk from '@aws-sdk/client-ssm';
import type { Call } from '../../../api/call.ts';
import { type ActionOptions, action } from '../../../api/service-api.ts';
import { parseContent } from '../../../bootstrap/documents.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { objectOf, textOf } from '../../../template/values.ts';
import { checkLimits } from '../../common/constraints.ts';
import { withTags } from '../../common/tags.ts';
import { createDocument, documentArn, getDocument, versionOf } from '../commands/documents.ts';
import type { SsmDocument } from '../commands/model.ts';

/** Lists every field of a version. Each action's schema picks the fields that it has. */
function describe(
  { services }: Call,
  document: SsmDocument,
  wanted?: string,
): sdk.DocumentDescription & sdk.GetDocumentResult {
  const { text, format, name, number, createdAt } = versionOf(document, wanted);
  const content = parseContent(text) ?? {};
  return {
    Name: document.name,
    Owner: createdAt === 0 ? 'Amazon' : services.context.accountId,
    CreatedDate: new Date(createdAt),
    Status: 'Active',
    Content: text,
    Description: textOf(content.description),
    SchemaVersion: textOf(content.schemaVersion),
    DocumentType: document.type as sdk.DocumentType,
    DocumentFormat: format as sdk.DocumentFormat,
    DocumentVersion: number,
    VersionName: name,
    LatestVersion: String(document.versions.length),
    DefaultVersion: String(document.defaultVersion),
    Parameters: Object.entries(objectOf(content.parameters)).map(([Name, declared]) => {
      const { type, description, default: value } = objectOf(declared);
      return {
        Name,
        Type: textOf(type) as sdk.DocumentParameterType,
        Description: textOf(description),
        DefaultValue: textOf(value),
      };
    }),
    Tags: document.tags,
  };
}

function create(input: sdk.CreateDocumentRequest, call: Call): sdk.CreateDocumentResult {
  const { Name: name = '', Content = '' } = input;
  checkLimits('ValidationException', 'name', name, { pattern: String.raw`^[a-zA-Z0-9_\-.]{3,128}$` });
  const tags = withTags([], input.Tags, { invalid: 'ValidationException', tooMany: 'TooManyTagsError' });
  return {
    DocumentDescription: describe(
      call,
      createDocument(call.services, call.region, { ...input, Content }, { name, tags }),
    ),
  };
}

function remove({ Name = '' }: sdk.DeleteDocumentRequest, { services: { runCommand }, region }: Call): void {
  if (!runCommand.documents.get(region, Name))
    throw new ApiError('InvalidDocument', `Document ${Name} does not exist in your account`);
  runCommand.documents.delete(region, Name);
}

function read({ Name = '', DocumentVersion }: sdk.DescribeDocumentRequest, call: Call): ReturnType<typeof describe> {
  return describe(call, getDocument(call.services, call.region, Name), DocumentVersion);
}

const byName: ActionOptions<{ Name: string | undefined }> = {
  resources: ({ Name = '' }, { services, region }) => [documentArn(services, region, Name)],
};

export const documentActions = [
  action(sdk.CreateDocument$, create, byName),
  action(sdk.DeleteDocument$, remove, byName),
  action(sdk.GetDocument$, read, byName),
  action(
    sdk.DescribeDocument$,
    (input: sdk.DescribeDocumentRequest, call) => ({ Document: read(input, call) }),
    byName,
  ),
];
