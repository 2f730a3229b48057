import {
  AppWindow,
  ArrowLeft,
  Bot,
  Wrench,
  ChartLine,
  Bell,
  BookOpenText,
  CircleHelp,
  Cpu,
  Flag,
  FlaskConical,
  KeyRound,
  ListChecks,
  Lock,
  OctagonX,
  Plug,
  Route as RouteIcon,
  ScrollText,
  Settings2,
  ThumbsDown,
  Users,
} from 'lucide-react';
import { Link, Navigate, Route, Routes } from 'react-router';
import { useAccount, useHasRole } from '../session/account';
import { NotFound } from '../shell/deadEnds';
import { NavHeading, NavItem, Shell } from '../shell/Shell';
import { Empty } from '../ui/states';
import { AgentPage } from './agents/AgentPage';
import { Agents } from './agents/Agents';
import { AppPage } from './apps/AppPage';
import { Apps } from './apps/Apps';
import { AuditLog } from './audit/AuditLog';
import { Capabilities, KeepSelection } from './capabilities/Capabilities';
import { Connections } from './connections/Connections';
import { Evals } from './evals/Evals';
import { Feedback } from './feedback/Feedback';
import { Knowledge } from './knowledge/Knowledge';
import { Members } from './members/Members';
import { Models } from './models/Models';
import { Operations } from './operations/Operations';
import { Traces } from './operations/Traces';
import { Notifications } from './people/Notifications';
import { SignIn } from './people/SignIn';
import { ReviewPage } from './review/ReviewPage';
import { Settings } from './settings/Settings';
import { useSettingsText } from './settings/text';
import { SkillPage } from './skills/SkillPage';
import { Skills } from './skills/Skills';
import { GettingStarted, Landing } from './start/GettingStarted';
import { useConsoleText } from './text';
import { Unknowns, useUnknowns } from './unknown/Unknowns';
import './console.css';

/** Everything below /console. The server decides who may do what; this only leaves out what it would refuse. */
export default function Console() {
  const t = useConsoleText();
  const isAdmin = useHasRole('admin');
  const isAuditor = useHasRole('auditor');
  const navigation = (
    <>
      <NavItem to="/" end icon={ArrowLeft}>
        {t('workbench')}
      </NavItem>
      {isAdmin ? <AdminNavigation /> : isAuditor && <AuditItems />}
    </>
  );
  return (
    <Shell navigation={navigation}>
      {isAdmin ? (
        <Routes>
          <Route index Component={Landing} />
          <Route path="start" Component={GettingStarted} />
          <Route path="capabilities" Component={KeepSelection}>
            <Route index Component={Capabilities} />
            <Route path=":code" Component={ReviewPage} />
          </Route>
          <Route path="connections" Component={Connections} />
          <Route path="apps" Component={Apps} />
          <Route path="apps/:id" Component={AppPage} />
          <Route path="skills" Component={Skills} />
          <Route path="skills/:code" Component={SkillPage} />
          <Route path="new-skill" Component={SkillPage} />
          <Route path="agents" Component={Agents} />
          <Route path="agents/:code" Component={AgentPage} />
          <Route path="new-agent" Component={AgentPage} />
          <Route path="knowledge" Component={Knowledge} />
          <Route path="models" Component={Models} />
          <Route path="unknown" Component={Unknowns} />
          <Route path="operations" Component={Operations} />
          <Route path="traces" Component={Traces} />
          <Route path="audit" Component={AuditLog} />
          <Route path="feedback" Component={Feedback} />
          <Route path="evals" Component={Evals} />
          <Route path="members" Component={Members} />
          <Route path="sign-in" Component={SignIn} />
          <Route path="notifications" Component={Notifications} />
          <Route path="settings" Component={Settings} />
          <Route path="*" Component={NotFound} />
        </Routes>
      ) : isAuditor ? (
        <Routes>
          <Route path="operations" Component={Operations} />
          <Route path="traces" Component={Traces} />
          <Route path="audit" Component={AuditLog} />
          <Route path="*" element={<Navigate to="/console/audit" replace />} />
        </Routes>
      ) : (
        <Empty icon={Lock} title={t('closed')}>
          <Link to="/">{t('workbench')}</Link>
        </Empty>
      )}
    </Shell>
  );
}

/** What auditors see too. */
function AuditItems() {
  const t = useConsoleText();
  return (
    <>
      <NavItem to="/console/operations" icon={ChartLine}>
        {t('nav.operations')}
      </NavItem>
      <NavItem to="/console/traces" icon={RouteIcon}>
        {t('nav.traces')}
      </NavItem>
      <NavItem to="/console/audit" icon={ScrollText}>
        {t('nav.audit')}
      </NavItem>
    </>
  );
}

function AdminNavigation() {
  const t = useConsoleText();
  const settingsText = useSettingsText();
  const { writesStopped } = useAccount().settings;
  const unknownItems = useUnknowns().data?.flatMap((proposal) => proposal.items);
  return (
    <>
      <NavItem to="/console/start" icon={Flag}>
        {t('nav.start')}
      </NavItem>
      <NavHeading>{t('nav.access')}</NavHeading>
      <NavItem to="/console/capabilities" icon={ListChecks}>
        {t('nav.capabilities')}
      </NavItem>
      <NavItem to="/console/connections" icon={Plug}>
        {t('nav.connections')}
      </NavItem>
      <NavItem to="/console/apps" icon={AppWindow}>
        {t('nav.apps')}
      </NavItem>
      <NavItem to="/console/knowledge" icon={BookOpenText}>
        {t('nav.knowledge')}
      </NavItem>
      <NavItem to="/console/models" icon={Cpu}>
        {t('nav.models')}
      </NavItem>
      <NavHeading>{t('nav.building')}</NavHeading>
      <NavItem to="/console/skills" icon={Wrench}>
        {t('nav.skills')}
      </NavItem>
      <NavItem to="/console/agents" icon={Bot}>
        {t('nav.agents')}
      </NavItem>
      <NavHeading>{t('nav.oversight')}</NavHeading>
      <AuditItems />
      <NavItem to="/console/feedback" icon={ThumbsDown}>
        {t('nav.feedback')}
      </NavItem>
      <NavItem to="/console/evals" icon={FlaskConical}>
        {t('nav.evals')}
      </NavItem>
      <NavItem to="/console/unknown" icon={CircleHelp} count={unknownItems?.length}>
        {t('nav.unknown')}
      </NavItem>
      <NavHeading>{t('nav.organisation')}</NavHeading>
      <NavItem to="/console/members" icon={Users}>
        {t('nav.members')}
      </NavItem>
      <NavItem to="/console/sign-in" icon={KeyRound}>
        {t('nav.signIn')}
      </NavItem>
      <NavItem to="/console/notifications" icon={Bell}>
        {t('nav.notifications')}
      </NavItem>
      <NavItem to="/console/settings" icon={Settings2}>
        {t('nav.settings')}
      </NavItem>
      {writesStopped && (
        <Link to="/console/settings" className="stopped-link">
          <OctagonX />
          {settingsText('stop.nav')}
        </Link>
      )}
    </>
  );
}
