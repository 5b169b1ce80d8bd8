import { type ClipboardEvent, type ReactNode, useId, useState } from 'react';
import { AWS_REGIONS } from '../../lib/regions.ts';
import type { ParameterField } from '../../protocol/control/console.ts';
import type { Draft } from './draft.ts';
import { Notice } from './findings.tsx';

interface Props {
  draft: Draft;
  fields: ParameterField[];
  onChange: (changes: Partial<Draft>) => void;
}

const SUPPLIED = /AWS::EC2::(KeyPair::KeyName|VPC::Id|Subnet::Id)/;

export function Fields({ draft, fields, onChange }: Props): ReactNode {
  const given = new Map(Object.entries(draft.parameters));
  const give = (name: string, value: string | undefined): void => {
    if (value === undefined) given.delete(name);
    else given.set(name, value);
    onChange({ parameters: Object.fromEntries(given) });
  };
  return (
    <>
      <div className="row">
        <label className="field grows">
          Stack name
          <input
            required
            pattern="[A-Za-z][A-Za-z0-9\-]*"
            title="Letters, digits and hyphens, starting with a letter"
            maxLength={128}
            value={draft.name}
            onChange={({ target }) => onChange({ name: target.value.trim() })}
          />
        </label>
        <label className="field">
          Region
          <input
            required
            size={14}
            list="regions"
            value={draft.region}
            onChange={({ target }) => onChange({ region: target.value.trim() })}
          />
        </label>
        <Suggestions id="regions" values={AWS_REGIONS} />
      </div>
      <label className="row">
        <input type="checkbox" checked={draft.keep} onChange={({ target }) => onChange({ keep: target.checked })} />
        Turn rollback off, so that a failed guest stays
      </label>
      {fields.length > 0 && <h2>Parameters</h2>}
      {fields.length > 0 && draft.cleared && (
        <Notice
          tone="undoing"
          action="Bring them back"
          onAction={() => onChange({ ...draft.cleared, cleared: undefined })}
        >
          This looks like another template, so the values of the one before were cleared.
        </Notice>
      )}
      {fields.map((field) => (
        <Field
          key={field.name}
          field={field}
          given={given.get(field.name)}
          onGive={(value) => give(field.name, value)}
        />
      ))}
    </>
  );
}

/** Only what the user has typed is sent. The server knows what a field that is left alone stands for. */
function Field(props: { field: ParameterField; given?: string; onGive: (value?: string) => void }): ReactNode {
  const { field, given, onGive } = props;
  const { name, type, description, noEcho, initial, allowedValues, suggestions } = field;
  const id = useId();
  const value = given ?? initial ?? '';
  // An <input> drops line breaks. A field that has had any stays a <textarea>, so that it keeps the focus.
  const [isMultiline, setIsMultiline] = useState(false);
  if (value.includes('\n') && !isMultiline) setIsMultiline(true);
  // Where there is no value to show, an empty field means that none is given.
  const give = (entered: string): void => onGive(entered === '' && initial === undefined ? undefined : entered);
  const common = {
    id,
    value,
    'aria-describedby': `${id}-help`,
    onChange: ({ target }: { target: { value: string } }) => give(target.value),
  };
  const placeholder = given === '' || initial === '' ? 'Empty' : meaningOfEmpty(field);

  function pasteLines(event: ClipboardEvent<HTMLInputElement>): void {
    const pasted = event.clipboardData.getData('text').replace(/\r\n?/g, '\n');
    if (!pasted.trim().includes('\n')) return;
    event.preventDefault();
    const { selectionStart, selectionEnd } = event.currentTarget;
    give(value.slice(0, selectionStart ?? 0) + pasted + value.slice(selectionEnd ?? 0));
  }

  return (
    <div className="field">
      <span className="row">
        <label htmlFor={id} className="grows">
          {name}
        </label>
        <span className="muted clipped">{type}</span>
      </span>
      {allowedValues && !/List/.test(type) ? (
        <select {...common} onChange={({ target }) => onGive(target.value)}>
          {!allowedValues.includes(value) && <option disabled>{value}</option>}
          {allowedValues.map((each) => (
            <option key={each} value={each}>
              {each}
            </option>
          ))}
        </select>
      ) : isMultiline ? (
        <textarea
          {...common}
          rows={4}
          spellCheck={false}
          placeholder={placeholder}
          className={noEcho ? 'secret' : ''}
        />
      ) : (
        <input
          {...common}
          type={noEcho ? 'password' : 'text'}
          autoComplete={noEcho ? 'new-password' : 'off'}
          list={`${id}-values`}
          placeholder={placeholder}
          onPaste={pasteLines}
        />
      )}
      <Suggestions id={`${id}-values`} values={suggestions} />
      <small id={`${id}-help`} className="muted">
        {description}{' '}
        {initial === undefined && value === '' && (
          <button type="button" className="link" onClick={() => onGive(given === undefined ? '' : undefined)}>
            {given === undefined ? 'Use an empty value' : 'Do not use an empty value'}
          </button>
        )}
      </small>
    </div>
  );
}

function meaningOfEmpty({ source, type }: ParameterField): string {
  if (source === 'last-request') return 'Leave empty to keep the value last tried';
  if (source === 'default') return "Leave empty to use the template's Default";
  return SUPPLIED.test(type) ? 'Leave empty to have one supplied' : 'Needs a value';
}

function Suggestions({ id, values }: { id: string; values: string[] }): ReactNode {
  return (
    <datalist id={id}>
      {values.map((each) => (
        <option key={each} value={each} />
      ))}
    </datalist>
  );
}
