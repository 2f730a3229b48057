import { App, Button, Drawer, Grid } from 'antd';
import { LogOut, type LucideIcon, Menu } from 'lucide-react';
import { type ReactNode, Suspense, useLayoutEffect, useRef, useState } from 'react';
import { Link, NavLink, useLocation } from 'react-router';
import { useAccount, useSignOut } from '../session/account';
import { useFailureWords } from '../ui/Problem';
import { Loading } from '../ui/states';
import { Brand, Initial } from './Brand';
import { Notices } from './Notices';
import { useShellText } from './text';

interface Props {
  navigation: ReactNode;
  /** A panel, which lays itself out. */
  beside?: ReactNode;
  children: ReactNode;
}

/** The frame of the workbench and of the console: navigation beside the page, or in a drawer on a phone. */
export function Shell({ navigation, beside, children }: Props) {
  const t = useShellText();
  const { waiting } = useAccount();
  const narrow = Grid.useBreakpoint().md === false;
  const main = useRef<HTMLElement>(null);
  const { key: place, pathname } = useLocation();
  // It is the frame that scrolls, which the browser does not put back for a new page.
  useLayoutEffect(() => {
    main.current?.scrollTo(0, 0);
  }, [pathname]);
  // The drawer belongs to the place where it was opened, so going anywhere closes it.
  const [openedAt, setOpenedAt] = useState<string>();
  if (openedAt && openedAt !== place) setOpenedAt(undefined);

  const sidebar = (
    <nav className="sidebar" aria-label={t('navigation')}>
      <Link to="/" className="sidebar-brand">
        <Brand />
      </Link>
      <div className="sidebar-items">{navigation}</div>
      <MemberRow />
    </nav>
  );
  return (
    <div className="shell">
      <button className="bare skip" onClick={() => main.current?.focus()}>
        {t('skip')}
      </button>
      {narrow ? (
        <header className="topbar">
          <Button
            type="text"
            icon={<Menu />}
            aria-label={t('openNavigation')}
            data-waiting={waiting > 0}
            onClick={() => setOpenedAt(place)}
          />
          <Brand />
          <Drawer
            open={openedAt === place}
            onClose={() => setOpenedAt(undefined)}
            placement="left"
            size={288}
            closable={false}
            aria-label={t('navigation')}
            styles={{ body: { padding: 0 } }}
          >
            {sidebar}
          </Drawer>
        </header>
      ) : (
        sidebar
      )}
      <main ref={main} tabIndex={-1}>
        <Notices />
        <Suspense fallback={<Loading />}>{children}</Suspense>
      </main>
      {beside}
    </div>
  );
}

interface NavItemProps {
  to: string;
  icon: LucideIcon;
  /** How many things wait there. */
  count?: number;
  /** Marks the item only at this very address, and not below it. */
  end?: boolean;
  children: ReactNode;
}

export function NavItem({ to, icon: Icon, count = 0, end, children }: NavItemProps) {
  return (
    <NavLink to={to} end={end} className="nav-item">
      <Icon />
      <span className="clipped">{children}</span>
      {count > 0 && <span className="nav-count">{count}</span>}
    </NavLink>
  );
}

export function NavHeading({ children }: { children: ReactNode }) {
  return <p className="nav-heading">{children}</p>;
}

function MemberRow() {
  const t = useShellText();
  const { name } = useAccount().member;
  const { message } = App.useApp();
  const words = useFailureWords();
  const signOut = useSignOut();
  return (
    <div className="sidebar-member">
      <NavLink to="/account" className="nav-item">
        <Initial name={name} />
        <span className="clipped">
          <strong>{name}</strong>
          <small>{t('account')}</small>
        </span>
      </NavLink>
      <Button
        type="text"
        icon={<LogOut />}
        aria-label={t('signOut')}
        title={t('signOut')}
        onClick={() => signOut.mutate(undefined, { onError: (error) => void message.error(words(error).summary) })}
      />
    </div>
  );
}
