import { Suspense } from 'react';
import { Link, Outlet } from 'react-router';
import { useAccount } from '../session/account';
import { Brand, Initial } from '../shell/Brand';
import { Notices } from '../shell/Notices';
import { LanguageChoice } from '../shell/preferences';
import { Loading } from '../ui/states';
import './outside.css';

/** The frame of a page that an outside client sends the member to: who they are, and one thing to decide. */
export default function Focus() {
  const { name } = useAccount().member;
  return (
    <div className="focus">
      <header>
        <Link to="/" aria-label="Countersign">
          <Brand />
        </Link>
        <LanguageChoice />
        <Link to="/account" className="row">
          <Initial name={name} />
          <span className="clipped">{name}</span>
        </Link>
      </header>
      <main>
        <Notices />
        <Suspense fallback={<Loading />}>
          <Outlet />
        </Suspense>
      </main>
    </div>
  );
}
