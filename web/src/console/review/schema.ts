import { shapeOf } from '../../form/shape';
import type { Detail } from '../capabilities/queries';

/** A capability's arguments, the required ones first. */
export function argumentsOf({ definition }: Detail) {
  const shape = shapeOf(definition.inputSchema);
  return shape.kind === 'record' ? shape.fields() : [];
}

export const argumentOptions = (capability: Detail) => argumentsOf(capability).map(({ name }) => ({ value: name }));
