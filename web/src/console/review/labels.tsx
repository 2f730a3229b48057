// The sections in which a reviewer says what a capability is.
import { Input, Segmented } from 'antd';
import { Note } from '../../ui/Note';
import { Section } from '../../ui/Page';
import { useRoleNames } from '../../ui/roles';
import { useCommonText } from '../../ui/text';
import { type Detail, isRelaxed, neverRuns, type Review, risks } from '../capabilities/queries';
import { useCapabilityText } from '../capabilities/text';
import { useConnection } from '../connections/queries';
import { Choices, Labelled, RolesSelect, TextField, Words } from '../kit/fields';
import { useConsoleText } from '../text';
import { ArgumentField } from './ArgumentField';
import { Flag } from './safeguards';
import { useReviewText } from './text';

export interface LabelProps {
  capability: Detail;
  /** With the changes that are not saved yet. */
  review: Review;
  onChange: (changes: Partial<Review>) => void;
}

const kinds = ['create', 'update', 'delete', 'action'] as const;
const impacts = ['low', 'high', 'critical'] as const;

export function RiskSection({ capability, review, onChange }: LabelProps) {
  const t = useReviewText();
  const common = useCommonText();
  const suggested = capability.definition.suggestedRisk;
  const isTool = useConnection(capability.connection)?.adapter === 'mcp';
  const { risk, kind = 'action', impact = 'high' } = review;
  return (
    <Section
      title={t('risk.title')}
      description={suggested && t(isTool ? 'risk.strictest' : 'risk.suggested', { risk: common(`risk.${suggested}`) })}
    >
      <Choices
        label={t('risk.title')}
        options={risks.map((value) => ({ value, title: common(`risk.${value}`), hint: t(`risk.${value}`) }))}
        value={risk}
        onChange={(risk) => onChange({ risk })}
      />
      {isRelaxed(risk, suggested) && <Note tone="warn">{t('risk.relaxed')}</Note>}
      {risk === 'write' && (
        <>
          <Labelled label={t('risk.kind')} hint={t('risk.kindHint')}>
            <Segmented
              block
              aria-label={t('risk.kind')}
              options={kinds.map((value) => ({ value, label: common(`kind.${value}`) }))}
              value={kind}
              onChange={(kind) => onChange({ kind })}
            />
          </Labelled>
          <Labelled label={t('risk.impact')} hint={t(`risk.${impact}`)}>
            <Segmented
              block
              aria-label={t('risk.impact')}
              options={impacts.map((value) => ({ value, label: common(`impact.${value}`) }))}
              value={impact}
              onChange={(impact) => onChange({ impact })}
            />
          </Labelled>
          <TextField
            label={t('risk.confirm')}
            hint={t('risk.confirmHint')}
            value={review.confirm}
            onChange={(confirm) => onChange({ confirm })}
          />
        </>
      )}
      {(risk !== 'read' || review.link) && (
        <TextField
          label={t('risk.link')}
          hint={t('risk.linkHint')}
          placeholder="https://"
          value={review.link}
          onChange={(link) => onChange({ link })}
        />
      )}
    </Section>
  );
}

export function AccessSection(props: LabelProps) {
  const { capability, review, onChange } = props;
  const t = useReviewText();
  const shared = useConsoleText();
  const roleNames = useRoleNames();
  const connectionRoles = useConnection(capability.connection)?.roles;
  const hints = [
    t('access.rolesHint'),
    capability.agentRoles && t('access.agentRoles', { roles: roleNames(capability.agentRoles) }),
    connectionRoles && t('access.connectionRoles', { roles: roleNames(connectionRoles) }),
  ];
  return (
    <Section title={t('access.title')}>
      <Labelled label={shared('roles')} hint={hints.join(' ')}>
        <RolesSelect value={review.roles} onChange={(roles) => onChange({ roles })} />
      </Labelled>
      {!neverRuns(review.risk) && (
        <>
          <ScopeFields {...props} />
          <Labelled label={t('access.redact')} hint={t('access.redactHint')}>
            {/* A JSONPath may hold a comma, so only a list of plain names is split. */}
            <Words
              tokenSeparators={[]}
              value={review.redact}
              onChange={(typed) => onChange({ redact: typed.flatMap(fieldNames) })}
            />
          </Labelled>
          <Flag label="hidden" review={review} onChange={onChange} />
        </>
      )}
    </Section>
  );
}

const fieldNames = (typed: string) =>
  typed.trim().startsWith('$') ? [typed.trim()] : typed.split(/[,，、\s]+/).filter(Boolean);

function ScopeFields({ capability, review: { risk, scope }, onChange }: LabelProps) {
  const t = useReviewText();
  const listText = useCapabilityText();
  const set = (changes: Partial<Review['scope']>) => onChange({ scope: { ...scope, ...changes } });
  return (
    <>
      <Labelled
        label={t('access.scope')}
        hint={scope.kind !== 'all' && t(risk === 'read' ? 'access.readNeeds' : 'access.writeNeeds')}
      >
        <Choices
          label={t('access.scope')}
          options={(['all', 'self', 'team'] as const).map((value) => ({
            value,
            title: listText(`scope.${value}`),
            hint: t(`access.${value}`),
          }))}
          value={scope.kind}
          onChange={(kind) => set({ kind })}
        />
      </Labelled>
      {scope.kind !== 'all' && (
        <div className="pair">
          <ArgumentField
            label={t('access.parameter')}
            hint={t('access.parameterHint')}
            capability={capability}
            value={scope.parameter}
            onChange={(parameter) => set({ parameter })}
          />
          <TextField
            label={t('access.attribute')}
            hint={t('access.attributeHint')}
            value={scope.attribute}
            onChange={(attribute) => set({ attribute })}
          />
          <TextField
            label={t('access.records')}
            hint={t('access.recordsHint')}
            value={scope.records}
            onChange={(records) => set({ records })}
          />
          <TextField
            label={t('access.ownerField')}
            hint={t('access.ownerHint')}
            value={scope.ownerField}
            onChange={(ownerField) => set({ ownerField })}
          />
        </div>
      )}
    </>
  );
}

export function WordingSection({ capability: { definition }, review, onChange }: LabelProps) {
  const t = useReviewText();
  return (
    <Section title={t('wording.title')} description={t('wording.description')}>
      <TextField
        label={t('wording.name')}
        placeholder={definition.title}
        value={review.title}
        onChange={(title) => onChange({ title })}
      />
      <Labelled label={t('wording.text')}>
        <Input.TextArea
          autoSize={{ minRows: 2, maxRows: 10 }}
          placeholder={definition.description}
          value={review.description}
          onChange={({ target }) => onChange({ description: target.value })}
        />
      </Labelled>
      <Labelled label={t('wording.examples')} hint={t('wording.examplesHint')}>
        <Input.TextArea
          autoSize={{ minRows: 2, maxRows: 10 }}
          value={review.examples?.join('\n')}
          onChange={({ target }) => onChange({ examples: target.value.split('\n') })}
        />
      </Labelled>
    </Section>
  );
}
