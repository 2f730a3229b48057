import { Button } from 'antd';
import { ArrowLeft } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { Problem } from '../../ui/Problem';
import { useCommonText } from '../../ui/text';
import { LeavingGuard } from '../review/LeavingGuard';
import { useReviewText } from '../review/text';
import type { useConsentedChange } from './consent';
import { useSkillText } from './text';
import '../review/review.css';
import './skills.css';

/** The frame of a page that edits one of a list. */
export function EditorPage({ back, to, children }: { back: string; to: string; children: ReactNode }) {
  return (
    <div className="review">
      <Link className="back" to={to}>
        <ArrowLeft /> {back}
      </Link>
      {children}
    </div>
  );
}

interface SaveBarProps {
  save: ReturnType<typeof useConsentedChange>;
  changed: boolean;
  named: boolean;
}

export function SaveBar({ save, changed, named }: SaveBarProps) {
  const t = useSkillText();
  const common = useCommonText();
  const review = useReviewText();
  return (
    <div className="action-bar">
      <Problem error={save.error} />
      <span className="faint" role="status">
        {!named ? t('needsName') : changed ? `${review('unsaved')} · ${t('newOnly')}` : t('newOnly')}
      </span>
      <Button
        className="pushed"
        type="primary"
        disabled={!changed || !named}
        loading={save.isPending}
        onClick={save.run}
      >
        {common('save')}
      </Button>
      {save.dialog}
      {changed && <LeavingGuard />}
    </div>
  );
}
