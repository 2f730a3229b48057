import { useMutation, useQuery } from '@tanstack/react-query';
import { Button } from 'antd';
import { Play } from 'lucide-react';
import { api, hasCode } from '../../api/client';
import type { JsonRecord } from '../../api/json';
import { SchemaForm } from '../../form/SchemaForm';
import { Note } from '../../ui/Note';
import { Section } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { Result } from '../../ui/Result';
import { useRoleNames } from '../../ui/roles';
import { Loaded } from '../../ui/states';
import type { Detail, Review } from '../capabilities/queries';
import { useReviewText } from './text';

interface Props {
  capability: Detail;
  review: Review;
  unsaved: boolean;
  publishing: boolean;
  onPublish: () => void;
}

/** Trying a read is an ordinary call by the administrator: the gate has no other way in. */
export function Trial({ capability, review, unsaved, publishing, onPublish }: Props) {
  const t = useReviewText();
  const otherRoles = useRoleNames()(review.roles?.filter((role) => role !== 'admin') ?? []);
  return (
    <Section title={t('trial.title')} description={t('trial.description')}>
      {capability.status === 'published' ? (
        <>
          {unsaved && <Note>{t('trial.stale')}</Note>}
          <ReadForm key={capability.version} code={capability.code} version={capability.version} />
        </>
      ) : (
        <>
          <Note>
            {t('trial.unpublished')} {otherRoles && t('trial.replacesRoles', { roles: otherRoles })}
          </Note>
          <Button className="wrapping" loading={publishing} onClick={onPublish}>
            {t('trial.publish')}
          </Button>
        </>
      )}
    </Section>
  );
}

function ReadForm({ code, version }: { code: string; version: number }) {
  const t = useReviewText();
  const params = { path: { code } };
  // The offer's schema is the one that members get: without the scope parameter or redacted filters.
  const offer = useQuery({
    queryKey: ['admin', 'offer', code, version],
    queryFn: () => api.get('/capabilities/{code}', { params }),
  });
  const call = useMutation({
    mutationFn: (input: JsonRecord) => api.post('/capabilities/{code}/call', { params, body: { arguments: input } }),
  });
  if (hasCode(offer.error, 'not_found')) return <Note>{t('trial.notOffered')}</Note>;
  return (
    <Loaded query={offer}>
      {({ inputSchema }) => (
        <>
          <div className="trial-form">
            <SchemaForm schema={inputSchema} onSubmit={call.mutate}>
              <div className="trial-run">
                <Button htmlType="submit" icon={<Play />} loading={call.isPending}>
                  {t('trial.run')}
                </Button>
              </div>
            </SchemaForm>
          </div>
          <Problem error={call.error} />
          {call.data && 'result' in call.data && <Result value={call.data.result} />}
        </>
      )}
    </Loaded>
  );
}
