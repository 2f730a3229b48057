import { Link } from 'react-router';
import type { Schemas } from '../api/client';
import { type Example, useSignable } from './queries';
import { useRuleText } from './text';

/** Says that a rule sent an item, or offers one for changes like an item that the member has applied. */
export function RuleLink({ item }: { item: Schemas['Item'] }) {
  const t = useRuleText();
  const signable = useSignable().data?.some(({ code }) => code === item.capability);
  if (item.rule) {
    return (
      <p className="faint">
        {t('ruled')} <Link to="/rules">{t('see')}</Link>
      </p>
    );
  }
  if (item.state !== 'applied' || !signable) return null;
  return (
    <p className="faint">
      <Link to="/rules" state={{ capability: item.capability, input: item.input, looks: item.looks } satisfies Example}>
        {t('likeThis')}
      </Link>
    </p>
  );
}
