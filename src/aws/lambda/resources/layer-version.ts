import type { Handler } from '../../common/resources/handler.ts';
import type { ArchiveSource } from '../archives.ts';

interface Properties {
  Content: ArchiveSource;
  LayerName?: string;
  Description?: string;
  CompatibleRuntimes?: string[];
}

export const layerVersion: Handler<Properties> = {
  create(resource, { lambda }) {
    const { properties, stack, physicalId, logicalId } = resource;
    if (physicalId) return { LayerVersionArn: physicalId };
    const { Content, LayerName = logicalId, Description: description, CompatibleRuntimes } = properties;
    return lambda.archives.take(stack.region, Content, (code) => {
      const content = { code, description, compatibleRuntimes: CompatibleRuntimes };
      const { arn } = lambda.layers.publish(stack.region, LayerName, content);
      if (code.kind === 'absent') {
        const message = `The layer is only recorded: Stackyard has no bucket ${code.bucket}, from which it comes.`;
        resource.notice({ kind: 'recorded', message, path: ['Properties', 'Content'] });
      }
      return { LayerVersionArn: resource.identify(arn) };
    });
  },

  update: ({ attributes }) => attributes,

  delete({ physicalId }, { lambda }) {
    lambda.layers.delete(physicalId);
    return lambda.archives.discardUnused();
  },
};
