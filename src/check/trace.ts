import { type Effort, STEPS } from '../bootstrap/effort.ts';
import { hole, holesIn, joinTexts, type Text, textAt } from '../bootstrap/text.ts';
import { computed, container, type Traced } from '../bootstrap/traced.ts';
import { type Json, type JsonPath, listOf } from '../lib/json.ts';
import { TemplateError } from '../template/diagnostic.ts';
import { attributeArguments, callOf, subParts } from '../template/functions/call.ts';
import type { Evaluator } from '../template/functions/evaluator.ts';
import { UNKNOWN } from '../template/model.ts';
import { isScalar, objectOf, own, textOf } from '../template/values.ts';

/** Follows the functions that put text together, and leaves the others to the evaluator. */
export class Tracer {
  constructor(
    private readonly evaluator: Evaluator,
    private readonly effort: Effort,
  ) {}

  /** Evaluates a value and keeps its places. It gives undefined for `AWS::NoValue`. */
  trace(written: Json | undefined, path: JsonPath): Traced | undefined {
    if (written === undefined || written === null) return undefined;
    const leaf = (text: Text): Traced => ({ path, written, json: text.value, text });
    if (isScalar(written)) return leaf({ value: String(written), placeAt: (offset) => ({ path, offset }) });
    const call = callOf(written);
    if (!call) {
      if (!this.affords(written, path)) return leaf(textAt(hole(), { path }));
      return container(written, path, (member, key) => this.trace(member, [...path, key]));
    }
    if (this.evaluator.exhausted) this.effort.exhaust();
    if (this.effort.exhausted) return leaf(textAt(hole(), { path }));
    const inner = [...path, call.name];
    const items = listOf(call.argument);
    try {
      switch (call.name) {
        case 'Fn::If': {
          const branch = this.evaluator.scope.conditions.get(textOf(items[0]) ?? '') ? 1 : 2;
          return this.trace(items[branch], [...inner, branch]);
        }
        case 'Fn::Join':
          return leaf(this.join(items, inner));
        case 'Fn::Sub':
          return leaf(this.substitute(call.argument, inner));
        case 'Fn::Base64': {
          const decoded = this.text(call.argument, inner);
          this.evaluator.spend(decoded.value.length, path);
          const encoded = holesIn(decoded.value).length > 0 ? hole() : Buffer.from(decoded.value).toString('base64');
          return { ...leaf(textAt(encoded, { path })), decoded };
        }
        default: {
          const name = /^(Ref|Fn::GetAtt)$/.test(call.name) ? attributeArguments(call.argument).map(textOf) : [];
          const value = this.evaluator.evaluate(written, path);
          if (value === undefined) return undefined;
          return { ...computed(this.affords(value, path) ? value : UNKNOWN, path, name.join('.')), written };
        }
      }
    } catch (error) {
      // Validation reports it.
      if (error instanceof TemplateError) return leaf(textAt(hole(), { path }));
      throw error;
    }
  }

  /** Charges a container to the effort, by its members and the length of their paths. */
  private affords(value: Json, path: JsonPath): boolean {
    const members = isScalar(value) ? 0 : Object.keys(value ?? {}).length;
    return members === 0 || this.effort.allows(members * STEPS.value * Math.ceil(path.length / 16));
  }

  private text(written: Json | undefined, path: JsonPath): Text {
    const traced = this.trace(written, path);
    return traced?.text ?? textAt(traced ? hole() : '', { path });
  }

  private join([delimiter, list]: Json[], path: JsonPath): Text {
    const between = this.text(delimiter, [...path, 0]).value;
    const members = this.trace(list, [...path, 1])?.members;
    if (!members) return textAt(hole(), { path });
    const parts = [...members.values()].flatMap((member) => [
      member.text ?? textAt(hole(), { path: member.path }),
      textAt(between, { path: member.path }),
    ]);
    return this.together(parts.slice(0, -1), path);
  }

  private substitute(argument: Json, path: JsonPath): Text {
    const [written, variables] = listOf(argument);
    const source = textOf(written) ?? '';
    const sourcePath = Array.isArray(argument) ? [...path, 0] : path;
    const values = new Map<string, Text>();
    let cursor = 0;
    const parts = subParts(source).map((part): Text => {
      const start = cursor;
      if (typeof part === 'string') {
        cursor += part.length + Number(part.endsWith('${') && source[start + part.length] === '!');
        return { value: part, placeAt: (offset) => ({ path: sourcePath, offset: start + offset }) };
      }
      cursor = source.indexOf('}', start) + 1;
      const { variable } = part;
      const given = own(objectOf(variables), variable);
      const reference: Json = variable.includes('.') ? { 'Fn::GetAtt': variable } : { Ref: variable };
      const text = values.get(variable) ?? this.text(given ?? reference, [...path, 1, variable]);
      values.set(variable, text);
      return text.value.includes('\n') && given ? text : textAt(text.value, { path: sourcePath, offset: start });
    });
    return this.together(parts, path);
  }

  private together(parts: Text[], path: JsonPath): Text {
    this.evaluator.spend(
      parts.reduce((sum, { value }) => sum + value.length, 0),
      path,
    );
    return joinTexts(parts, { path });
  }
}
