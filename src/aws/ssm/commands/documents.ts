import { findAwsDocument, isAwsDocumentName, slipForAwsDocument } from '../../../bootstrap/aws-documents.ts';
import { contentFaultOf, parseContent } from '../../../bootstrap/documents.ts';
import { ApiError } from '../../../lib/api-error.ts';
import type { Json, JsonObject } from '../../../lib/json.ts';
import { jsonText } from '../../../lib/json-text.ts';
import { arn } from '../../../lib/regions.ts';
import type { Services } from '../../services.ts';
import type { DocumentVersion, Owner, SsmDocument } from './model.ts';

// This file stores the account's documents, and finds the one that a command or an association names.

const MAX_CONTENT_BYTES = 64 * 1024;

export interface DocumentRequest {
  Content: JsonObject | string;
  DocumentType?: string;
  DocumentFormat?: string;
  VersionName?: string;
}

export interface Runnable {
  name: string;
  version: string;
  content: JsonObject;
  owner?: Owner;
}

/** Gives the name in a document's ARN. Another account's document keeps its ARN, and so is never found. */
export function documentNameOf({ context }: Services, nameOrArn: string): string {
  const [, account, name] = /^arn:[^:]+:ssm:[^:]*:(\d*):document\/(.+)/.exec(nameOrArn) ?? [];
  return name !== undefined && (account === '' || account === context.accountId) ? name : nameOrArn;
}

export function documentArn(services: Services, region: string, nameOrArn: string): string {
  const name = documentNameOf(services, nameOrArn);
  const account = isAwsDocumentName(name) ? '' : services.context.accountId;
  return name.startsWith('arn:') ? name : arn({ service: 'ssm', region, account, resource: `document/${name}` });
}

export function getDocument(services: Services, region: string, nameOrArn: string): SsmDocument {
  const name = documentNameOf(services, nameOrArn);
  const stored = services.runCommand.documents.get(region, name);
  if (stored) return stored;
  const content = findAwsDocument(name);
  if (content) {
    const versions = [{ text: JSON.stringify(content, null, 2), format: 'JSON', createdAt: 0 }];
    return { name, type: 'Command', versions, defaultVersion: 1, tags: [] };
  }
  const slip = slipForAwsDocument(name);
  if (services.runCommand.isRecorded(region, name) || (isAwsDocumentName(name) && !slip) || name.startsWith('arn:')) {
    throw new ApiError('InvalidDocument', `Stackyard does not run the document ${name}.`);
  }
  throw new ApiError('InvalidDocument', `Document with name ${name} does not exist.`, {
    explanation: slip.trim() || 'Declare it in a template, or list it under ssmDocuments in a --given file.',
    member: ['Name'],
  });
}

/** Finds a version by its number, or as `$DEFAULT` or `$LATEST`. */
export function versionOf(document: SsmDocument, wanted = '$DEFAULT'): DocumentVersion & { number: string } {
  const number = { $DEFAULT: document.defaultVersion, $LATEST: document.versions.length }[wanted] ?? Number(wanted);
  const version = document.versions[number - 1];
  if (!version) throw new ApiError('InvalidDocumentVersion', 'The document version is not valid or does not exist.');
  return { ...version, number: String(number) };
}

export function getRunnable(services: Services, region: string, nameOrArn: string, wanted?: string): Runnable {
  const document = getDocument(services, region, nameOrArn);
  const { name, type, owner } = document;
  if (type !== 'Command') throw new ApiError('InvalidDocument', `Stackyard does not run ${type} documents.`);
  const { text, number } = versionOf(document, wanted);
  return { name, version: number, content: parseContent(text) ?? {}, owner };
}

export function createDocument(
  { runCommand }: Services,
  region: string,
  request: DocumentRequest,
  identity: Pick<SsmDocument, 'name' | 'tags' | 'owner'>,
): SsmDocument {
  const { name } = identity;
  if (/^(aws|amazon|amzn)(-|$)/i.test(name)) {
    throw new ApiError('ValidationException', `Invalid document name ${name}`, {
      explanation: "Names that begin with aws, amazon or amzn are kept for AWS's own documents.",
      member: ['Name'],
    });
  }
  if (runCommand.documents.get(region, name)) {
    throw new ApiError('DocumentAlreadyExists', `Document with same name ${name} already exists`, { member: ['Name'] });
  }
  const type = request.DocumentType ?? 'Command';
  const document = { ...identity, type, versions: [checkedVersion(type, request)], defaultVersion: 1 };
  runCommand.documents.put(region, name, document);
  return document;
}

export function checkedVersion(type: string, request: DocumentRequest): DocumentVersion {
  const { Content, DocumentFormat: format = 'JSON', VersionName: name } = request;
  const text = jsonText(Content);
  if (Buffer.byteLength(text) > MAX_CONTENT_BYTES) {
    const message = 'The size limit of a document is 64 KB.';
    throw new ApiError('MaxDocumentSizeExceeded', message, { member: ['Content'] });
  }
  if (type === 'Command') checkContent(Content, format);
  return { text, format, name, createdAt: Date.now() };
}

function checkContent(written: Json, format: string): void {
  const content = parseContent(written);
  if (!content) throw new ApiError('InvalidDocumentContent', `${format} not well-formed.`, { member: ['Content'] });
  const fault = contentFaultOf(content);
  if (fault) throw new ApiError(fault.code, fault.message, { member: ['Content', ...fault.path] });
}
