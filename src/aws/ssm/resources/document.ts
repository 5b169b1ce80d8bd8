import type { Resource } from '../../../engine/contract.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { type Tagged, tagMapOf } from '../../common/resources/tags.ts';
import { toTagList } from '../../common/tags.ts';
import type { DocumentRequest } from '../commands/documents.ts';

interface Properties extends DocumentRequest, Tagged {
  Name?: string;
  UpdateMethod?: string;
}

/** A generated name must not begin as AWS's own do. */
export function documentName(resource: Resource<{ Name?: string }>): string {
  return resource.properties.Name ?? resource.generateName(124).replace(/^(?=aws|amazon|amzn)/i, 'CFN-');
}

export const document: Handler<Properties> = {
  nameProperty: 'Name',

  replaces: (_property, _previous, { UpdateMethod }) => UpdateMethod !== 'NewVersion',

  async create(resource, services) {
    const { createDocument } = await import('../commands/documents.ts');
    const { stack, logicalId, properties, physicalId } = resource;
    if (physicalId === undefined) {
      const owner = { stackId: stack.id, logicalId };
      const identity = { name: documentName(resource), tags: toTagList(tagMapOf(resource)), owner };
      resource.identify(createDocument(services, stack.region, properties, identity).name);
    }
    const type = properties.DocumentType ?? 'Command';
    if (type !== 'Command') {
      const message = `This ${type} document is only recorded: Stackyard runs Command documents.`;
      resource.notice({ kind: 'recorded', message, path: ['Properties', 'DocumentType'] });
    }
    return {};
  },

  async update(resource, services) {
    const { checkedVersion, getDocument } = await import('../commands/documents.ts');
    const { stack, physicalId, properties } = resource;
    const stored = getDocument(services, stack.region, physicalId);
    const version = checkedVersion(stored.type, properties);
    const versions = stored.versions.at(-1)?.text === version.text ? stored.versions : [...stored.versions, version];
    const changes = { versions, defaultVersion: versions.length, tags: toTagList(tagMapOf(resource)) };
    services.runCommand.documents.put(stack.region, physicalId, { ...stored, ...changes });
    return {};
  },

  delete: ({ stack, physicalId }, { runCommand }) => runCommand.documents.delete(stack.region, physicalId),
};
