import { Inbox, ScrollText, Settings2, Signature, SquarePen } from 'lucide-react';
import { Outlet } from 'react-router';
import { AppItems, OpenApp } from '../app/entrances';
import { ConversationList } from '../chat/ConversationList';
import { useAccount, useHasRole } from '../session/account';
import { NavItem, Shell } from '../shell/Shell';
import { useWorkbenchText } from './text';

export function Workbench() {
  return (
    <Shell navigation={<Navigation />} beside={<OpenApp />}>
      <Outlet />
    </Shell>
  );
}

function Navigation() {
  const t = useWorkbenchText();
  const { waiting, adoption } = useAccount();
  const hasConsole = useHasRole('admin', 'auditor');
  return (
    <>
      <NavItem to="/" end icon={SquarePen}>
        {t('newConversation')}
      </NavItem>
      <NavItem to="/inbox" icon={Inbox} count={waiting}>
        {t('inbox')}
      </NavItem>
      {adoption === 'rules' && (
        <NavItem to="/rules" icon={Signature}>
          {t('rules')}
        </NavItem>
      )}
      <NavItem to="/activity" icon={ScrollText}>
        {t('activity')}
      </NavItem>
      {hasConsole && (
        <NavItem to="/console" icon={Settings2}>
          {t('console')}
        </NavItem>
      )}
      <AppItems />
      <ConversationList />
    </>
  );
}
