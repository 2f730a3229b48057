import { App, Button } from 'antd';
import { ArrowLeft } from 'lucide-react';
import { useState } from 'react';
import { Link, useLocation, useNavigate, useParams } from 'react-router';
import { api, hasCode } from '../../api/client';
import { useAccount } from '../../session/account';
import { Note } from '../../ui/Note';
import { Page } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { useRoleNames } from '../../ui/roles';
import { Loaded } from '../../ui/states';
import { useCommonText } from '../../ui/text';
import { RiskBadge, StatusMark } from '../capabilities/badges';
import { type Detail, neverRuns, type Review, sendVerdicts, type Status, useCapability } from '../capabilities/queries';
import { useCapabilityText } from '../capabilities/text';
import { useConnection } from '../connections/queries';
import { Binding, unbound } from '../extensions/Binding';
import { useChange } from '../kit/change';
import { Remove } from '../kit/Remove';
import { Call } from './Call';
import { Diff } from './Diff';
import { Guarantees } from './Guarantees';
import { AccessSection, RiskSection, WordingSection } from './labels';
import { LeavingGuard, settled } from './LeavingGuard';
import { PreviewSection, RecoverySection, SuccessSection } from './reads';
import { ResultSection } from './ResultSection';
import { MemberSection, SendingSection, UndoSection } from './safeguards';
import { useSafetyText } from './safetyText';
import { Suggestions } from './Suggestions';
import { useReviewText } from './text';
import { Trial } from './Trial';
import './review.css';

export function ReviewPage() {
  const t = useReviewText();
  const { code = '' } = useParams();
  const query = useCapability(code);
  const list = `/console/capabilities${useLocation().search}`;
  return (
    <div className="review">
      <Link className="back" to={list}>
        <ArrowLeft /> {t('back')}
      </Link>
      <Loaded query={query}>
        {(capability) => <Reviewing key={code} capability={capability} list={list} reload={query.refetch} />}
      </Loaded>
    </div>
  );
}

/** A scope of all takes nothing else, but the form keeps the rest in case the reviewer changes back. */
const tidied = (review: Review): Review =>
  review.scope.kind === 'all' ? { ...review, scope: { kind: 'all' } } : review;

function Reviewing({ capability, list, reload }: { capability: Detail; list: string; reload: () => Promise<unknown> }) {
  const t = useReviewText();
  const common = useCommonText();
  const listText = useCapabilityText();
  const safety = useSafetyText();
  const { twoPersonReview } = useAccount().settings;
  const navigate = useNavigate();
  const { message } = App.useApp();
  const { code, status, version, definition, approved, current } = capability;
  const connection = useConnection(capability.connection);
  const title = capability.review.title ?? definition.title ?? code;

  const [changes, setChanges] = useState<Partial<Review>>();
  const review = { ...capability.review, ...changes };
  const labels = { capability, review, onChange: (more: Partial<Review>) => setChanges({ ...changes, ...more }) };
  const save = useChange(
    ({ status, ...more }: { status: Status; roles?: string[] }) =>
      sendVerdicts([{ code, version, status, review: tidied({ ...review, ...more }) }]),
    (_, { status }) => {
      setChanges(undefined);
      void message.success(status === 'pending' || twoPersonReview ? common('saved') : listText(`status.${status}`));
    },
  );
  // Half-written labels must not stand in the way of a withdrawal.
  const withdraw = useChange(() => sendVerdicts([{ code, version, status: 'withdrawn' }]));
  const failure = (withdraw.submittedAt > save.submittedAt ? withdraw : save).error;
  const lookAgain = () => void reload().then(save.reset).then(withdraw.reset);
  const saveAs = (next: Status) => ({
    loading: save.isPending && save.variables.status === next,
    onClick: () => save.mutate({ status: next }),
  });
  const published = status === 'published';

  return (
    <Page
      wide
      title={title}
      description={
        <span className="row">
          <StatusMark
            status={status}
            returned={status === 'pending' && !!approved}
            gone={capability.gone}
            endorsed={!!capability.endorser}
          />
          <RiskBadge review={capability.review} />
          <code className="chip">{code}</code>
          <span className="faint">
            {connection?.name} · {t('version', { version })}
          </span>
        </span>
      }
    >
      {published && capability.review.roles?.join() === 'admin' && <Note tone="info">{t('adminsOnly')}</Note>}
      {capability.endorser && <Note tone="info">{t('endorsed', { name: capability.endorser })}</Note>}
      {published && twoPersonReview && <Note tone="info">{t('twoPerson')}</Note>}
      {capability.gone && <Note tone="warn">{safety('gone')}</Note>}
      {!published && approved && (
        <Diff approved={approved} current={current} quiet={status === 'withdrawn' || !!capability.gone} />
      )}
      <div className="review-columns">
        <div className={review.risk === 'read' ? 'sections' : 'sections in-sight'}>
          <Binding capability={capability} />
          <Guarantees capability={capability} review={review} />
          {capability.connection !== unbound && <Call capability={capability} />}
          {(published ? capability.review : review).risk === 'read' && (
            <Trial
              capability={capability}
              review={review}
              unsaved={!!changes}
              publishing={save.isPending}
              onPublish={() => save.mutate({ status: 'published', roles: ['admin'] })}
            />
          )}
        </div>
        <div className="sections">
          <Suggestions {...labels} />
          <RiskSection {...labels} />
          <AccessSection {...labels} />
          {review.risk === 'write' && (
            <>
              <PreviewSection {...labels} />
              <SendingSection {...labels} />
              <SuccessSection {...labels} />
              <RecoverySection {...labels} />
              <UndoSection {...labels} />
              <MemberSection {...labels} />
            </>
          )}
          {review.risk === 'read' && <ResultSection {...labels} />}
          <WordingSection {...labels} />
          <div className="pushed">
            {' '}
            <Remove
              title={t('remove.title', { title })}
              effect={t('remove.effect')}
              remove={() => api.delete('/admin/capabilities/{code}', { params: { path: { code } } })}
              onDone={() => navigate(list, settled)}
            />
          </div>
        </div>
      </div>
      <div className="action-bar">
        <Problem
          error={failure}
          action={
            hasCode(failure, 'conflict') && (
              <Button size="small" onClick={lookAgain}>
                {t('reload')}
              </Button>
            )
          }
        />
        <span className="faint" role="status">
          {changes ? t('unsaved') : <Standing capability={capability} />}
        </span>
        <div className="row pushed">
          {status !== 'withdrawn' && (
            <Button loading={withdraw.isPending} onClick={() => withdraw.mutate()}>
              {listText('withdraw')}
            </Button>
          )}
          {!published && changes && <Button {...saveAs(status)}>{t('saveOnly')}</Button>}
          <Button type="primary" disabled={published && !changes} {...saveAs('published')}>
            {published ? t('savePublished') : listText('publish')}
          </Button>
        </div>
      </div>
      {changes && <LeavingGuard />}
    </Page>
  );
}

function Standing({ capability: { status, review, agentRoles } }: { capability: Detail }) {
  const t = useReviewText();
  const roles = useRoleNames()(review.roles ?? agentRoles ?? []);
  if (status !== 'published') return t(`state.${status}`);
  if (neverRuns(review.risk)) return t('state.refused');
  return roles ? t('state.limited', { roles }) : t('state.published');
}
