import { Button, Switch } from 'antd';
import type { Schemas } from '../../api/client';
import { useAccount } from '../../session/account';
import { Note } from '../../ui/Note';
import { Section } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { useChange } from '../kit/change';
import { useSettingsText } from './text';

type Values = Pick<Schemas['Settings'], 'twoPersonReview' | 'twoPersonEndAskedBy'>;

export function TwoPerson({ saved, change }: { saved: Values; change: (values: Values) => Promise<unknown> }) {
  const t = useSettingsText();
  const me = useAccount().member.id;
  const save = useChange((twoPersonReview: boolean) => change({ twoPersonReview, twoPersonEndAskedBy: undefined }));
  const asker = saved.twoPersonEndAskedBy;
  return (
    <Section
      title={t('twoPerson.title')}
      description={t('twoPerson.description')}
      actions={
        <Switch aria-label={t('twoPerson.title')} checked={saved.twoPersonReview} onChange={(on) => save.mutate(on)} />
      }
    >
      {asker && (
        <Note
          tone="warn"
          action={
            <Button size="small" onClick={() => save.mutate(true)}>
              {t('twoPerson.keep')}
            </Button>
          }
        >
          {t(asker === me ? 'twoPerson.youAsked' : 'twoPerson.asked')}
        </Note>
      )}
      <Problem error={save.error} />
    </Section>
  );
}
