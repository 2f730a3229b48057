import { useMutation } from '@tanstack/react-query';
import { queryClient } from '../../api/queries';

/** A change of configuration. Almost anything on screen may depend on it, so all is read again before `onDone`. */
export function useChange<Result, Input = void>(
  change: (input: Input) => Promise<Result>,
  onDone?: (result: Result, input: Input) => unknown,
) {
  return useMutation({
    mutationFn: change,
    gcTime: 0, // the input may hold a secret
    onSuccess: async (result, input) => {
      await queryClient.invalidateQueries();
      onDone?.(result, input);
    },
  });
}
