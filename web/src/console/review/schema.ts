import { shapeOf } from '../../form/shape';
import type { Detail } from '../capabilities/queries';

/** A capability's arguments, the required ones first. */
export function argumentsOf({ definition }: Detail) {
  const shape = shapeOf(definition.inputSchema);
  return shape.kind === 'record' ? shape.fields() : [];
}
