import type * as Sdk from '@aws-sdk/client-route-53';
import { ChangeResourceRecordSets$, GetChange$, ListResourceRecordSets$ } from '@aws-sdk/client-route-53';
import { action } from '../../../api/service-api.ts';
import { ApiError } from '../../../lib/api-error.ts';
import type { RecordChange, RecordSet } from '../model.ts';
import { storedName } from '../record-sets.ts';
import { changeInfo, ON_ZONE, orderOf, pageFrom, route53Arn } from './common.ts';

const PAGE_SIZE = 300;

function changesOf({ ChangeBatch }: Sdk.ChangeResourceRecordSetsRequest): RecordChange[] {
  return (ChangeBatch?.Changes ?? []) as RecordChange[];
}

function listedName(name: string): string {
  return `${name.replaceAll('*', '\\052')}.`;
}

function positionOf({ Name, Type, SetIdentifier = '' }: Pick<RecordSet, 'Name' | 'Type' | 'SetIdentifier'>): string {
  return `${orderOf(Name)} ${Type} ${SetIdentifier}`;
}

export const recordActions = [
  action<Sdk.ChangeResourceRecordSetsRequest, Sdk.ChangeResourceRecordSetsResponse>(
    ChangeResourceRecordSets$,
    (input, { services }) => {
      services.route53.changeRecords(input.HostedZoneId ?? '', changesOf(input));
      return { ChangeInfo: changeInfo() };
    },
    {
      ...ON_ZONE,
      context(input) {
        const records = changesOf(input).map(({ ResourceRecordSet }) => ResourceRecordSet);
        return {
          'route53:ChangeResourceRecordSetsActions': changesOf(input).map(({ Action }) => Action),
          'route53:ChangeResourceRecordSetsNormalizedRecordNames': records.map(({ Name }) =>
            listedName(storedName(Name)).slice(0, -1),
          ),
          'route53:ChangeResourceRecordSetsRecordTypes': records.map(({ Type }) => Type),
        };
      },
    },
  ),

  action<Sdk.ListResourceRecordSetsRequest, Sdk.ListResourceRecordSetsResponse>(
    ListResourceRecordSets$,
    (input, { services }) => {
      const {
        HostedZoneId = '',
        StartRecordName,
        StartRecordType: Type = '',
        StartRecordIdentifier: SetIdentifier,
      } = input;
      const MaxItems = Math.min(input.MaxItems ?? PAGE_SIZE, PAGE_SIZE);
      const start = StartRecordName ? positionOf({ Name: storedName(StartRecordName), Type, SetIdentifier }) : '';
      const { page, next } = pageFrom(services.route53.get(HostedZoneId).records, positionOf, start, MaxItems);
      return {
        ResourceRecordSets: page.map(
          (record) => ({ ...record, Name: listedName(record.Name) }) as Sdk.ResourceRecordSet,
        ),
        IsTruncated: next !== undefined,
        NextRecordName: next && listedName(next.Name),
        NextRecordType: next?.Type as Sdk.RRType | undefined,
        NextRecordIdentifier: next?.SetIdentifier,
        MaxItems,
      };
    },
    ON_ZONE,
  ),

  action<Sdk.GetChangeRequest, Sdk.GetChangeResponse>(
    GetChange$,
    ({ Id = '' }) => {
      if (/^C0[0-9A-F]{18}$/.test(Id)) return { ChangeInfo: changeInfo(Id) };
      throw new ApiError('NoSuchChange', `A change with the specified change ID does not exist: ${Id}`, {
        status: 404,
      });
    },
    { resources: ({ Id }, call) => [route53Arn(call, `change/${Id}`)] },
  ),
];
