import { InputNumber } from 'antd';
import type { Schemas } from '../../api/client';
import { Note } from '../../ui/Note';
import { Section } from '../../ui/Page';
import { Labelled } from '../kit/fields';
import { useSettingsText } from './text';

type Days = Schemas['Retention'];

const forGood: Days = { conversationDays: 0, proposalDays: 0, auditDays: 0 };
const names = Object.keys(forGood) as (keyof Days)[];

interface Props {
  saved?: Days;
  value?: Days;
  onChange: (value: Days) => void;
}

export function Retention({ saved = forGood, value = saved, onChange }: Props) {
  const t = useSettingsText();
  const shorter = names.some((name) => (value[name] || Infinity) < (saved[name] || Infinity));
  return (
    <Section title={t('retention.title')} description={t('retention.description')}>
      <div className="pair">
        {names.map((name) => (
          <Labelled key={name} label={t(`retention.${name}`)} hint={t(`retention.${name}Hint`)}>
            <InputNumber
              min={0}
              precision={0}
              controls={false}
              placeholder={t('retention.forGood')}
              value={value[name] || null}
              onChange={(days) => onChange({ ...value, [name]: days ?? 0 })}
            />
          </Labelled>
        ))}
      </div>
      {shorter && <Note tone="warn">{t('retention.warning')}</Note>}
    </Section>
  );
}
