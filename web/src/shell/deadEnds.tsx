import { Button } from 'antd';
import { Compass, Unplug } from 'lucide-react';
import { Link } from 'react-router';
import { Empty } from '../ui/states';
import { useShellText } from './text';

export function NotFound() {
  const t = useShellText();
  return (
    <Empty icon={Compass} title={t('notFound')}>
      <Link to="/">{t('home')}</Link>
    </Empty>
  );
}

/** Stands in for a page that threw, most often because an upgrade took its script away. */
export function Broken() {
  const t = useShellText();
  return (
    <Empty icon={Unplug} title={t('broken')}>
      <div className="stack">
        {t('brokenHint')}
        <Button onClick={() => location.reload()}>{t('reload')}</Button>
      </div>
    </Empty>
  );
}
