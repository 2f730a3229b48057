import { Typography } from 'antd';
import { useCommonText } from './text';
import './ui.css';

/** A token or link to take elsewhere. */
export function Copyable({ text }: { text: string }) {
  const t = useCommonText();
  return (
    <div className="copyable">
      <code>{text}</code>
      <Typography.Text copyable={{ text, tooltips: [t('copy'), t('copied')] }} />
    </div>
  );
}
