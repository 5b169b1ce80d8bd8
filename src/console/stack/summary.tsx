import type { ReactNode } from 'react';
import { MASK } from '../../lib/mask.ts';
import type { StackView } from '../../protocol/control/console.ts';
import { OutsideLink } from '../components/outside-link.tsx';
import { Table } from '../components/table.tsx';

export function Summary({ stack, warnings }: { stack: StackView; warnings: string[] }): ReactNode {
  const { outputs, parameters, id } = stack;
  return (
    <div className="scrolls">
      <h2>Outputs</h2>
      {outputs.length === 0 ? (
        <p className="muted">None. A template's Outputs appear once it is deployed.</p>
      ) : (
        <Table columns={['Name', 'Value', 'Description']}>
          {outputs.map(({ key, value, url, description }) => (
            <tr key={key}>
              <th>{key}</th>
              <td className="value">
                <OutputValue value={value} url={url} />
              </td>
              <td className="muted">{description}</td>
            </tr>
          ))}
        </Table>
      )}
      <h2>Parameters</h2>
      {parameters.length === 0 ? (
        <p className="muted">The template has none.</p>
      ) : (
        <Table columns={['Name', 'Value']}>
          {parameters.map(({ key, value, resolvedValue }) => (
            <tr key={key}>
              <th>{key}</th>
              <td className="value">
                {value}
                {resolvedValue && <div className="muted">which holds {resolvedValue}</div>}
              </td>
            </tr>
          ))}
        </Table>
      )}
      {warnings.length > 0 && <h2>Warnings</h2>}
      {warnings.map((warning) => (
        <p key={warning} className="notice">
          {warning}
        </p>
      ))}
      <h2>Stack id</h2>
      <p className="value muted">{id}</p>
    </div>
  );
}

/** A working `url` is not masked, so it is followed but not shown where the value holds a secret. */
function OutputValue({ value, url }: { value: string; url?: string }): ReactNode {
  if (value.includes(MASK)) return url ? <OutsideLink url={url} label={value} /> : value;
  return (
    <>
      <OutsideLink url={url ?? value} />
      {url && url !== value && <div className="muted">forwarded from {value}</div>}
    </>
  );
}
