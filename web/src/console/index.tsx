import { ArrowLeft } from 'lucide-react';
import { NavItem, Shell } from '../shell/Shell';
import { Page } from '../ui/Page';
import { useConsoleText } from './text';

/** Everything below /console. */
export default function Console() {
  const t = useConsoleText();
  return (
    <Shell
      navigation={
        <NavItem to="/" end icon={ArrowLeft}>
          {t('workbench')}
        </NavItem>
      }
    >
      <Page title={t('title')} wide />
    </Shell>
  );
}
