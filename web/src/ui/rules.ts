import type { FormRule } from 'antd';
import { useCommonText } from './text';

/** The rules of a form item that must be filled. */
export const useRequired = (): FormRule[] => [{ required: true, message: useCommonText()('required') }];
